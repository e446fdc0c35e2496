from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loopwright.checkout.sync import projects_of
from loopwright.errors import ApiError, WrongUse
from loopwright.runs import Exported, Generation, Run
from loopwright.tables import Table
from loopwright.terminal import arguments
from loopwright.terminal.command import Command
from loopwright.terminal.results import check_output, files_of


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_run(parser)
    parser.add_argument("--resume", action="store_true", help="let it go on if it is paused, failed or cancelled")
    arguments.add_changing(parser)
    arguments.add_output(parser, "as its command would")
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options = command.options
    run, tree = command.named_run(), None
    check_output(options.output, run.formats if isinstance(run, Exported) else ("md",), _read_by(command, run))
    if isinstance(run, Generation) and run["origin"] != "import":
        own = [project["id"] for project in projects_of(command.client, command.tree())]
        tree = command.tree() if run.project_id in own else None
    if (options.test or options.commit) and not tree:
        raise WrongUse("--test and --commit are for a change that was started in the checkout that you stand in.")
    terms = command.terms  # Before the checkout's settings: their budget is for new runs.
    if tree:
        command.open_workspace(tree, for_a_change=run["origin"] != "ask")
    if options.resume and run.status in ("paused", "failed", "cancelled"):
        run = (run.resume if run.status == "paused" else run.retry)(**terms)
    elif options.resume and run.status in ("running", "waiting"):  # It may be about to pause.
        run = run.resume(**terms)
    elif options.resume and isinstance(run, Table) and run.status == "completed":
        run = run.update(**terms).retry_failed()
    elif terms:
        run = run.update(**terms)
    return command.see_through(run, tree)


def _read_by(command: Command, run: Run) -> Iterator[Path]:
    """The files here that it may have read. The server knows a source by its name alone."""
    if isinstance(run, Generation):
        yield from files_of(command.tree())
    elif batch_id := run.data.get("batch_id"):
        with suppress(ApiError):  # A share of a run does not open its batch.
            sources = command.client.connection.rows(f"/api/batches/{batch_id}/sources")
            yield from (command.options.output.parent / row["filename"] for row in sources if row["filename"])
