"""The manual's tables say what the code does."""

import ast
import os
import re
import subprocess
import sys
from importlib import import_module

import pytest
import yaml
from django.conf import settings

from engine import slow
from engine.events import EVENT_TYPES
from engine.llm.registry import ProviderRecord
from engine.postgresql import base as postgresql
from engine.runtime import intake, leases, outcomes, pace, threads
from flows import definition
from flows.definition import validation, yaml_files
from knowledge import limits as knowledge
from knowledge.claims.checks import CLAIMS_PER_CHECK
from loopwright import markdown
from loopwright.terminal import screen
from planning import models as plans
from planning import serializers as planning
from projects import serializers as prompts
from projects.actions import reviews
from projects.context import search as grepping
from projects.files import limits as projects
from projects.models import DEFAULT_CHECK_SECONDS, MAX_CHECK_SECONDS, MAX_COMMAND
from projects.workflow import checks, commands, design, dialogue, history, lean, prompting, sandboxed, shell, tools
from research import limits as research
from tables import limits as tables
from tests.support.deployment import ROOT
from tests.support.routes import routes
from web import formatting, mcp_endpoint, middleware
from web.api import base, idempotency, pagination, parsers, serializers
from web.api.accounts.webhooks import WebhookSerializer
from web.api.event_schemas import LIVE_EVENTS, fields_of
from web.live.webhooks import actions as webhooks
from web.live.webhooks import bodies, pacing, sender
from web.models import Invitation, TokenName, Webhook
from web.schedules import actions as schedules
from web.schedules import firing

pytestmark = pytest.mark.once

LIMITS, SHORT_FIELDS = (ROOT / "docs" / "limits.md").read_text("utf-8").split("## Short fields")
UNITS = {"KB": 2**10, "MB": 2**20, "minutes": 60, "days": 24 * 3600}


def rows(text):
    """The cells of each table row, without headings."""
    lines = re.findall(r"^\|(?!---)(.*)\|\n(?!\|---)", text, re.MULTILINE)
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def figures(text):
    found = re.findall(r"(\d[\d,]*) ?(\w*)", re.sub(r"\ba [45]\d\d\b", "", text))
    return [int(number.replace(",", "")) * UNITS.get(unit, 1) for number, unit in found]


def of_the_server(*names):
    """Read in another process, since importing the server installs Twisted's reactor."""
    code = f"import django; django.setup(); from config.server import *; print({', '.join(names)})"
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    return map(int, subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=env).split())


def test_limits():
    head, anonymous, frame, buffered, stalled, unsent = of_the_server(
        "MAX_HEAD_BYTES",
        "MAX_ANONYMOUS_BYTES",
        "MAX_FRAME_BYTES",
        "MAX_BUFFERED_BYTES",
        "STALLED_SECONDS",
        "MAX_UNSENT_BYTES",
    )
    expected = {
        "An address": [head],
        "Any body": [settings.MAX_REQUEST_BYTES],
        "A body without": [anonymous],
        "A JSON body": sorted({getattr(getattr(route.view, "cls", None), "max_body", 0) for route in routes()} - {0}),
        "JSON or YAML": [parsers.MAX_VALUES, parsers.MAX_DEPTH],
        "A page": [pagination.MAX_LIMIT],
        "A search of a list": [pagination.SEARCH_CHARACTERS, middleware.ADMIN_SEARCH_CHARACTERS],
        "`wait`": [base.MAX_WAIT],
        "An `Idempotency-Key`": [idempotency.MAX_KEY, idempotency.KEPT_FOR.total_seconds()],
        "Failed sign-ins": [settings.AXES_FAILURE_LIMIT, settings.AXES_COOLOFF_TIME.total_seconds()],
        "A message": [frame],
        "A request to": [buffered, mcp_endpoint.MOST_SECONDS],
        "A client": [stalled, unsent],
        "Slow requests": [slow.turns.TURNS_OF_A_USER, slow.turns.TURNS_IN_ALL, slow.TURN_WAIT_SECONDS],
        "A query": [postgresql.QUERY_SECONDS, postgresql.LOCK_SECONDS],
        "Webhooks": [webhooks.MAX_WEBHOOKS, WebhookSerializer().fields["events"].max_length, Webhook.LONGEST_URL],
        "A webhook": [
            pacing.MAX_TRIES,
            sender.ANSWER_SECONDS,
            bodies.LONGEST_FIELD,
            bodies.LONGEST_RESULT,
            sender.KEPT_FOR.total_seconds(),
        ],
        "Schedules": [schedules.MAX_SCHEDULES, firing.KEPT_FIRINGS],
        "Scheduled refreshes": [slow.turns.TURNS_OF_A_USER, slow.turns.TURNS_IN_ALL],
        "A token's name": [TokenName.LONGEST, Invitation.LASTS.total_seconds()],
        "Table cells": [markdown.SPARE_CELLS],
        "Addresses that": [],
        "Formatting a long": [formatting.SECONDS, formatting.MEMORY_BYTES],
        "Making a Word": [formatting.FILE_SECONDS],
        "Such processes": [formatting.TEXTS_AT_ONCE, formatting.FILES_AT_ONCE],
        "Formatting in the terminal": [screen.HEAVIEST_FORMATTED],
        "Runs that": [settings.CONCURRENCY, intake.OWNERS_SHARE],
        "Steps of one run": [pace.PARALLEL_STEPS],
        "Prompts being prepared": [threads.PREPARING_FOR_A_USER, slow.turns.TURNS_IN_ALL],
        "Searches, checks": [slow.turns.TURNS_OF_A_USER, slow.turns.TURNS_IN_ALL],
        "Tries": [outcomes.MAX_TRIES, outcomes.MAX_TRIES_WHEN_TOLD_TO_WAIT],
        "Repairs": [outcomes.MAX_REPAIRS],
        "Crashes": [leases.MAX_CRASHES],
        "`feedback`": [serializers.MAX_FEEDBACK],
        "A `topic`": [serializers.MAX_TEXT],
        "A flow": [definition.MAX_ROLES, definition.MAX_STEPS],
        "A flow as YAML": [yaml_files.MAX_BYTES],
        "Steps played": [validation.MAX_PLAYED_STEPS],
        "A role's `prompt`": [definition.MAX_PROMPT],
        "A role's `tools`": [definition.MAX_TOOLS, definition.MAX_TOOL_CALLS],
        "Output schemas": [validation.MAX_SCHEMAS, validation.MAX_SCHEMA],
        "`max_iterations`": [
            plans.MAX_ITERATIONS,
            planning.NewPlanSerializer().fields["checkpoint_interval"].max_value,
        ],
        "A plan's `goal`": [planning.MAX_GOAL],
        "A note": [planning.MAX_NOTE],
        "`selected_notes`": [planning.MAX_SELECTED],
        "A project": [projects.MAX_FILES, projects.MAX_PROJECT_BYTES],
        "A file": [projects.MAX_FILE_BYTES],
        "A zip": [projects.MAX_ARCHIVE_ENTRIES],
        "`.gitignore`": [projects.MAX_IGNORE_RULES, projects.MAX_IGNORE_SECONDS],
        "A path": [projects.MAX_PATH_BYTES, projects.MAX_NAME_BYTES],
        "A file that a model": [projects.MAX_SOURCE_BYTES],
        "Text that is reviewed": [projects.MAX_STUDIED_BYTES],
        "A `prompt`": [prompts.MAX_PROMPT],
        "Each of `tech_stack`": [prompts.MAX_BRIEF],
        "A review": [reviews.MOST_PARTS, reviews.MOST_TOKENS_OF_A_PART],
        "`include_paths`": [projects.MAX_INCLUDED],
        "Files in a new": [design.MAX_DESIGNED_FILES],
        "Lookups": [prompting.MAX_LOOKUP_ROUNDS, prompting.MAX_LOOKUPS_AT_ONCE, dialogue.MAX_COMMANDS_AT_ONCE],
        "Rounds of repair": [checks.MAX_REPAIR_ROUNDS, checks.MAX_ROUNDS_WITH_TOOLS],
        "A test `command`": [MAX_COMMAND, DEFAULT_CHECK_SECONDS, MAX_CHECK_SECONDS],
        "A test's output": [commands.MAX_OUTPUT, checks.MOST_OUTPUT_TOKENS, shell.MOST_RESULT_TOKENS],
        "A model's `grep`": [grepping.SEARCH_SECONDS, tools.MOST_GREP_TOKENS],
        "Commands in the sandbox": [sandboxed.RUNS_OF_A_USER, sandboxed.RUNS_IN_ALL],
        "Earlier turns": [history.MOST_TURNS, lean.MOST_HISTORY_TOKENS, prompting.MOST_HISTORY_TOKENS],
        "A source": [knowledge.SOURCE_BYTES, knowledge.UNPACKED_BYTES],
        "A source's `title`": [knowledge.TITLE_CHARACTERS, knowledge.URL_CHARACTERS],
        "Reading a PDF": [knowledge.PARSE_SECONDS, knowledge.PARSE_MEMORY_BYTES],
        "Reading a scan": [knowledge.OCR_SECONDS, knowledge.OCR_MEMORY_BYTES],
        "Fetching": [knowledge.FETCH_SECONDS, knowledge.FETCH_REDIRECTS],
        "A batch": [knowledge.BATCH_SOURCES, knowledge.BATCH_CHARACTERS],
        "A search": [knowledge.QUERY_CHARACTERS],
        "Running a query": [knowledge.SQL_SECONDS, knowledge.SQL_MEMORY_BYTES, knowledge.SQL_ROWS],
        "A research `plan`": [research.PLAN_STEPS, research.STEP_ID],
        "A step that is for each": [research.COLUMNS, research.CHOICES, research.SHOWN_ROWS],
        "Replaced versions": [knowledge.SPARE_VERSIONS],
        "A `question`": [research.QUESTION_CHARACTERS],
        "A step's `goal`": [research.GOAL_CHARACTERS],
        "`findings`": [research.WRITTEN_CHARACTERS],
        "Passages in a step's": [research.READING_TOKENS, research.READING_TOKENS_BESIDE_A_TABLE],
        "Look-ups of a step": [knowledge.LOOK_UPS],
        "Claims in one": [CLAIMS_PER_CHECK],
        "Follow-up questions in one research": [research.QUESTIONS],
        "A table's `rows`": [tables.ROWS],
        "A table's `columns`": [tables.COLUMNS, tables.INPUTS],
        "A column's `name`": [tables.NAME_CHARACTERS],
        "A column's `ask`": [tables.ASK_CHARACTERS],
        "A column's `choices`": [tables.CHOICES, tables.NAME_CHARACTERS],
        "A value that": [tables.VALUE_CHARACTERS],
        "A file of rows": [tables.FILE_BYTES],
        "Quotes of a cell": [tables.QUOTES],
        "Repairs of a cell": [tables.REPAIRS],
        "Calls of a table": [ProviderRecord.at_once],
        "Sessions of a table": [tables.SESSIONS_AT_ONCE],
        "Failed rows": [tables.FAILURES_IN_A_ROW],
    }
    for (what, limit), (start, values) in zip(rows(LIMITS), expected.items(), strict=True):
        assert what.startswith(start) and figures(limit) == values, what


def bounds(shape, components, field=None):
    """Each upper bound in a part of the schema, with the name of its field."""
    for key, inner in enumerate(shape) if isinstance(shape, list) else shape.items():
        if key == "$ref":
            yield from bounds(components[inner.rpartition("/")[2]], components, field)
        elif key == "properties":
            for name, part in inner.items():
                yield from bounds(part, components, field if field == "models" else name)
        elif key in ("maxLength", "maxItems", "maximum"):
            yield field, inner
        elif isinstance(inner, dict | list):
            yield from bounds(inner, components, field)


def test_every_bound_on_a_field_of_a_request_is_listed():
    def listed(text):
        return {(name, n) for row in rows(text) for name in re.findall(r"`(\w+)`", str(row)) for n in figures(row[1])}

    schema = yaml.load(
        (ROOT / "docs" / "openapi.yaml").read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    )
    bodies = [operation.get("requestBody", {}) for item in schema["paths"].values() for operation in item.values()]
    # The largest only keep a number within its column.
    held = {(field, most) for field, most in bounds(bodies, schema["components"]["schemas"]) if 0 < most < 10**9}
    assert held - listed(LIMITS) - listed(SHORT_FIELDS) == set()
    assert listed(SHORT_FIELDS) - held == set()


def test_every_event_is_listed_with_its_fields():
    tables = (ROOT / "docs" / "api.md").read_text("utf-8").partition("### Of every run")[2]
    listed = {
        name: set(re.findall(r"`(\w+)`", fields))
        for names, fields, _ in rows(tables)
        for name in re.findall(r"`(\w+)`", names)
    }
    events = {name: fields_of(event) for name, event in EVENT_TYPES.items()} | LIVE_EVENTS
    assert listed == {name: set(fields) for name, fields in events.items()}


def test_the_names_that_last_exist_and_are_all_that_the_manual_and_the_toy_app_use():
    section = (ROOT / "docs" / "architecture.md").read_text("utf-8").partition("## Names that last")[2]
    listed = {
        (module.strip("`"), name)
        for module, names in rows(section.partition("\n## ")[0])
        for name in re.findall(r"`(\w+)`", names)
    }
    assert [(module, name) for module, name in listed if not hasattr(import_module(module), name)] == []

    manual = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    sources = [path.read_text() for path in ROOT.glob("tests/toy/*.py")]
    sources += re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    imports = [node for source in sources for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    used = {(node.module, alias.name) for node in imports for alias in node.names}
    used |= set(re.findall(r"`(\w+(?:\.\w+)+)\.(\w+)[`(]", manual))
    ours = {(module, name) for module, name in used if module.partition(".")[0] in ("engine", "web", "knowledge")}
    assert {pair for pair in ours - listed if ".".join(pair) not in dict(listed)} == set()


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, (page.name, path, anchor)
