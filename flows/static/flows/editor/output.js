// A step's output schema, as a list of fields. The schema's own text is what is saved, and either can be edited.

import { fromTemplate } from "../../web/js/elements.js";
import { parsed } from "./flow.js";
import { field } from "./rows.js";

const STARTING = { type: "object", properties: { answer: { type: "string" } }, required: ["answer"], additionalProperties: false };
const KINDS = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  number: { type: "number" },
  integer: { type: "integer" },
  enum: { type: "string" },
  list: { type: "array", items: { type: "string" } },
};

// "" for a field that only the schema's text can describe. It is kept as it is.
function kindOf(schema) {
  const { description, enum: choices, ...shape } = { ...schema };
  const kind = Object.keys(KINDS).find((name) => JSON.stringify(KINDS[name]) === JSON.stringify(shape)) ?? "";
  if (!choices) return kind;
  return kind === "string" && choices.every?.((choice) => typeof choice === "string" && !choice.includes(",")) ? "enum" : "";
}

function addField(list, name, schema, required) {
  const line = fromTemplate("output-field");
  const [naming, kind, choices, needed] = line.querySelectorAll("input, select");
  [naming.value, kind.value, needed.checked] = [name, kindOf(schema), required];
  if (kind.value === "enum") choices.value = schema.enum.join(", ");
  if (kind.value) kind.querySelector('[value=""]').remove();
  line.read = () => {
    choices.hidden = kind.value !== "enum";
    const listed = choices.hidden ? undefined : choices.value.split(",").map((choice) => choice.trim()).filter(Boolean);
    choices.required = !choices.hidden;
    const made = kind.value ? { ...KINDS[kind.value], enum: listed, description: schema.description } : schema;
    return { naming, name: naming.value.trim(), schema: made, required: needed.checked };
  };
  line.read();
  return list.appendChild(line);
}

function write(row) {
  const [text, list] = [field(row, "output"), row.querySelector("[data-fields]")];
  const fields = [...list.children].map((line) => line.read());
  for (const one of fields) {
    one.naming.setCustomValidity(fields.find(({ name }) => name === one.name) === one ? "" : "Another field has this name.");
  }
  const properties = Object.fromEntries(fields.map(({ name, schema }) => [name, schema]));
  const required = fields.filter((one) => one.required).map(({ name }) => name);
  list.shows = text.value = JSON.stringify({ ...JSON.parse(text.value), properties, required }, null, 2);
}

export function showOutput(row) {
  const [text, list] = [field(row, "output"), row.querySelector("[data-fields]")];
  if (!text.value && list.shows === undefined) text.value = JSON.stringify(STARTING, null, 2);
  if (list.shows === text.value) return;
  list.shows = text.value;
  const schema = parsed(text.value);
  text.setCustomValidity(schema && typeof schema === "object" ? "" : "This is not a JSON object.");
  list.parentElement.hidden = !schema?.properties;
  if (!schema?.properties) text.closest("details").open = true;
  list.replaceChildren();
  for (const [name, inner] of Object.entries(schema?.properties ?? {})) addField(list, name, inner, Boolean(schema.required?.includes?.(name)));
  list.oninput = () => write(row);
}

export const OUTPUT_COMMANDS = {
  "add-field"(row) {
    const list = row.querySelector("[data-fields]");
    addField(list, `field_${list.children.length + 1}`, KINDS.string, true).querySelector("input").select();
    write(row);
  },
  "remove-field"(row, button) {
    button.parentElement.remove();
    write(row);
  },
};

// Every field that a loop could end on.
export const pathsOf = (schema) =>
  Object.entries(schema?.properties ?? {}).flatMap(([name, inner]) => (inner?.properties ? pathsOf(inner).map((path) => `${name}.${path}`) : [name]));
