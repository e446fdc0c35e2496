// Makes a live element match a newly rendered one, in place, so that focus, selection and scrolling stay as they are.
//
// Children are paired by id, or else by tag in order. `data-keep` marks an element whose content is the browser's,
// and `data-client` one that the browser added.
import { fromTemplate } from "./elements.js";

const OWN_ATTRIBUTES = new Set(["open", "aria-busy", "aria-invalid", "data-edited", "data-refused"]);

// Not `node.id`: on a form, a field of that name would hide it.
const idOf = (node) => node.getAttribute?.("id") ?? null;
const isClients = (node) => node.hasAttribute?.("data-client");

export function morph(live, fresh) {
  if (live.nodeType !== Node.ELEMENT_NODE) {
    if (live.nodeValue !== fresh.nodeValue) live.nodeValue = fresh.nodeValue;
    return;
  }
  if (live.hasAttribute("data-keep") || live.isEqualNode(fresh)) return;
  // An edit is sent with the revision that it began from, until the server has said that this is stale.
  if (live.matches("form[data-edited]:not([data-refused]) input[type=hidden]")) return;
  if (live.matches("form[data-edited] [data-of-text]")) return;
  for (const { name } of [...live.attributes]) {
    if (!OWN_ATTRIBUTES.has(name) && !fresh.hasAttribute(name)) live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (!OWN_ATTRIBUTES.has(name) && live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  morphChildren(live, fresh);
}

function morphChildren(live, fresh) {
  // A kept element must not stand in for an ordinary one, as a stream's would for the finished text that replaces it.
  const keyOf = (node) => `${node.nodeName}${node.hasAttribute?.("data-keep") ? " kept" : ""}#${idOf(node) ?? ""}`;
  const unpaired = new Map();
  for (const node of live.childNodes) {
    if (isClients(node)) continue;
    if (!unpaired.has(keyOf(node))) unpaired.set(keyOf(node), []);
    unpaired.get(keyOf(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((node) => [unpaired.get(keyOf(node))?.shift(), node]);
  for (const nodes of unpaired.values()) nodes.forEach(discard);

  // Moving an element would take its focus away, so only text and truly reordered elements move.
  let last = null;
  for (const [old, node] of pairs) {
    const inOrder = old && (!last || last.compareDocumentPosition(old) & Node.DOCUMENT_POSITION_FOLLOWING);
    if (old) morph(old, node);
    const placed = old ?? node;
    if (placed.nodeType === Node.ELEMENT_NODE ? !inOrder : placed.previousSibling !== last || !old) {
      live.insertBefore(placed, last ? last.nextSibling : live.firstChild);
    }
    last = placed;
  }
}

function discard(node) {
  if (node.nodeType === Node.ELEMENT_NODE) {
    for (const form of [node, ...node.querySelectorAll("form")]) {
      if (form.matches("form[data-edited]:not([aria-busy])")) rescueText(form);
    }
  }
  node.remove();
}

// By form whose request got no answer: a function that finds out whether it was saved.
export const inDoubt = new WeakMap();

// What a person typed outlives its form, as when a gate is decided in another tab. Gives whether it was unsaved.
export async function rescueText(form) {
  if (await inDoubt.get(form)?.()) return false;
  for (const field of form.querySelectorAll("textarea")) {
    if (field.value !== field.defaultValue) rescue(field.value);
  }
  return true;
}

export function rescue(text) {
  if (!text.trim()) return;
  const note = fromTemplate("rescued");
  note.querySelector("textarea").value = text;
  document.getElementById("toasts").append(note);
}
