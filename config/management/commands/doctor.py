import asyncio
import logging
import textwrap
from argparse import ArgumentParser
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from channels.layers import get_channel_layer
from django.conf import settings
from django.contrib.auth.models import Group
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.db.models.functions import Now

from config.setup import lock_data_folder, pending_migrations, reach_database
from engine import optional
from engine.errors import Refused
from engine.llm import STARTER_NOTICE, ModelSpec, check
from engine.offered_models import offered_models
from engine.tools import mcp
from knowledge.search.embedders import probe as probe_embeddings
from projects.workflow.sandboxed import sandbox
from web.accounts import provider

# A name, whether it works, and what was found or how to fix it.
Finding = tuple[str, bool, str]


class Command(BaseCommand):
    help = "Check the database, workers, models, tool servers and sandbox, and say how to fix what fails."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--models", action="store_true", help="Check the models alone.")

    def handle(self, *args: Any, models: bool, **options: Any) -> None:
        failures = 0
        for name, works, words in map(_model, offered_models()) if models else self.findings():
            self.stdout.write(f"{'ok  ' if works else 'FAIL'} {name}: {words}")
            self.stdout.flush()
            if not works:
                failures += 1
        if failures:
            raise CommandError(f"{failures} check{'s' if failures > 1 else ''} failed.")

    def findings(self) -> Iterator[Finding]:
        if notices := optional.notices():
            yield "Packages", True, f"\n{' ' * 7}".join(notices)
        yield (database := _database())
        yield asyncio.run(_channel_layer())
        if not settings.SCALED:
            yield _embedded_driver()
        elif database[1]:
            yield _workers()
        for model in offered_models():
            yield _model(model)
        yield "Embeddings", *probe_embeddings()
        has_groups = database[1] and not pending_migrations()
        groups = set(Group.objects.values_list("name", flat=True)) if has_groups else None
        logging.getLogger(mcp.__name__).setLevel(logging.ERROR)  # Its warnings would repeat the findings.
        for offer in mcp.survey(settings.MCP_SERVERS.values(), wait=None):
            yield _tool_server(offer, groups)
        yield _sandbox()
        if settings.SIGN_ON:
            yield _sign_on(settings.SIGN_ON["join"])


def _sign_on(join: list[str]) -> Finding:
    try:
        issuer = provider.describe()
    except Refused:
        return "Sign-on", False, "The provider did not describe itself. Check LOOPWRIGHT_OIDC_URL."
    return "Sign-on", True, f"{issuer}. Who may join: {', '.join(join) or 'only those invited'}."


def _database() -> Finding:
    try:
        reach_database()
    except CommandError as error:
        return "Database", False, str(error)
    where = f"{connection.display_name}, {connection.settings_dict['NAME']}"
    if not pending_migrations():
        return "Database", True, f"{where}."
    # An embedded database is only ever migrated by the process that is about to use it.
    return "Database", not settings.SCALED, f"{where}. It is not migrated yet: `loopwright serve` does that."


async def _channel_layer() -> Finding:
    layer = get_channel_layer()
    try:
        async with asyncio.timeout(5):
            channel = await layer.new_channel()
            await asyncio.sleep(0.1)  # The subscription travels on a connection of its own.
            await layer.send(channel, {"type": "check"})
            await layer.receive(channel)
    except Exception as error:
        return "Channel layer", False, f"{str(error) or 'No answer.'} Start Redis, or correct REDIS_URL."
    return "Channel layer", True, "Redis." if settings.SCALED else "in memory."


def _embedded_driver() -> Finding:
    try:
        lock_data_folder().release()
    except CommandError:
        return "Workers", True, "the running server drives runs itself."
    return "Workers", True, "none needed: `loopwright serve` drives runs itself. It is not running now."


def _workers() -> Finding:
    from procrastinate.contrib.django.models import ProcrastinateWorker

    count = ProcrastinateWorker._default_manager.filter(last_heartbeat__gt=Now() - timedelta(seconds=30)).count()
    if not count:
        return "Workers", False, "none is running, so runs stay queued. Start one with `loopwright worker`."
    return "Workers", True, f"{count} running."


def _model(model: ModelSpec) -> Finding:
    name = f"Model {model.id}"
    if problem := asyncio.run(check(model)):
        return name, False, problem
    if model.is_starter:
        return name, True, f"works. {STARTER_NOTICE}"
    if model.price is None:
        return name, True, "works. Its price is unknown, so a cost budget cannot count it until you set ?price=IN/OUT."
    return name, True, "works."


def _tool_server(offer: mcp.Offer, groups: set[str] | None) -> Finding:
    server, name = offer.server, f"Tool server {offer.server.name}"
    if offer.problem:
        log = f" Its log ends:\n{textwrap.indent(offer.detail, ' ' * 7)}" if offer.detail else ""
        return name, False, f"{offer.problem} Check its entry in {settings.MCP_FILE}.{log}"
    left_out = "".join(f" {tool.problem}" for tool in offer.left_out)
    if not offer.tools:
        return name, False, f"it answers, and has no tools.{left_out}"
    names = [tool.name for tool in offer.tools] + [tool.name for tool in offer.left_out]
    if not isinstance(server.read_only, str) and (unknown := [tool for tool in server.read_only if tool not in names]):
        return name, False, f"read_only has {', '.join(unknown)}, but its tools are {', '.join(names)}."
    named = server.groups if isinstance(server.groups, tuple) else ()
    if groups is not None and (unknown := [group for group in named if group not in groups]):
        return name, False, f"there is no group {', '.join(unknown)}. Add it in the admin, or correct groups."
    free = ", ".join(tool.name for tool in offer.tools if tool.read_only) or "none"
    asking = ", ".join(tool.name for tool in offer.tools if not tool.read_only) or "none"
    return name, True, f"works. Read-only: {free}. Only with approval: {asking}.{left_out}"


def _sandbox() -> Finding:
    try:
        box = sandbox()
    except ValueError as error:
        return "Sandbox", False, str(error)
    if box is None:
        return "Sandbox", True, "off. Set LOOPWRIGHT_SANDBOX=bubblewrap to run projects' checks on this server."
    problem = asyncio.run(box.probe())
    return "Sandbox", problem is None, problem or "works."
