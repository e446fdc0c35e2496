// Unsent text in a form with an id survives a reload of its tab.

const FIELDS = "form[id][data-send]:not([data-keep]) textarea[name]";
const seen = new WeakSet();

const keyOf = (field) =>
  ["draft", document.body.dataset.user, location.pathname, field.form.getAttribute("id"), field.name].join(" ");

// Storage may be full or switched off, and a draft is only a convenience.
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export function forgetDrafts(form) {
  for (const field of form.querySelectorAll(FIELDS)) stored((storage) => storage.removeItem(keyOf(field)));
}

function restore() {
  for (const field of document.querySelectorAll(FIELDS)) {
    if (seen.has(field)) continue;
    seen.add(field);
    const draft = stored((storage) => storage.getItem(keyOf(field)));
    if (!draft || draft === field.value) continue;
    field.value = draft;
    field.form.dataset.edited = "";
    for (let at = field; (at = at.parentElement.closest("details")); ) at.open = true;
  }
}

document.addEventListener("input", ({ target }) => {
  if (target.matches(FIELDS)) stored((storage) => storage.setItem(keyOf(target), target.value));
});
document.addEventListener("page:changed", restore);
restore();
