// What a table's forms add to any other: a file of rows, and with `data-preview` a dry run that the person confirms.

import { make } from "../web/js/elements.js";
import { clearErrors, showError } from "../web/js/forms.js";

let confirmed = null; // The form that is being sent for good.
const dryRuns = new WeakSet();

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const dollars = (cost) => `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;

function linesOf(preview) {
  const { rows, cells, calls, sessions, estimated_tokens, estimated_cost, pins_lost } = preview;
  const moved = ["added", "replaced", "removed"].filter((how) => preview[how]).map((how) => `${counted(preview[how], "row")} ${how}.`);
  const lines = moved.length ? [moved.join(" ")] : [];
  if (!cells) lines.push("No model is called.");
  else {
    lines.push(`That leaves ${counted(cells, "cell")} to fill, in ${counted(rows, "row")}${sessions ? `, with ${counted(sessions, "session")}` : ""}.`);
    if (calls) lines.push(`About ${counted(calls, "call")} and ${counted(Number(estimated_tokens.toPrecision(2)), "token")}.`);
    lines.push(estimated_cost === null ? "The cost is not known." : `That costs about ${dollars(estimated_cost)}.`);
  }
  const loss = `This deletes ${counted(pins_lost, "value")} that people have corrected.`;
  return [...lines.map((line) => make("p", {}, line)), ...(pins_lost ? [make("p", { className: "notice warn" }, loss)] : [])];
}

function withFile(body, file) {
  const parts = new FormData();
  for (const [name, value] of Object.entries(body)) parts.set(name, typeof value === "object" ? JSON.stringify(value) : value);
  parts.set("rows", file);
  return parts;
}

document.addEventListener("form:sending", (event) => {
  const { target: form, detail } = event;
  dryRuns.delete(form);
  if ("preview" in form.dataset && form !== confirmed) {
    detail.body.dry_run = true;
    dryRuns.add(form);
  }
  const chooser = form.querySelector("[data-rows]");
  if (!chooser) return;
  const [file] = chooser.files;
  if (Boolean(file) === Boolean(detail.body.rows.trim())) {
    event.preventDefault();
    clearErrors(form);
    showError(form, { fields: { rows: [file ? "Paste rows or choose a file, but not both." : "Paste some rows, or choose a file."] } });
  } else if (file) detail.body = withFile(detail.body, file);
});

function send(form) {
  confirmed = form;
  form.requestSubmit();
  confirmed = null;
}

document.addEventListener("form:answered", (event) => {
  const { target: form, detail } = event;
  if (!dryRuns.has(form)) return;
  event.preventDefault();
  const { preview } = detail.answer;
  // A form ignores a submission while it is still handling one.
  if (form.dataset.preview === "if-it-costs" && !preview.cells) return setTimeout(() => send(form));
  const dialog = document.getElementById("preview");
  document.getElementById("preview-lines").replaceChildren(...linesOf(preview));
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && send(form);
  dialog.showModal();
});
