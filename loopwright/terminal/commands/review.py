from argparse import ArgumentParser
from base64 import b64encode
from typing import Any

from loopwright.checkout.base import base_of
from loopwright.checkout.sync import catch_up
from loopwright.terminal import arguments
from loopwright.terminal.command import DONE, Command
from loopwright.terminal.results import check_output, files_of
from loopwright.terminal.screen import some_of
from loopwright.terminal.turns import Branch


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("base", nargs="?", metavar="BASE", help="a branch or a commit (default: the main branch)")
    parser.add_argument("--focus", type=arguments.text, metavar="TEXT", help="what to look for")
    arguments.add_output(parser, ".md")
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options, screen, tree = command.options, command.screen, command.tree()
    check_output(options.output, ("md",), files_of(tree))
    base = base_of(tree, options.base)
    if base.held_back:
        screen.warn(f"Not reviewed, as they were secret, filtered or too large: {some_of(base.held_back)}.")
    if not base.files:
        screen.result(f"There is nothing to review since {base.name}.")
        screen.data({"findings": []})
        return DONE
    synced = command.sync(tree)
    # The findings' lines are to be those of the files here, so changes that were made elsewhere are left out.
    version = catch_up(command.listings(tree), synced.version) if synced.lacking else synced.version
    sent = {path: data for path, data in base.files.items() if path not in synced.held_back}
    files = {path: None if data is None else b64encode(data).decode() for path, data in sent.items()}
    branch = Branch(tree)
    title = f"Review the changes of {branch.name} since {base.name}"
    fields: dict[str, Any] = {"title": title, "conversation": branch.conversation} | command.terms
    return command.see_through(version.review(base=files, focus=options.focus, **fields))
