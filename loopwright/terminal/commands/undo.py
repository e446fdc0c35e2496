from argparse import ArgumentParser

from loopwright.checkout.apply import apply
from loopwright.checkout.changes import Conflict, changes_of
from loopwright.checkout.sync import catch_up
from loopwright.errors import ApiError, WrongUse
from loopwright.terminal import arguments
from loopwright.terminal.command import DONE, Command
from loopwright.terminal.delivery import list_written
from loopwright.terminal.screen import some_of
from loopwright.terminal.turns import Branch, Change, changes_on, numbered


def add_arguments(parser: ArgumentParser) -> None:
    words = "as `log` lists it (default: the last change that is not undone)"
    parser.add_argument("number", nargs="?", type=arguments.count, metavar="N", help=words)


def carry_out(command: Command) -> int:
    screen, tree = command.screen, command.tree()
    change = _chosen(changes_on(command.client, tree), command.options.number)
    listings, synced = command.listings(tree), command.sync(tree)
    here = catch_up(listings, synced.version) if synced.lacking else synced.version
    try:
        undo = change.version.revert(onto=here, from_checkout=True, git_branch=Branch(tree).name)
    except ApiError as error:
        if error.status != 409:
            raise
        if error.code != "merge_conflict":  # It was never applied, or has been taken back by hand.
            raise Conflict(
                f'Your files are without "{change.title[:80]}" already. For another change, give its number in `log`.'
            ) from None
        raise Conflict(
            f'Nothing was taken back: the lines that "{change.title[:80]}" changed in {some_of(error.fields["paths"])} '
            "have changed again since. Undo the later change first, or ask for this one to be undone."
        ) from None
    list_written(screen, apply(tree, changes_of(listings, undo)))
    screen.result(f"Took back: {change.title[:80]}")
    screen.data(undo.data)
    return DONE


def _chosen(changes: list[Change], number: int | None) -> Change:
    """Each plain `undo` goes one change further back."""
    if number or not changes:
        if (change := numbered(changes, number or 1)).is_undone:
            raise WrongUse(f"Change {number} is undone already. To have it again, undo the line that took it back.")
        return change
    for change in changes:
        if not change.is_undone and change.version["origin"] != "revert":
            return change
    raise WrongUse("Every change on this branch is undone already.")
