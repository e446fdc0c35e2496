// The list of columns in a form. Its hidden field `columns` is what is sent, kept as a draft and renewed by a refresh.

import { conflictNotice } from "../web/js/conflicts.js";
import { keepDraft } from "../web/js/drafts.js";
import { fromTemplate, make, placeAboveButtons } from "../web/js/elements.js";
import { refresh } from "../web/js/page.js";

let shown = null; // The hidden field's value when the list last matched it.

const list = () => document.getElementById("column-list");
const holder = () => list()?.closest("form").elements.columns;
const partsOf = (item) => Object.fromEntries([...item.querySelectorAll("[data-part]")].map((field) => [field.dataset.part, field]));

function itemFor(column) {
  const item = fromTemplate("column");
  item.dataset.column = column.id ?? "";
  const values = { ...column, type: "flow_id" in column && column.flow_id !== null ? "flow" : (column.type ?? "text") };
  values.choices = column.choices?.join("\n");
  for (const [name, field] of Object.entries(partsOf(item))) {
    const value = values[name] ?? "";
    // A column keeps a model that is no longer offered, and a flow that this person cannot open.
    if (field.options && ![...field.options].some((option) => option.value === value)) {
      field.append(make("option", { value }, name === "flow_id" ? "The flow that it has now" : value));
    }
    field.value = value;
    field.dataset.noDraft = "";
  }
  return item;
}

function columnOf(item) {
  const { name, type, model, ask, choices, flow_id, topic } = partsOf(item);
  const column = { id: Number(item.dataset.column) || null, name: name.value, model: model.value || null };
  if (type.value === "flow") return { ...column, flow_id: flow_id.value, topic: topic.value };
  const listed = choices.value.split("\n").map((choice) => choice.trim()).filter(Boolean);
  return { ...column, ask: ask.value, type: type.value, choices: type.value === "choice" ? listed : null };
}

// Shows the fields of each column's type, under the names by which the API refuses them.
function arrange() {
  const items = [...list().children];
  const isFull = items.length >= Number(list().dataset.most);
  for (const [place, item] of items.entries()) {
    const parts = partsOf(item);
    const type = parts.type.value;
    const unused = { ask: type === "flow", choices: type !== "choice", flow_id: type !== "flow", topic: type !== "flow" };
    item.firstElementChild.ariaLabel = `Column ${place + 1}`;
    for (const [name, field] of Object.entries(parts)) {
      field.name = `columns.${place}.${name}`;
      field.disabled = field.closest("label").hidden = Boolean(unused[name]);
    }
    item.querySelector("[value=up]").disabled = !place;
    item.querySelector("[value=copy]").disabled = isFull;
    item.querySelector("[value=remove]").disabled = items.length === 1;
  }
  document.getElementById("add-column").disabled = isFull;
}

function show() {
  if (!list()) return;
  if (holder().value !== shown || !list().children.length) {
    shown = holder().value;
    list().replaceChildren(...JSON.parse(shown).map(itemFor));
  }
  arrange();
}

function changed() {
  const { form } = holder();
  keepDraft(form); // First, so that the draft knows what the edit began from.
  arrange();
  shown = holder().value = JSON.stringify([...list().children].map(columnOf));
  form.dataset.edited = "";
  keepDraft(form);
}

document.addEventListener("input", ({ target }) => list()?.contains(target) && changed());

document.addEventListener("click", ({ target }) => {
  const button = target.closest("#add-column, #column-list button");
  if (!button) return;
  const item = button.closest("li");
  let next = item;
  if (!item) list().append((next = itemFor({})));
  else if (button.value === "up") item.previousElementSibling.before(item);
  else if (button.value === "copy") item.after((next = itemFor({ ...columnOf(item), id: null, name: `${columnOf(item).name} 2` })));
  else {
    next = item.nextElementSibling ?? item.previousElementSibling;
    item.remove();
  }
  changed();
  partsOf(next).name.focus();
});

// Early, since edits.js reads the body.
document.addEventListener("form:sending", ({ target, detail }) => target === holder()?.form && (detail.body.columns = JSON.parse(shown)), true);

const inWords = (columns) =>
  columns.map(({ name, ask, topic, type, choices, model }) => `${name} (${[choices?.join(", ") ?? type, model].filter(Boolean).join(", ") || "flow"}): ${ask ?? topic}`).join("\n");

document.addEventListener("form:stale", async (event) => {
  const form = event.target;
  if (form !== holder()?.form) return;
  event.preventDefault();
  await refresh();
  const { saved, revision } = form.dataset;
  const theirs = JSON.parse(saved);
  const notice = conflictNotice([{ label: "Columns", theirs: inWords(theirs), mine: inWords(JSON.parse(shown)) }], {
    keepMine() {
      for (const item of list().children) {
        if (!theirs.some(({ id }) => id === Number(item.dataset.column))) item.dataset.column = "";
      }
      form.elements.revision.value = revision;
      changed();
      form.requestSubmit();
    },
    useTheirs: () => form.reset(),
  });
  placeAboveButtons(form, notice);
  notice.scrollIntoView({ block: "nearest" });
});

// A reset empties the fields, and leaves the hidden ones as they are.
document.addEventListener("reset", ({ target }) => {
  if (target !== holder()?.form) return;
  holder().value = target.dataset.saved;
  target.elements.revision.value = target.dataset.revision;
  shown = null;
  setTimeout(show);
});

document.addEventListener("page:changed", show);
show();
if (holder()?.form.matches("[data-edited]")) list().closest("dialog")?.showModal();
