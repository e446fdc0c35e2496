from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from loopwright.checkout.git import branch_of
from loopwright.checkout.tree import Tree
from loopwright.errors import WrongUse
from loopwright.terminal import arguments
from loopwright.terminal.command import Command


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", type=arguments.text, metavar="REQUEST")
    arguments.add_workspace(parser)
    parser.add_argument(
        "--may-remove", action="append", metavar="PATH", help="a file or folder that may go unasked; repeatable"
    )
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options, tree = command.options, command.tree()
    may_remove = [_from_root(tree, path) for path in options.may_remove or ()]
    branch = branch_of(tree.root) if tree.is_git else ""
    command.prepare_tests(tree)
    synced = command.sync(tree)
    if options.test:
        checks: Any = {"command": options.test, "runner": "client"}
    else:
        checks = synced.checks if synced.checks and synced.checks["runner"] == "sandbox" else None
    fields = {"may_remove": may_remove, "checks": checks, "git_branch": branch, "from_checkout": True}
    return command.see_through(synced.version.change(options.text, review=True, **fields, **command.terms), tree)


def _from_root(tree: Tree, path: str) -> str:
    if not (place := Path(path).resolve()).is_relative_to(tree.root) or place == tree.root:
        raise WrongUse(f"--may-remove takes a file or a folder inside {tree.root}, not {path}.")
    return place.relative_to(tree.root).as_posix()
