// A `data-preview` form is tried as a dry run, and sent once the person has seen what it would rerun.

import { showConflict } from "../web/js/conflicts.js";
import { baseOf, currentOf, fieldsOf, keepDraft, savedOf } from "../web/js/drafts.js";
import { make } from "../web/js/elements.js";
import { clearErrors, request, showError } from "../web/js/forms.js";
import { refresh, refreshRevision, swap } from "../web/js/page.js";
import "./pasting.js";

const preview = document.getElementById("preview");
const part = (name) => preview.querySelector(`[data-part=${name}]`);
const rewrite = part("report").querySelector("input");
const confirmed = new WeakMap(); // By form: the fields that its confirmation adds.

function row(title, text, badge, tone) {
  const span = (className, ...children) => make("span", { className }, ...children);
  const names = span("grow", span("title", title), span("meta clip", text));
  return make("li", { className: "item" }, names, span(`badge ${tone}`, badge));
}

// Gives whether the person agreed.
function ask(form, outcome, optional) {
  const facts = document.getElementById("preview-facts");
  const step = (id) => facts.querySelector(`[data-goal="${id}"]`);
  const goal = (id) => (id === outcome.step_id ? outcome.new_goal : step(id)?.textContent);
  const runs = (pinned) => (pinned ? ["Runs: replaces pinned text", "warn"] : ["Runs", "accent"]);
  const stays = ["Pinned: stays, marked stale", "warn"];
  const flagged = "ofReport" in form.dataset ? [] : outcome.flagged_steps;
  const rows = [
    ...outcome.stale_steps.map((id) => row(`Step ${id}`, goal(id), ...runs(step(id)?.hasAttribute("data-pinned")))),
    ...flagged.map((id) => row(`Step ${id}`, goal(id), ...stays)),
  ];
  const pinnedReport = "pinnedReport" in facts.dataset;
  if (outcome.report_flagged) rows.push(row("Report", "From the findings of every step", ...stays));
  else if (outcome.report_rerun_required && (pinnedReport || !optional)) {
    rows.push(row("Report", "From the findings of every step", ...runs(pinnedReport)));
  }
  preview.querySelector("h2").textContent = form.dataset.preview;
  part("warning").textContent = form.dataset.warning ?? "";
  part("steps").replaceChildren(...rows);
  part("steps").hidden = !rows.length;
  part("report").hidden = !optional;
  rewrite.checked = true;
  rewrite.onchange = () => {
    const calls = outcome.estimated_calls - (rewrite.checked ? 0 : outcome.report_calls);
    const more = outcome.look_up_calls ? `, and up to ${outcome.look_up_calls} more if the model looks things up` : "";
    const spared = outcome.stale_steps.length > 1 ? " A step is skipped if what it reads comes out the same." : "";
    part("calls").textContent = calls
      ? `Up to ${calls} model call${calls === 1 ? "" : "s"}${more}.${spared}`
      : "Nothing runs again.";
  };
  rewrite.onchange();
  preview.returnValue = "";
  preview.showModal();
  return new Promise((done) => (preview.onclose = () => done(preview.returnValue === "confirm")));
}

// One revision counts the edits of the whole session. An edit of some other part, by anyone, is no conflict.
async function catchUp(form, submitter) {
  const { revision } = form.elements;
  const began = revision.value;
  await refreshRevision(form);
  if (!form.isConnected) return;
  const base = baseOf(form);
  const moved = ([name, field]) => field.type !== "hidden" && savedOf(field) !== (base[name] ?? false);
  if (revision.value === began || ("edited" in form.dataset && [...fieldsOf(form)].some(moved))) {
    revision.value = began;
    return showConflict(form, submitter);
  }
  keepDraft(form);
  // Not before the refused submission has ended.
  setTimeout(() => form.requestSubmit(submitter));
}

document.addEventListener("form:stale", (event) => {
  if (!event.target.elements.revision) return;
  event.preventDefault();
  catchUp(event.target, event.detail.submitter);
});

// Before the dry run, which reads the body.
document.addEventListener("form:sending", ({ detail: { body } }) => {
  if (!body.columns) return;
  const listed = (choices) => choices.split("|").map((choice) => choice.trim()).filter(Boolean);
  body.columns = Object.values(body.columns)
    .filter(({ name, ask }) => name.trim() || ask.trim())
    .map((column) => ({ ...column, choices: column.type === "choice" ? listed(column.choices) : [] }));
});

document.addEventListener("form:sending", async (event) => {
  const form = event.target;
  const { body, submitter } = event.detail;
  if (!form.matches("[data-preview]")) return;
  if (confirmed.has(form)) {
    Object.assign(body, confirmed.get(form));
    confirmed.delete(form);
    return;
  }
  event.preventDefault();
  clearErrors(form);
  form.setAttribute("aria-busy", "true");
  const method = form.dataset.send || "POST";
  let outcome;
  try {
    ({ metadata: outcome } = await request(method, form.getAttribute("action"), { ...body, dry_run: true }));
  } catch (error) {
    if (error.code === "stale_revision" && form.querySelector("textarea")) return void catchUp(form, submitter);
    showError(form, error);
    if (error.status === 409) refreshRevision(form);
    return;
  } finally {
    form.removeAttribute("aria-busy");
  }
  // A DELETE is sent without a body, so it has no way to hold the report back.
  const optional = outcome.report_rerun_required && method !== "DELETE" && !("ofReport" in form.dataset);
  const matters = outcome.estimated_calls || outcome.flagged_steps.length || outcome.report_flagged || form.dataset.warning;
  if (matters && !(await ask(form, outcome, optional))) return;
  confirmed.set(form, optional ? { regenerate_report: rewrite.checked } : {});
  form.requestSubmit(submitter);
  confirmed.delete(form);
});

// A decision is about the plan as it is saved, so a goal that is only typed would be lost.
document.addEventListener("form:sending", (event) => {
  if (!event.target.matches(".gate")) return;
  const isTyped = ([, field]) => field.type !== "hidden" && currentOf(field) !== savedOf(field);
  const unsaved = [...document.querySelectorAll("#view-plan .in-place form")].find((form) => [...fieldsOf(form)].some(isTyped));
  if (!unsaved) return;
  event.preventDefault();
  clearErrors(unsaved);
  unsaved.closest("details").open = true;
  showError(unsaved, new Error("This is not saved yet. Save it or cancel it, and then decide on the plan."));
  unsaved.querySelector("textarea").focus();
});

// A long plan's page has only the editors that its address names, so they outlast a refresh and a reload.
function loadEditors() {
  const lacking = document.querySelectorAll("[data-step]:has(.in-place[open] > summary:only-child)");
  const address = new URL(document.getElementById("page").dataset.source ?? location, location);
  const steps = [...lacking].map((step) => step.dataset.step).filter((step) => !address.searchParams.has("edit", step));
  for (const step of steps) address.searchParams.append("edit", step);
  return steps.length ? swap(address) : refresh();
}

// An editor takes the place of the text that opened it, so the focus has to follow.
document.addEventListener(
  "toggle",
  async ({ target }) => {
    if (!target.matches(".in-place")) return;
    if (target.open && !target.querySelector("form")) await loadEditors();
    if (target.open) target.querySelector("textarea")?.focus();
    else if (document.activeElement === document.body || target.contains(document.activeElement)) {
      target.querySelector("summary").focus({ preventScroll: true });
    }
  },
  true,
);
