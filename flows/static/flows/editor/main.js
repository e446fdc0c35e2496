// The flow editor: what its rows show, its draft, and saving.

import { conflictNotice, labelOf } from "../../web/js/conflicts.js";
import { stored } from "../../web/js/drafts.js";
import { clearErrors, request, showError } from "../../web/js/forms.js";
import { toast } from "../../web/js/page.js";
import { parsed, roleValues, toFlow, toSnapshot } from "./flow.js";
import { aligned, merge } from "./merge.js";
import { remove, swap } from "./moves.js";
import { OUTPUT_COMMANDS, pathsOf, showOutput } from "./output.js";
import { EXIT, NEXT, addRow, byId, field, form, offer, position, restore, roles, snapshot, steps, value } from "./rows.js";
import { loadTools, showTools } from "./tools.js";

// Each step offers every step as its next. In a longer flow, only the one in focus does, or the page would grow by the square.
const MOST_LISTED = 50;
const preview = byId("preview");
const personas = JSON.parse(byId("personas").textContent);
const DRAFT = ["flow", document.body.dataset.user, location.pathname].join(" ");
let began = JSON.parse(byId("saved").textContent); // The `state` that this edit began from, and its `revision`.
let checks = 0;
let timer;

function update() {
  for (const list of [roles, steps]) {
    [...list.children].forEach((row, index) => {
      for (const input of row.querySelectorAll("[data-path]")) input.name = `${list.id}.${index}.${input.dataset.path}`;
      const title = list === steps ? `Step ${index + 1}` : value(row, "name") || "New role";
      row.querySelector("h3").textContent = row.ariaLabel = title;
      row.querySelector("[data-do=remove]").disabled = list.children.length === 1;
    });
  }
  for (const row of roles.children) {
    showTools(row);
    // The browser would refuse a hidden field's value without a word, unless the field is disabled.
    row.querySelector("details").hidden = row.querySelector("details > fieldset").disabled = field(row, "human").checked;
  }
  const cast = [...roles.children].map((row) => [row.dataset.key, value(row, "name") || "New role"]);
  const places = new Map([...steps.children].map((row, at) => [row.dataset.key, at]));
  [...steps.children].forEach((row, index, rows) => {
    for (const select of row.querySelectorAll("[data-options=roles]")) offer(select, cast);
    const label = (other) => `${other <= index ? "Loop back to" : "Jump to"} step ${other + 1}`;
    const target = places.get(value(row, NEXT)) ?? -1;
    const listsAll = rows.length <= MOST_LISTED || document.activeElement === field(row, NEXT);
    const offered = listsAll ? [...rows.keys()] : [target].filter((at) => at >= 0);
    offer(field(row, NEXT), offered.map((at) => [rows[at].dataset.key, label(at)]));
    const loop = target >= 0 && target <= index;
    const [ending, fields] = [loop && value(row, `${EXIT}.type`), value(row, "gives") === "fields"];
    if (fields) showOutput(row);
    const paths = fields ? pathsOf(parsed(value(row, "output"))) : [];
    offer(field(row, `${EXIT}.field`), paths.map((path) => [path, path]), (path) => path);
    const shown = { loop, fields, phrase: ["contains", "word"].includes(ending), value: ending === "field", [value(row, "context_scope")]: true };
    for (const part of row.querySelectorAll("[data-if]")) {
      part.hidden = (part.matches("fieldset") ? part : part.querySelector("[name]")).disabled = !shown[part.dataset.if];
    }
    field(row, "instruction").placeholder = field(row, "task_type").selectedOptions[0].dataset.hint;
    row.querySelector("[data-do=up]").disabled = index === 0;
    row.querySelector("[data-do=down]").disabled = index === rows.length - 1;
  });
}

async function check() {
  const mine = ++checks;
  const outcome = await request("POST", form.dataset.preview, toFlow(snapshot())).catch((error) => ({ error }));
  if (mine !== checks) return;
  clearErrors(form);
  preview.classList.toggle("outdated", Boolean(outcome.error));
  if (outcome.error) showError(form, outcome.error, { focus: false });
  else preview.innerHTML = outcome.html;
}

function show(state) {
  restore(state);
  update();
  check();
}

function keepDraft() {
  form.dataset.edited = "";
  stored((storage) => {
    storage.removeItem(DRAFT);
    storage.setItem(DRAFT, JSON.stringify({ began, state: snapshot() }));
  });
}

function forgetDraft() {
  delete form.dataset.edited;
  byId("draft-notice").hidden = true;
  stored((storage) => storage.removeItem(DRAFT));
}

function changed(input) {
  // What it showed is out of date. Saving again compares afresh.
  form.querySelector(".conflict")?.remove();
  if (!["instruction", "prompt"].includes(input?.dataset.path)) update(); // No other field depends on these.
  keepDraft();
  clearTimeout(timer);
  timer = setTimeout(check, 500);
}

const addRole = (role) => addRow(roles, { values: roleValues(role) });

// Each may give a sentence about what else it changed.
const COMMANDS = {
  "add-role": () => field(addRole({ name: `Role ${roles.children.length + 1}` }), "name").select(),
  "add-step": () => field(addRow(steps), "speaker").focus(),
  // The neighbour moves, so that the pressed button keeps the focus.
  up: (row) => swap(row.previousElementSibling, row, () => row.after(row.previousElementSibling)),
  down: (row) => swap(row, row.nextElementSibling, () => row.before(row.nextElementSibling)),
  remove: (row) => (row.parentElement === steps ? remove(row) : row.remove()),
  ...OUTPUT_COMMANDS,
};

form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (!button) return;
  const said = COMMANDS[button.dataset.do](button.closest("fieldset.card"), button);
  if (said) toast(said);
  changed();
});

form.addEventListener("input", ({ target }) => {
  if (target.id === "persona" && target.value) {
    addRole(personas[target.value]);
    target.value = "";
  }
  changed(target);
});

form.addEventListener("focusin", ({ target }) => target.dataset.path === NEXT && update());

form.addEventListener("form:sending", ({ detail }) => {
  clearTimeout(timer);
  checks++;
  detail.body = { ...toFlow(snapshot()), revision: began.revision };
});

form.addEventListener("form:answered", ({ detail }) => {
  forgetDraft();
  // Back must lead to the saved flow, where Save changes it, and not to a form that would make another.
  history.replaceState(null, "", `/flows/${detail.answer.id}`);
});

function asShown(state) {
  restore(state);
  update();
  return snapshot();
}

function shownIn(input) {
  if (input.type === "checkbox") return input.checked ? "Yes" : "No";
  return input.options ? [...input.selectedOptions].map((option) => option.text).join(", ") : input.value;
}

// What the form now shows of a clash.
function inWords({ name, list, key, paths }) {
  if (name) return { label: labelOf(form.elements[name]), text: form.elements[name].value };
  const rows = [...byId(list).children];
  const said = (row, ...names) => names.map((path) => `${labelOf(field(row, path))}: ${shownIn(field(row, path))}`).join("\n");
  const gist = (row) => (list === "steps" ? said(row, "speaker", "instruction") : said(row, "name", "prompt"));
  if (!key) return { label: `The order of the ${list}`, text: rows.map(gist).join("\n\n") };
  const row = rows[position(byId(list), key)];
  return row ? { label: row.ariaLabel, text: paths.length ? said(row, ...paths) : gist(row) } : { text: "(removed)" };
}

form.addEventListener("form:stale", async (event) => {
  event.preventDefault();
  let flow;
  try {
    flow = await request("GET", form.getAttribute("action"));
  } catch (error) {
    return showError(form, error);
  }
  // Each passes through the form, so that what is left out of a saved flow compares as its default.
  const [own, base] = [snapshot(), asShown(began.state)];
  const theirs = aligned(asShown(toSnapshot(flow)), base);
  const { merged, clashes } = merge(base, theirs, own);
  const [theirWords, myWords] = [theirs, own].map((state) => (asShown(state), clashes.map(inWords)));
  const rows = clashes.map((_, at) => ({ label: myWords[at].label ?? theirWords[at].label, theirs: theirWords[at].text, mine: myWords[at].text }));
  const goOn = (state) => {
    began = { revision: flow.revision, state: theirs };
    show(state);
  };
  const notice = conflictNotice(rows, {
    keepMine() {
      goOn(merged);
      keepDraft();
      form.requestSubmit(event.detail.submitter);
    },
    useTheirs() {
      goOn(theirs);
      forgetDraft();
    },
  });
  form.querySelector(".save").before(notice);
  notice.scrollIntoView({ block: "center" });
});

byId("discard-draft").onclick = () => {
  forgetDraft();
  location.reload();
};

addEventListener("beforeunload", (event) => "edited" in form.dataset && event.preventDefault());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const draft = form.querySelector(".save button") && stored((storage) => JSON.parse(storage.getItem(DRAFT)));
if (draft) {
  began = draft.began;
  form.dataset.edited = "";
  byId("draft-notice").hidden = false;
}
began.state ??= toSnapshot(began.flow);
show(draft?.state ?? began.state);
loadTools(update);
