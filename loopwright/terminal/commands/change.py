from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from loopwright.checkout.sync import name_of, projects_of, refuse_if_no_project
from loopwright.checkout.tree import Tree
from loopwright.errors import WrongUse
from loopwright.terminal import arguments
from loopwright.terminal.command import Command
from loopwright.terminal.commands.setup import need_a_strong_model
from loopwright.terminal.piped import with_piped
from loopwright.terminal.turns import Branch


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", type=arguments.text, metavar="REQUEST", help="piped input is added to it")
    arguments.add_piped(parser)
    arguments.add_changing(parser)
    parser.add_argument(
        "--may-remove", action="append", metavar="PATH", help="a file or folder that may go unasked; repeatable"
    )
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options, tree = command.options, command.tree()
    refuse_if_no_project(tree)
    may_remove = [_from_root(tree, path) for path in options.may_remove or ()]
    request, branch = with_piped(command.screen, options.text, is_expected=options.piped), Branch(tree)
    workspace = command.open_workspace(tree).offer()
    need_a_strong_model(command)
    checks = command.checks
    fields: dict[str, Any] = {"workspace": workspace, "conversation": branch.conversation, **command.terms}
    if tree.is_empty():
        command.screen.note(f"{tree.root} is empty, so this starts a new project.")
        fields |= {"name": name_of(tree), "checkout": tree.key, "checks": checks}
        if earlier := next(projects_of(command.client, tree), None):
            fields["project_id"] = earlier["id"]
        run = command.client.generate(request, review=True, **fields)
    else:
        synced = command.sync(tree)
        if not checks and synced.checks and synced.checks["runner"] == "sandbox":
            checks = synced.checks
        fields |= {"may_remove": may_remove, "checks": checks, "git_branch": branch.name, "from_checkout": True}
        run = synced.version.change(request, review=True, **fields)
    branch.unfinished = run.id
    return command.see_through(run, tree)


def _from_root(tree: Tree, path: str) -> str:
    if not (place := Path(path).resolve()).is_relative_to(tree.root) or place == tree.root:
        raise WrongUse(f"--may-remove takes a file or a folder inside {tree.root}, not {path}.")
    return place.relative_to(tree.root).as_posix()
