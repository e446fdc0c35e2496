// Between a flow as the API has it and the editor's snapshot. Pure.

import { EXIT, NEXT, newKey } from "./rows.js";

const USUAL_CALLS = 20;

export function parsed(text, otherwise) {
  try {
    return JSON.parse(text);
  } catch {
    return otherwise;
  }
}

function holdsText(schema, path = "") {
  const node = path.split(".").reduce((at, name) => at?.properties?.[name], schema);
  return node?.type === "string";
}

export function roleValues({ name, prompt = "", model = "", human = false, tools = [], documents = true, batch_id = "", ...role }) {
  return { name, prompt, model, human, tools: JSON.stringify(tools), documents, batch_id, max_tool_calls: role.max_tool_calls ?? USUAL_CALLS };
}

export function toSnapshot(flow) {
  const roleKeys = new Map(flow.roles.map((role) => [role.name, newKey()]));
  const stepKeys = new Map(flow.steps.map((step) => [step.order, newKey()]));
  const stepValues = ({ context_scope: scope = "all", logic_config: logic = {}, output, ...step }) => {
    const { type, text, field, equals } = logic.exit_condition ?? {};
    const plain = typeof equals === "string" && (holdsText(output, field) || parsed(equals, equals) === equals);
    return {
      speaker: roleKeys.get(step.speaker),
      target: roleKeys.get(step.target),
      task_type: step.task_type,
      instruction: step.instruction,
      context_scope: typeof scope === "string" ? scope : Object.keys(scope)[0],
      "context_scope.last": scope.last,
      "context_scope.roles": scope.roles?.map((name) => roleKeys.get(name)),
      gives: output ? "fields" : "text",
      output: JSON.stringify(output, null, 2),
      [NEXT]: stepKeys.get(logic.next_step_order),
      "logic_config.max_loops": logic.max_loops,
      "logic_config.loop_mode": logic.loop_mode,
      [`${EXIT}.type`]: type,
      [`${EXIT}.text`]: text,
      [`${EXIT}.field`]: field,
      [`${EXIT}.equals`]: plain ? equals : JSON.stringify(equals),
    };
  };
  return {
    name: flow.name,
    description: flow.description ?? "",
    roles: flow.roles.map((role) => ({ key: roleKeys.get(role.name), values: roleValues(role) })),
    steps: flow.steps.map((step) => ({ key: stepKeys.get(step.order), values: stepValues(step) })),
  };
}

function readRole({ values: { name, prompt, model, human, documents, batch_id, max_tool_calls: calls, ...role } }) {
  const tools = JSON.parse(role.tools);
  const own = { tools: tools.length ? tools : null, max_tool_calls: Number(calls) === USUAL_CALLS ? null : calls };
  return { name, prompt, model, human, ...own, documents: documents ? null : false, batch_id };
}

function readCondition(values, output) {
  const [type, text, field, equals] = ["type", "text", "field", "equals"].map((name) => values[`${EXIT}.${name}`]);
  if (type !== "field") return type ? { type, text: type === "llm_accept_flag" ? null : text } : null;
  return { type, field, equals: holdsText(output, field) ? equals : parsed(equals, equals || undefined) };
}

export function toFlow(state) {
  const names = new Map(state.roles.map(({ key, values }) => [key, values.name]));
  const orders = new Map(state.steps.map(({ key }, index) => [key, index + 1]));
  const named = (key) => key && (names.get(key) || "(removed)");
  const readStep = ({ values }, index) => {
    const { task_type, instruction, context_scope: scope } = values;
    const scopes = { last: { last: values["context_scope.last"] }, roles: { roles: values["context_scope.roles"].map(named) } };
    const output = values.gives === "fields" ? parsed(values.output, values.output) : null;
    const about = { order: index + 1, speaker: named(values.speaker), target: named(values.target), task_type, instruction };
    const step = { ...about, context_scope: scopes[scope] ?? scope, output };
    const next_step_order = orders.get(values[NEXT]);
    if (!next_step_order) return step;
    if (next_step_order > step.order) return { ...step, logic_config: { next_step_order } };
    const counts = { max_loops: values["logic_config.max_loops"], loop_mode: values["logic_config.loop_mode"] };
    return { ...step, logic_config: { next_step_order, ...counts, exit_condition: readCondition(values, output) } };
  };
  return { name: state.name, description: state.description, roles: state.roles.map(readRole), steps: state.steps.map(readStep) };
}
