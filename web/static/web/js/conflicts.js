// A save that met someone else's: shows both texts, and keeps the old revision until the person has chosen.

import { baseOf, currentOf, fieldsOf, forgetDrafts, keepDraft, savedOf, setValue } from "./drafts.js";
import { fromTemplate, placeAboveButtons } from "./elements.js";
import { refreshRevision } from "./page.js";

// `rows` are `{label, theirs, mine}`. Gives the notice, for the caller to place.
export function conflictNotice(rows, { keepMine, useTheirs }) {
  const notice = fromTemplate("conflict");
  for (const { label, theirs, mine } of rows) {
    const row = fromTemplate("conflict-row");
    for (const name of row.querySelectorAll("[data-label]")) name.textContent = label;
    const [left, right] = row.querySelectorAll("pre");
    [left.textContent, right.textContent] = [theirs, mine];
    notice.querySelector(".actions").before(row);
  }
  notice.querySelector(rows.length ? "[data-apart]" : "[data-clash]").remove();
  const [keep, discard] = notice.querySelectorAll("button");
  if (!rows.length) keep.textContent = "Save both";
  for (const [button, choose] of [[keep, keepMine], [discard, useTheirs]]) {
    button.onclick = () => {
      notice.remove();
      choose();
    };
  }
  return notice;
}

export const labelOf = (field) => field.getAttribute("aria-label") ?? (field.labels?.[0]?.firstChild?.textContent.trim() || field.name);
const inWords = (value) => (typeof value === "boolean" ? (value ? "Yes" : "No") : value);

export async function showConflict(form, submitter) {
  const hidden = () => [...fieldsOf(form)].filter(([, field]) => field.type === "hidden");
  const began = new Map(hidden().map(([name, field]) => [name, field.value]));
  await refreshRevision(form);
  if (!form.isConnected) return;
  const fresh = hidden().map(([, field]) => [field, field.value]);
  for (const [name, field] of hidden()) field.value = began.get(name) ?? field.value;
  form.dataset.edited = "";

  const base = baseOf(form);
  const moved = [...fieldsOf(form)].filter(([name, field]) => field.type !== "hidden" && savedOf(field) !== base[name]);
  const untouched = ([name, field]) => currentOf(field) === base[name];
  const rows = moved
    .filter((entry) => !untouched(entry) && currentOf(entry[1]) !== savedOf(entry[1]))
    .map(([, field]) => ({ label: labelOf(field), theirs: inWords(savedOf(field)), mine: inWords(currentOf(field)) }));
  const notice = conflictNotice(rows, {
    keepMine() {
      // What only the other person changed stays theirs.
      for (const [, field] of moved.filter(untouched)) setValue(field, savedOf(field));
      for (const [field, value] of fresh) field.value = value;
      forgetDrafts(form);
      keepDraft(form);
      form.requestSubmit(submitter?.form === form ? submitter : undefined);
    },
    useTheirs: () => form.reset(),
  });
  placeAboveButtons(form, notice);
  notice.scrollIntoView({ block: "nearest" });
}
