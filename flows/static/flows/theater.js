// A person's turn: the button that accepts a draft, and the form for a step with an output schema.

import { editorFor } from "./values.js";

document.addEventListener("form:sending", ({ detail: { body, submitter } }) => {
  if (submitter && "accepts" in submitter.dataset) body.text = `${body.text.trim() || "Accepted."}\n\n{"accept": true}`;
});

// The hidden textarea beside it holds the value as JSON. That is what is sent, and what a draft keeps.
function build(holder) {
  const text = holder.parentElement.querySelector(":scope > textarea");
  const schema = JSON.parse(holder.dataset.schema);
  const editor = editorFor(schema, text.value ? JSON.parse(text.value) : undefined);
  const write = () => (text.value = JSON.stringify(editor.read() ?? null));
  holder.replaceChildren(editor.element);
  holder.oninput = write;
  if (!text.value) write();
}

const buildNew = () => document.querySelectorAll("[data-schema]:empty").forEach(build);
new MutationObserver(buildNew).observe(document.body, { childList: true, subtree: true });
for (const type of ["form:restored", "reset"]) {
  document.addEventListener(type, ({ target }) => setTimeout(() => target.querySelectorAll("[data-schema]").forEach(build)));
}
buildNew();
