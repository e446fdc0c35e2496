// One list offers both what can be refreshed and the flows, which the API takes in different fields.

const form = () => document.getElementById("new-schedule");
const isFlow = () => "flow" in form().elements.refresh.selectedOptions[0].dataset;

function showTopic() {
  if (!form()) return;
  document.getElementById("schedule-topic").hidden = form().elements.topic.disabled = !isFlow();
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-usual]") && target.value) target.form.elements.cron.value = target.value;
  showTopic();
});

document.addEventListener("input", ({ target }) => {
  if (target.name === "cron") target.form.querySelector("[data-usual]").value = "";
});

document.addEventListener("page:changed", showTopic);

document.addEventListener("form:sending", ({ target, detail: { body } }) => {
  if (target === form() && isFlow()) [body.flow_id, body.refresh] = [body.refresh, null];
});

// The browser may know its zone by a name that the server does not.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (form() && document.querySelector(`#zones [value="${zone}"]`)) form().elements.timezone.value = zone;
