// Making elements, and putting them in view. A string among the children is text, never markup.

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

export function openFoldsAround(field) {
  for (let at = field; (at = at.parentElement.closest("details")); ) at.open = true;
}

export function placeAboveButtons(form, note) {
  const actions = [...form.querySelectorAll(".actions")].at(-1);
  if (actions) actions.before(note);
  else form.append(note);
}
