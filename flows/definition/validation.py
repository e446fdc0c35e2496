"""Checks a flow before it is saved. Every problem names its step or role, and its field."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from pydantic import ValidationError

from engine.errors import BadInput
from engine.llm import schema_problem, value_problems
from flows.definition import ExitCondition, FlowDefinition, FlowStep, RoleMessages, word
from flows.loops import LoopConfig, Route

MAX_PLAYED_STEPS = 100_000
MAX_PROBLEMS = 20
MAX_SCHEMA = 20_000
MAX_SCHEMAS = 100
SCOPES = "Use all, none, last_message, last_round, {last: N} or {roles: [...]}."
_VALUE_KEYWORDS = {"type", "enum", "const", "minimum", "maximum"}

# A path such as `steps.2.speaker`, whose number is the position in the list, and a sentence.
Problem = tuple[str, str]


def parse_flow(data: dict[str, Any]) -> FlowDefinition:
    """The flow with its steps numbered and sorted, and each role's name spelt one way."""
    try:
        flow = _normalise(FlowDefinition.model_validate(data))
    except ValidationError as error:
        shapes = dict(_shape_problem(data, problem) for problem in error.errors()[:MAX_PROBLEMS])
        raise refusal(list(shapes.items())) from None
    for found in (chain(_role_problems(flow), _step_problems(flow)), _route_problems(flow)):
        if problems := list(islice(found, MAX_PROBLEMS)):
            raise refusal(problems)
    return flow.model_copy(update={"steps": sorted(flow.steps, key=lambda step: step.number)})


def refusal(problems: list[Problem]) -> BadInput:
    fields: dict[str, list[str]] = {}
    for path, sentence in problems:
        fields.setdefault(path, []).append(sentence)
    return BadInput(" ".join(sentence for _, sentence in problems[:5]), fields=fields)


def _shape_problem(data: dict[str, Any], problem: Any) -> Problem:
    path, message = list(problem["loc"]), problem["msg"].rstrip(".")
    if "context_scope" in path:
        path, message = path[: path.index("context_scope") + 1], SCOPES.rstrip(".")
    elif problem["type"] == "unknown_field":
        path.append(problem["ctx"]["field"])
    elif problem["type"] == "model_type":
        message = "Give a mapping of fields and values"
    elif problem["type"] == "missing":
        message = "This field is required"
    where = [".".join(map(str, path))]
    if len(path) > 1 and isinstance(path[1], int):
        item = _field(data, path[0])[path[1]]
        label = _field(item, "order" if path[0] == "steps" else "name") or path[1] + 1
        where = [f"{'Step' if path[0] == 'steps' else 'Role'} {str(label)[:50]}", ".".join(map(str, path[2:]))]
    ending = "" if message.endswith("?") else "."
    return ".".join(map(str, path)), f"{', '.join(filter(None, where))}: {message}{ending}"


def _field(mapping: Any, name: str) -> Any:
    return {word(key): value for key, value in mapping.items()}.get(name) if isinstance(mapping, dict) else None


def _normalise(flow: FlowDefinition) -> FlowDefinition:
    names = {role.name.casefold(): role.name for role in flow.roles}

    def spelt(name: str) -> str:
        return names.get(name.casefold(), name)

    def tidy(position: int, step: FlowStep) -> FlowStep:
        changes: dict[str, Any] = {"order": position if step.order is None else step.order}
        changes["speaker"] = spelt(step.speaker)
        if step.target:
            changes["target"] = spelt(step.target)
        if isinstance(step.context_scope, RoleMessages):
            changes["context_scope"] = RoleMessages(roles=[spelt(name) for name in step.context_scope.roles])
        return step.model_copy(update=changes)

    return flow.model_copy(update={"steps": [tidy(position, step) for position, step in enumerate(flow.steps, 1)]})


def _role_problems(flow: FlowDefinition) -> Iterator[Problem]:
    seen = set()
    for index, role in enumerate(flow.roles):
        if role.name.casefold() in seen:
            yield f"roles.{index}.name", f'Two roles have the name "{role.name}".'
        seen.add(role.name.casefold())


def _step_problems(flow: FlowDefinition) -> Iterator[Problem]:
    roles, orders, seen = [role.name for role in flow.roles], {step.number for step in flow.steps}, set()
    schemas: dict[str, str | None] = {}
    for index, step in enumerate(flow.steps):
        problems = []
        if step.number in seen:
            problems.append(("order", "Another step has the same order."))
        if step.number < 0:
            problems.append(("order", "An order cannot be negative."))
        seen.add(step.number)
        shown = step.context_scope.roles if isinstance(step.context_scope, RoleMessages) else []
        for field, name in [("speaker", step.speaker), ("target", step.target), *(("context_scope", n) for n in shown)]:
            if name is not None and name not in roles:
                problems.append((field, f'"{name}" is not a role. The flow has {", ".join(roles)}.'))
        problems += [(f"logic_config.{field}", text) for field, text in _logic_problems(step, orders)]
        problems += _output_problems(step, schemas)
        for field, text in problems:
            yield f"steps.{index}.{field}", f"Step {step.number}, {field}: {text}"


def _logic_problems(step: FlowStep, orders: set[int]) -> Iterator[Problem]:
    config = LoopConfig.from_step(step)
    target, condition = config.next_step_order, config.exit_condition
    if target is None:
        if config.max_loops is not None or condition:
            yield "next_step_order", "Say which step the loop goes back to."
    elif target not in orders:
        gapless = len(orders) == max(orders) - min(orders) + 1 > 1
        has = f"steps {min(orders)} to {max(orders)}" if gapless else "no such step"
        yield "next_step_order", f"It goes to step {target}, but the flow has {has}."
    elif config.is_loop_configured() and config.max_loops is None:
        yield "max_loops", f"It loops back to step {target}, so it needs the total number of passes."
    if config.max_loops is not None and config.max_loops < 0:
        yield "max_loops", "The number of passes cannot be negative."
    if condition and condition.type in ("contains", "word") and not condition.text:
        yield "exit_condition.text", "Say which text ends the loop."


def _output_problems(step: FlowStep, schemas: dict[str, str | None]) -> Iterator[Problem]:
    """`schemas` has what is wrong with each that was checked before."""
    condition = step.logic_config.exit_condition if step.logic_config else None
    if step.output is None:
        if condition and condition.type == "field":
            yield "output", "A loop that ends on a field needs an output schema that has the field."
        return
    text = json.dumps(step.output, ensure_ascii=False, separators=(",", ":"))
    if len(text) > MAX_SCHEMA or (text not in schemas and len(schemas) >= MAX_SCHEMAS):
        yield "output", f"A flow may have {MAX_SCHEMAS} different schemas, of up to {MAX_SCHEMA:,} characters each."
        return
    if text not in schemas:
        schemas[text] = schema_problem(step.output)
    if schemas[text]:
        yield "output", f"The schema cannot be used: {schemas[text]}."
    elif condition and condition.type == "llm_accept_flag":
        way_out = 'To end when the speaker accepts, give it a yes-or-no field named "accept".'
        for field, text in _field_problems(ExitCondition(type="field", field="accept", equals=True), step.output):
            yield field, f"{text} {way_out}"
    elif condition and condition.type == "field":
        yield from _field_problems(condition, step.output)


def _field_problems(condition: ExitCondition, schema: dict[str, Any]) -> Iterator[Problem]:
    """A loop that could never end on its field would play all its passes without a word."""
    place = "logic_config.exit_condition"
    if not condition.field:
        yield f"{place}.field", "Say which field of the output ends the loop."
        return
    if "equals" not in condition.model_fields_set:
        yield f"{place}.equals", f"Say which value of {condition.field} ends the loop."
        return
    node: Any = schema
    for name in condition.path:
        if not isinstance(node, dict) or node.keys() & {"$ref", "allOf", "anyOf", "oneOf", "then"}:
            return
        if name not in (known := node.get("properties", {})):
            yield f"{place}.field", f'The output has no field "{condition.field}". It has {", ".join(known) or "none"}.'
            return
        node = known[name]
    if isinstance(node, dict):
        problems = value_problems(condition.equals, {key: node[key] for key in node.keys() & _VALUE_KEYWORDS})
        for problem in problems[:1]:
            yield f"{place}.equals", f"{condition.field} can never equal this: {problem.removeprefix('the value: ')}."


def _route_problems(flow: FlowDefinition) -> Iterator[Problem]:
    route, index = Route(flow.steps), {step.number: index for index, step in enumerate(flow.steps)}
    endless = [loop for loop in route.loops if loop.loop_mode == "round" and route.can_pass_without_a_round(loop)]
    for loop in endless:
        yield (
            f"steps.{index[loop.order]}.logic_config.loop_mode",
            f"Step {loop.order}, logic_config.loop_mode: This loop counts rounds, but a path through it has no "
            "summarize or conclude step to end one. Add such a step, or count iterations.",
        )
    if not endless and route.length(MAX_PLAYED_STEPS) > MAX_PLAYED_STEPS:
        loop = max(route.loops, key=lambda loop: loop.passes)
        yield (
            f"steps.{index[loop.order]}.logic_config.max_loops",
            f"Step {loop.order}, logic_config.max_loops: With its loops, this flow could play more than "
            f"{MAX_PLAYED_STEPS:,} steps. Lower the number of passes.",
        )
