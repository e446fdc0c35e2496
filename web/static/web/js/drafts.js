// An unsent form survives a reload of its tab, whole or not at all: a text restored without the hidden revision that it
// began from would be saved over, or cite, something that its writer never saw.

import { openFoldsAround } from "./elements.js";
import { rescue } from "./morph.js";

const FORMS = "form[data-send]:not([data-keep], [data-no-draft], :has([type=password]))";
const SKIPPED = "[type=file], [type=submit], button, fieldset, [name=csrfmiddlewaretoken], [data-no-draft], input[hidden]";
const bases = new WeakMap(); // By form: what each field showed when its edit began.
const seen = new WeakSet();

const isChoice = (field) => field.type === "checkbox" || field.type === "radio";
export const currentOf = (field) => (isChoice(field) ? field.checked : field.value);
export const setValue = (field, value) => (field[isChoice(field) ? "checked" : "value"] = value);

// What the server last rendered.
export function savedOf(field) {
  if (!field.options) return isChoice(field) ? field.defaultChecked : field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
}

// By a name that stays the same when the page is rendered again.
export function fieldsOf(form) {
  const fields = new Map();
  for (const field of form.elements) {
    if (!field.name || field.matches(SKIPPED)) continue;
    let name = `${field.name} ${field.dataset.key ?? ""} ${isChoice(field) ? field.value : ""}`;
    while (fields.has(name)) name += "+";
    fields.set(name, field);
  }
  return fields;
}

export const baseOf = (form) => bases.get(form) ?? {};
const each = (form, read) => Object.fromEntries([...fieldsOf(form)].map(([name, field]) => [name, read(field)]));

function keyOf(form) {
  const name = form.dataset.draft ?? form.getAttribute("id") ?? form.getAttribute("action");
  return ["form", document.body.dataset.user, location.pathname, name].join(" ");
}

// Storage may be full or switched off, and a draft is only a convenience.
export function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export function forgetDrafts(form) {
  bases.delete(form);
  stored((storage) => storage.removeItem(keyOf(form)));
}

export function keepDraft(form) {
  if (!bases.has(form)) bases.set(form, each(form, savedOf));
  if (!form.matches(FORMS)) return;
  const texts = [...form.querySelectorAll("textarea")].filter((field) => field.value !== field.defaultValue);
  const draft = { values: each(form, currentOf), base: bases.get(form), texts: texts.map((field) => field.value) };
  stored((storage) => {
    // First, so that a draft too large to keep leaves no older one behind.
    storage.removeItem(keyOf(form));
    storage.setItem(keyOf(form), JSON.stringify(draft));
  });
}

function canTake(field, value) {
  if (field.options) return [...field.options].some((option) => option.value === value);
  // Any other hidden field says what the form is about, so a draft with another value is for something else.
  return field.type !== "hidden" || field.matches("[name=revision], [data-of-text]") || field.value === value;
}

function restore(form) {
  const draft = stored((storage) => JSON.parse(storage.getItem(keyOf(form))));
  if (!draft) return;
  const fields = fieldsOf(form);
  const values = Object.entries(draft.values);
  const fits = ([name, value]) => fields.has(name) && canTake(fields.get(name), value);
  const isSaved = ([name, value]) => value === draft.base[name] || (fields.has(name) && savedOf(fields.get(name)) === value);
  if (values.every(isSaved)) return forgetDrafts(form);
  // A box that was left unticked is not missed.
  if (!values.filter(([name, value]) => value !== false || draft.base[name]).every(fits)) {
    draft.texts.forEach(rescue);
    return forgetDrafts(form);
  }
  bases.set(form, draft.base);
  form.dataset.edited = "";
  for (const [name, value] of values.filter(fits)) {
    const field = fields.get(name);
    if (currentOf(field) === value) continue;
    setValue(field, value);
    if (value !== draft.base[name]) openFoldsAround(field);
  }
  form.dispatchEvent(new CustomEvent("form:restored", { bubbles: true }));
}

export function restoreDrafts() {
  for (const form of document.querySelectorAll(FORMS)) {
    if (!seen.has(form)) restore(form);
    seen.add(form);
  }
}

document.addEventListener("input", ({ target }) => target.form && keepDraft(target.form));
document.addEventListener("page:changed", restoreDrafts);
restoreDrafts();
