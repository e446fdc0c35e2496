// The editor's rows. Steps point at the keys of other rows, so renaming and reordering break nothing.
// Fields are named by their path in the flow, which puts the server's errors beside them.
import { fromTemplate } from "../../web/js/elements.js";

export const byId = (id) => document.getElementById(id);
export const [form, roles, steps] = ["editor", "roles", "steps"].map(byId);
export const NEXT = "logic_config.next_step_order";
export const EXIT = "logic_config.exit_condition";

export const field = (row, path) => row.querySelector(`[data-path="${path}"]`);
export const value = (row, path) => field(row, path).value;
export const position = (list, key) => [...list.children].findIndex((row) => row.dataset.key === key);
export const newKey = () => `row-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;

function valueOf(input) {
  if (input.type === "checkbox") return input.checked;
  return input.multiple ? [...input.selectedOptions].map((option) => option.value) : input.value;
}

export const valuesOf = (row) => Object.fromEntries([...row.querySelectorAll("[data-path]")].map((input) => [input.dataset.path, valueOf(input)]));

export function fill(row, values) {
  for (const [path, given] of Object.entries(values)) {
    const input = field(row, path);
    if (given === undefined || given === null) continue;
    if (input.type === "checkbox") input.checked = given;
    else if (input.tagName !== "SELECT") input.value = given;
    else {
      // The option may be yet to come, or name something that has gone, which saving then says.
      for (const choice of [given].flat()) {
        const known = [...input.options].find((option) => option.value === choice);
        (known ?? input.appendChild(new Option(input.dataset.unknown ?? choice, choice))).selected = true;
      }
    }
  }
  return row;
}

export function addRow(list, { key = newKey(), values = {} } = {}) {
  const row = fromTemplate(`${list.id}-row`);
  row.dataset.key = key;
  for (const input of row.querySelectorAll("[name]")) input.dataset.path = input.name;
  return fill(list.appendChild(row), values);
}

// Everything that the form holds, valid or not. `flow.js` turns it into a flow and back.
export function snapshot() {
  const rows = (list) => [...list.children].map((row) => ({ key: row.dataset.key, values: valuesOf(row) }));
  return { name: form.elements.name.value, description: form.elements.description.value, roles: rows(roles), steps: rows(steps) };
}

export function restore(state) {
  for (const name of ["name", "description"]) form.elements[name].value = state[name];
  for (const list of [roles, steps]) {
    list.replaceChildren();
    for (const row of state[list.id]) addRow(list, row);
  }
}

// A choice whose row was removed stays, marked, so that the flow never changes without a word.
export function offer(select, choices, missing = () => "(removed)") {
  const chosen = [...select.selectedOptions].map((option) => option.value);
  const removed = chosen.filter((key) => key && !choices.some(([other]) => other === key));
  const options = [...choices, ...removed.map((key) => [key, missing(key)])];
  const offered = JSON.stringify(options);
  if (select.offered === offered) return;
  select.offered = offered;
  const blank = [...select.options].filter((option) => !option.value);
  select.replaceChildren(...blank, ...options.map(([key, label]) => new Option(label, key, false, chosen.includes(key))));
}
