// The flow editor. Steps point at the rows of roles and of other steps, so renaming and reordering break nothing.
// Fields are named by their path in the flow, which puts the server's errors beside them.

import { clearErrors, request, showError } from "../web/js/forms.js";

const byId = (id) => document.getElementById(id);
const [form, roles, steps, preview] = ["editor", "roles", "steps", "preview"].map(byId);
const [definition, personas] = ["definition", "personas"].map((id) => JSON.parse(byId(id).textContent));
const NEXT = "logic_config.next_step_order";
let rowsMade = 0;
let checks = 0;
let timer;

const field = (row, path) => row.querySelector(`[data-path="${path}"]`);
const value = (row, path) => field(row, path).value;
const position = (list, key) => [...list.children].findIndex((row) => row.dataset.key === key);
const roleName = (key) => (position(roles, key) < 0 ? "" : value(roles.children[position(roles, key)], "name"));

function addRow(list, template) {
  const row = byId(template).content.firstElementChild.cloneNode(true);
  row.dataset.key = `row-${++rowsMade}`;
  for (const input of row.querySelectorAll("[name]")) input.dataset.path = input.name;
  return list.appendChild(row);
}

function fill(row, values) {
  for (const [path, given] of Object.entries(values)) {
    const input = field(row, path);
    if (given === undefined || given === null) continue;
    if (input.type === "checkbox") input.checked = given;
    else if (input.tagName !== "SELECT") input.value = given;
    else {
      // The option may be yet to come, or a model that is no longer offered, which saving then names.
      for (const choice of [given].flat()) {
        const known = [...input.options].find((option) => option.value === choice);
        (known ?? input.appendChild(new Option(choice, choice))).selected = true;
      }
    }
  }
  return row;
}

const addRole = ({ name, prompt, model, human }) => fill(addRow(roles, "role-row"), { name, prompt, model, human });

function load() {
  const roleKeys = new Map(definition.roles.map((role) => [role.name, addRole(role).dataset.key]));
  const rows = new Map(definition.steps.map((step) => [step.order, addRow(steps, "step-row")]));
  for (const step of definition.steps) {
    const { context_scope: scope = "all" } = step;
    const logic = step.logic_config ?? {};
    fill(rows.get(step.order), {
      speaker: roleKeys.get(step.speaker),
      target: roleKeys.get(step.target),
      task_type: step.task_type,
      instruction: step.instruction,
      context_scope: typeof scope === "string" ? scope : Object.keys(scope)[0],
      "context_scope.last": scope.last,
      "context_scope.roles": scope.roles?.map((name) => roleKeys.get(name)),
      [NEXT]: rows.get(logic.next_step_order)?.dataset.key,
      "logic_config.max_loops": logic.max_loops,
      "logic_config.loop_mode": logic.loop_mode,
      "logic_config.exit_condition.type": logic.exit_condition?.type,
      "logic_config.exit_condition.text": logic.exit_condition?.text,
    });
  }
}

// A choice whose row was removed stays, marked, so that the flow never changes without a word.
function offer(select, choices) {
  const chosen = [...select.selectedOptions].map((option) => option.value);
  const removed = chosen.filter((key) => key && !choices.some(([other]) => other === key));
  const options = [...choices, ...removed.map((key) => [key, "(removed)"])];
  const offered = JSON.stringify(options);
  if (select.offered === offered) return;
  select.offered = offered;
  const blank = [...select.options].filter((option) => !option.value);
  select.replaceChildren(...blank, ...options.map(([key, label]) => new Option(label, key, false, chosen.includes(key))));
}

function update() {
  for (const list of [roles, steps]) {
    [...list.children].forEach((row, index) => {
      for (const input of row.querySelectorAll("[data-path]")) input.name = `${list.id}.${index}.${input.dataset.path}`;
      const title = list === steps ? `Step ${index + 1}` : value(row, "name") || "New role";
      row.querySelector("h3").textContent = row.ariaLabel = title;
      row.querySelector("[data-do=remove]").disabled = list.children.length === 1;
    });
  }
  const cast = [...roles.children].map((row) => [row.dataset.key, value(row, "name") || "New role"]);
  [...steps.children].forEach((row, index, rows) => {
    for (const select of row.querySelectorAll("[data-options=roles]")) offer(select, cast);
    const label = (other) => `${other <= index ? "Loop back to" : "Jump to"} step ${other + 1}`;
    offer(field(row, NEXT), rows.map((other, at) => [other.dataset.key, label(at)]));
    const target = position(steps, value(row, NEXT));
    const loop = target >= 0 && target <= index;
    const phrase = loop && ["contains", "word"].includes(value(row, "logic_config.exit_condition.type"));
    const shown = { loop, phrase, [value(row, "context_scope")]: true };
    for (const part of row.querySelectorAll("[data-if]")) {
      part.hidden = part.querySelector("[name]").disabled = !shown[part.dataset.if];
    }
    field(row, "instruction").placeholder = field(row, "task_type").selectedOptions[0].dataset.hint;
    row.querySelector("[data-do=up]").disabled = index === 0;
    row.querySelector("[data-do=down]").disabled = index === rows.length - 1;
  });
}

function readStep(row, index) {
  const named = (key) => key && (roleName(key) || "(removed)");
  const scope = value(row, "context_scope");
  const scopes = {
    last: { last: value(row, "context_scope.last") },
    roles: { roles: [...field(row, "context_scope.roles").selectedOptions].map((option) => named(option.value)) },
  };
  const step = {
    order: index + 1,
    speaker: named(value(row, "speaker")),
    target: named(value(row, "target")),
    task_type: value(row, "task_type"),
    instruction: value(row, "instruction"),
    context_scope: scopes[scope] ?? scope,
  };
  if (!value(row, NEXT)) return step;
  step.logic_config = { next_step_order: position(steps, value(row, NEXT)) + 1 };
  const logic = (name) => value(row, `logic_config.${name}`);
  if (!field(row, "logic_config.max_loops").disabled) {
    const type = logic("exit_condition.type");
    const exit_condition = type ? { type, text: type !== "llm_accept_flag" ? logic("exit_condition.text") : null } : null;
    Object.assign(step.logic_config, { max_loops: logic("max_loops"), loop_mode: logic("loop_mode"), exit_condition });
  }
  return step;
}

function read() {
  return {
    name: form.elements.name.value,
    description: form.elements.description.value,
    roles: [...roles.children].map((row) => ({
      ...Object.fromEntries(["name", "prompt", "model"].map((path) => [path, value(row, path)])),
      human: field(row, "human").checked,
    })),
    steps: [...steps.children].map(readStep),
  };
}

async function check() {
  const mine = ++checks;
  const outcome = await request("POST", form.dataset.preview, read()).catch((error) => ({ error }));
  if (mine !== checks) return;
  clearErrors(form);
  preview.classList.toggle("outdated", Boolean(outcome.error));
  if (outcome.error) showError(form, outcome.error, { focus: false });
  else preview.innerHTML = outcome.html;
}

function changed() {
  form.dataset.edited = "";
  update();
  clearTimeout(timer);
  timer = setTimeout(check, 500);
}

const COMMANDS = {
  "add-role": () => field(addRole({ name: `Role ${roles.children.length + 1}` }), "name").select(),
  "add-step": () => field(addRow(steps, "step-row"), "speaker").focus(),
  // The neighbour moves, so that the pressed button keeps the focus.
  up: (row) => row.after(row.previousElementSibling),
  down: (row) => row.before(row.nextElementSibling),
  remove: (row) => row.remove(),
};

form.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (!button) return;
  COMMANDS[button.dataset.do](button.closest("fieldset"));
  changed();
});

form.addEventListener("input", ({ target }) => {
  if (target.id === "persona" && target.value) {
    addRole(personas[target.value]);
    target.value = "";
  }
  changed();
});

form.addEventListener("form:sending", ({ detail }) => {
  clearTimeout(timer);
  checks++;
  detail.body = read();
});

addEventListener("beforeunload", (event) => "edited" in form.dataset && event.preventDefault());

load();
update();
check();
