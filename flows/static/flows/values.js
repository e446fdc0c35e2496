// Makes form fields for a JSON Schema. An editor is `{element, read}`, and `read` gives undefined while it is left empty.
import { make } from "../web/js/elements.js";

const DEEPEST = 8;
const hint = (schema) => schema.description && make("small", { className: "hint" }, schema.description);
const inWords = (value) => (typeof value === "boolean" ? (value ? "Yes" : "No") : typeof value === "string" ? value : JSON.stringify(value));
const labelled = (label, schema, input) => make("label", { className: "field" }, label, input, hint(schema));

// Follows references, and reads "this or null" as this, which may be left empty.
function plain(schema, root) {
  for (let turns = 0; schema?.$ref && turns < DEEPEST; turns++) {
    const { $ref, ...own } = schema;
    const path = $ref.split("/").slice(1).map((part) => decodeURIComponent(part).replaceAll("~1", "/").replaceAll("~0", "~"));
    schema = { ...path.reduce((at, name) => at?.[name], root), ...own };
  }
  const { anyOf, oneOf, ...rest } = { ...schema };
  const choices = anyOf ?? oneOf ?? [rest.type ?? []].flat().map((type) => ({ type }));
  const real = choices.filter((choice) => choice.type !== "null");
  if (real.length !== 1) return { ...schema };
  const chosen = anyOf || oneOf ? plain(real[0], root) : real[0];
  return { ...rest, ...chosen, nullable: real.length < choices.length };
}

function choice(schema, given, label, required) {
  const values = schema.enum ?? ("const" in schema ? [schema.const] : [true, false]);
  const select = make("select", { required }, new Option("", ""), ...values.map((value, at) => new Option(inWords(value), at)));
  const at = values.findIndex((value) => JSON.stringify(value) === JSON.stringify(given));
  select.value = at < 0 ? "" : at;
  return { element: labelled(label, schema, select), read: () => (select.value ? values[select.value] : undefined) };
}

function number(schema, given, label, required) {
  const input = make("input", { type: "number", step: schema.type === "integer" ? 1 : "any", required, value: given ?? "" });
  Object.assign(input, { min: schema.minimum ?? "", max: schema.maximum ?? "" });
  return { element: labelled(label, schema, input), read: () => (input.value ? Number(input.value) : undefined) };
}

// Spaces alone count as nothing, though the browser's own `required` takes them.
function typed(input) {
  const isBlank = !input.value.trim();
  input.setCustomValidity(input.required && input.value && isBlank ? "Write more than spaces." : "");
  return isBlank ? undefined : input.value;
}

function text(schema, given, label, required) {
  const input = make("textarea", { className: "short", dir: "auto", required, value: given ?? "" });
  return { element: labelled(label, schema, input), read: () => typed(input) };
}

// For what has no plainer form, such as a choice between two kinds of object. What is not JSON counts as text.
function anything(schema, given, label, required) {
  const input = make("textarea", { className: "mono", required, placeholder: "Text, or JSON", value: JSON.stringify(given) ?? "" });
  const read = () => {
    const written = typed(input);
    try {
      return JSON.parse(written);
    } catch {
      return written;
    }
  };
  return { element: labelled(label, schema, input), read };
}

const group = (label, schema, ...children) =>
  make("fieldset", { className: "stack tight" }, label && make("legend", {}, label), hint(schema), ...children);

function object(schema, given, label, required, inner) {
  const fields = Object.entries(schema.properties).map(([name, field]) => {
    const needed = Boolean(schema.required?.includes(name));
    return [name, inner(field, given?.[name], field.title ?? name, needed && required), needed];
  });
  const read = () => {
    const values = fields.map(([name, editor, needed]) => [name, editor.read() ?? (needed && editor.nullable ? null : undefined)]);
    const filled = Object.entries({ ...given, ...Object.fromEntries(values) }).filter(([, value]) => value !== undefined);
    return required || filled.some(([, value]) => value !== null) ? Object.fromEntries(filled) : undefined;
  };
  return { element: group(label, schema, ...fields.map(([, editor]) => editor.element)), read };
}

function array(schema, given, label, required, inner) {
  const rows = make("div", { className: "stack tight" });
  const changed = () => more.dispatchEvent(new Event("input", { bubbles: true }));
  const add = (value) => {
    const editor = inner(schema.items, value, "", true);
    const remove = make("button", { type: "button", className: "quiet small", onclick: () => (row.remove(), changed()) }, "Remove");
    const row = make("div", { className: "entry", read: editor.read }, editor.element, remove);
    editor.element.querySelector(":scope > :is(input, select, textarea)")?.setAttribute("aria-label", `One of ${label || "the list"}`);
    return rows.appendChild(row);
  };
  const onclick = () => (add().querySelector("input, select, textarea")?.focus(), changed());
  const more = make("button", { type: "button", className: "small", onclick }, label ? `Add to ${label}` : "Add one");
  for (const value of Array.isArray(given) ? given : []) add(value);
  const read = () => (required || rows.children.length ? [...rows.children].map((row) => row.read() ?? null) : undefined);
  return { element: group(label, schema, rows, make("div", { className: "actions" }, more)), read };
}

export function editorFor(root, value) {
  const at = (depth) => (written, given, label, required) => {
    const schema = plain(written, root);
    const type = schema.type ?? (schema.properties ? "object" : "");
    let kind = { boolean: choice, integer: number, number, string: text }[type];
    if (schema.enum || "const" in schema) kind = choice;
    else if (depth < DEEPEST && type === "object" && schema.properties) kind = object;
    else if (depth < DEEPEST && type === "array" && !schema.prefixItems) kind = array;
    const editor = (kind ?? anything)(schema, given ?? undefined, label, required && !schema.nullable, at(depth + 1));
    return { ...editor, nullable: schema.nullable };
  };
  return at(0)(root, value, plain(root, root).properties ? "" : "Your answer", true);
}
