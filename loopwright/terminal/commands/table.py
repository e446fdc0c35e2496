import re
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from loopwright.errors import WrongUse
from loopwright.tables import Table
from loopwright.terminal import arguments
from loopwright.terminal.command import Command

PILOT_ROWS = 3
TYPES = ("text", "number", "boolean", "date")
_COLUMN = re.compile(r"(?P<name>(?:[^:()]|\([^()]*\))+?)\s*(?:\((?P<detail>[^()]*)\)\s*)?:\s*(?P<rest>\S.*)", re.DOTALL)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_sources(parser)
    add("--rows", type=Path, metavar="FILE", help="a CSV or XLSX file of rows, in place of sources")
    about = "a question; for a type, write NAME (number), (boolean), (date) or (this|that); repeatable"
    add("--column", action="append", dest="columns", type=_asked, metavar='"NAME: QUESTION"', help=about)
    about = "a flow to play on each row; for a model of its own, write NAME (MODEL); repeatable"
    add("--play", action="append", dest="columns", type=_played, metavar='"NAME: FLOW: TOPIC"', help=about)
    add("--pilot", type=_rows, metavar="N", help=f"fill so many rows first, or 0 for all (default: {PILOT_ROWS})")
    arguments.add_output(parser, ".csv, .xlsx, .json or .md")
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options = command.options
    if not options.columns:
        raise WrongUse('Give at least one --column "NAME: QUESTION".')
    if bool(options.documents) == bool(options.rows):
        raise WrongUse("Give either the sources, each of which is a row, or a file of --rows.")
    command.check_sources(Table.formats, *filter(None, [options.rows]))
    pilot = (0 if options.yes else PILOT_ROWS) if options.pilot is None else options.pilot
    table = command.client.table(options.columns, options.documents, rows=options.rows, pilot=pilot, **command.terms)
    return command.see_through(table)


def _parts(value: str, form: str) -> tuple[str, str, str]:
    if not (found := _COLUMN.fullmatch(arguments.text(value).strip())):
        raise ArgumentTypeError(f'write it as "{form}", not {value!r}')
    return found["name"], (found["detail"] or "").strip(), found["rest"]


def _asked(value: str) -> dict[str, Any]:
    name, detail, ask = _parts(value, "NAME: QUESTION")
    if "|" in detail:
        return {"name": name, "ask": ask, "type": "choice", "choices": [each.strip() for each in detail.split("|")]}
    if detail.lower() in TYPES:
        return {"name": name, "ask": ask, "type": detail.lower()}
    return {"name": f"{name} ({detail})" if detail else name, "ask": ask}  # As in "Fee (EUR)".


def _played(value: str) -> dict[str, Any]:
    name, model, rest = _parts(value, form := "NAME: FLOW: TOPIC")
    flow, _, topic = rest.partition(":")
    if not topic.strip():
        raise ArgumentTypeError(f'write it as "{form}", not {value!r}')
    return {"name": name, "flow": flow.strip(), "topic": topic.strip(), "model": model}


def _rows(value: str) -> int:
    return 0 if value == "0" else arguments.count(value)
