"""Checks that what a flow's roles name is there for a user: models, tools, flows and documents."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from engine.errors import BadInput
from engine.models import Run
from engine.offered_models import choose_model, find_model, not_offered
from flows.definition.validation import Problem, refusal
from flows.models import Flow
from flows.workflow import toolbox
from knowledge.access import BATCHES
from knowledge.actions import lock_batch
from knowledge.models import Batch
from web.access import Verb
from web.models import User

Roles = list[dict[str, Any]]


def check_saved(user: User, roles: Roles, flow: Flow) -> None:
    """Also spells each model by its id. What was named before may stay, so that it blocks no other change."""
    if problems := list(_saved_problems(user, roles, flow)):
        raise refusal(problems)


def _saved_problems(user: User, roles: Roles, flow: Flow) -> Iterator[Problem]:
    before = flow.roles
    models, batches = ({role.get(name) for role in before} for name in ("model", "batch_id"))
    tools = {entry for role in before for entry in role.get("tools", ())}
    servers = toolbox.servers_for(user.id) if any(role.get("tools") for role in roles) else {}
    for index, role in enumerate(roles):
        problems = []
        for entry in {*role.get("tools", ())} - tools:
            if not toolbox.starts_a_run(entry):
                problems.append(("tools", toolbox.server_problem(entry, servers)))
                continue
            try:
                _child_tool(entry, user.id, flow.owner_id)
            except BadInput as error:
                problems.append(("tools", error.message))
        if role.get("model") and role["model"] not in models:
            try:
                role["model"] = choose_model(role["model"]).id
            except BadInput as error:
                problems.append(("model", error.message))
        if (batch_id := role.get("batch_id")) and batch_id not in batches and not _may_read(user, batch_id):
            problems.append(("batch_id", "You have no such batch."))
        for field, text in problems:
            if text:
                yield f"roles.{index}.{field}", f"Role {role['name']}, {field}: {text}"


def _may_read(user: User, batch_id: str) -> bool:
    return BATCHES.visible_to(user).filter(id=batch_id).exists()


def played_by_models(roles: Roles) -> Roles:
    return [role for role in roles if not role.get("human")]


def _child_tool(entry: str, user_id: UUID, author_id: UUID) -> dict[str, str] | None:
    if entry == toolbox.RESEARCH.name:
        return None
    flow = toolbox.flow_named(entry, user_id, author_id)
    return {"id": str(flow.id), "name": flow.name, "description": flow.description[: toolbox.LONGEST_DESCRIPTION]}


def find_child_tools(user: User, flow: Flow, roles: Roles) -> dict[str, dict[str, str] | None]:
    """`Session.child_tools`. Found once, so that no renamed flow or new tool server changes what an entry means."""
    found = {}
    for role in played_by_models(roles):
        for entry in filter(toolbox.starts_a_run, role.get("tools", ())):
            try:
                found[entry] = _child_tool(entry, user.id, flow.owner_id)
            except BadInput as error:
                raise BadInput(f"Role {role['name']}: {error.message}", field="flow_id") from None
    return found


def check_players(run: Run, roles: Roles, child_tools: Collection[str]) -> None:
    """Of a session that is being made: each role has its model, and one that can call its tools."""
    servers = toolbox.servers_for(run.owner_id) if any(role.get("tools") for role in roles) else {}
    for role in played_by_models(roles):
        name, place = run.model_for(role.get("model") or ""), f"cast.{role['name']}"
        if (model := find_model(name)) is None:
            raise BadInput(f"Role {role['name']}: {not_offered(name)}", field=place)
        if role.get("tools") and not model.calls_tools:
            message = f"Role {role['name']} has tools, and {model.id} cannot call tools. Pick another model."
            raise BadInput(message, field=place if role.get("model") else "model")
        for entry in role.get("tools", ()):
            if entry not in child_tools and (problem := toolbox.server_problem(entry, servers)):
                raise BadInput(f"Role {role['name']}: {problem}", field="flow_id")


def check_tool_names(user: User, roles: Roles) -> None:
    """Asks the servers, so call it outside any transaction. A silent one is left for the session to meet."""
    entries = {
        entry: role["name"] for role in played_by_models(roles) for entry in role.get("tools", ()) if "." in entry
    }
    named = {toolbox.server_name(entry) for entry in entries}
    servers = [server for name, server in toolbox.servers_for(user.id).items() if name in named] if named else []
    for offer in toolbox.survey(user.id, servers):
        for entry, name in entries.items():
            is_its_own = toolbox.server_name(entry) == offer.server.name
            if is_its_own and not offer.problem and not toolbox.named_by(entry, offer.tools):
                raise BadInput(f"Role {name}: {toolbox.missing(entry, offer)}", field="flow_id")


def lock_batches(user: User, batch_id: UUID | None, roles: Roles) -> list[Batch]:
    """Every batch that a session reads, held so that none is deleted before the session points at it."""
    if batch_id:
        BATCHES.find(user, batch_id, Verb.VIEW)
    own = {role["batch_id"]: role["name"] for role in played_by_models(roles) if role.get("batch_id")}
    for own_id, name in own.items():
        if not _may_read(user, own_id):
            message = f"Role {name} has documents of its own, which were deleted or are not shared with you."
            raise BadInput(message, field="flow_id")
    return [lock_batch(UUID(pk)) for pk in sorted({*own, *([str(batch_id)] if batch_id else [])})]
