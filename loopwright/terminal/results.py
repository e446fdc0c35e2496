"""Hands over what a completed run made: a change to the checkout, or a document."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from loopwright.checkout.apply import apply
from loopwright.checkout.changes import Change, Conflict, changes_of, save_patch
from loopwright.checkout.commit import commit
from loopwright.checkout.git import GitFailed, branch_of, git
from loopwright.checkout.tree import Tree
from loopwright.errors import WrongUse
from loopwright.runs import Generation, Written
from loopwright.terminal.screen import Screen, visible

MAX_SUBJECT = 72


def check_output(path: Path | None, formats: tuple[str, ...], sources: Iterable[Path] = ()) -> None:
    """Before the work is done, not after."""
    if path is None:
        return
    if _format_of(path) not in formats:
        raise WrongUse(f"Cannot save this as {path.name}. Use {' or '.join(f'.{name}' for name in formats)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise WrongUse(f"{path} is a folder." if path.is_dir() else f"There is no folder {path.parent}.")
    if path.exists() and any(source.exists() and source.samefile(path) for source in sources):
        raise WrongUse(f"{path} is one of the sources, and would be overwritten.")


def deliver_document(screen: Screen, run: Written | Generation, path: Path | None) -> dict[str, Any]:
    format = _format_of(path) if path else "md"
    data = f"{run.answer}\n".encode() if isinstance(run, Generation) else run.export(format)
    if path:
        path.write_bytes(data)
        screen.result(f"Saved {path}.")
        return {"output": str(path)}
    if not screen.as_json:
        screen.markdown(data.decode(), result=True)
    return {}


def _format_of(path: Path) -> str:
    return {"": "md", "txt": "md", "markdown": "md", "htm": "html"}.get(suffix := path.suffix[1:].lower(), suffix)


def deliver_change(
    screen: Screen, tree: Tree, parent: Generation, version: Generation, options: Namespace
) -> tuple[bool, dict[str, Any]]:
    """Whether all went well, and what to add to the JSON."""
    changes = changes_of(tree, parent, version)
    try:
        written = apply(tree, changes)
    except Conflict as conflict:
        return False, not_applied(screen, tree, version, str(conflict))
    for write in written:
        verb = "Removed" if write.file is None else "Changed" if write.found else "Added"
        screen.result(f"{verb} {write.path}{', merged with your own edits' if write.merged else ''}")
    if not written:
        screen.result("The files have this change already.")
    fine, made = _commit(screen, tree, changes, version) if options.commit else (True, None)
    return fine, {"applied": True, "conflict": None, "patch": None, "commit": made}


def not_applied(screen: Screen, tree: Tree, version: Generation, why: str) -> dict[str, Any]:
    patch = save_patch(tree, version)
    screen.say(f"Nothing was applied: {why}.", "red")
    screen.result(f"The change is saved as {patch}. `git apply --reject` takes the parts that still fit.")
    return {"applied": False, "conflict": why, "patch": str(patch), "commit": None}


def left_branch(tree: Tree, version: Generation) -> str | None:
    """Words for it, if the checkout is not on the branch that the change was asked for on."""
    if not (tree.is_git and (then := version["git_branch"])) or (now := branch_of(tree.root)) == then:
        return None
    return f"the change was made for {then}, and the checkout is now on {now}"


def _commit(screen: Screen, tree: Tree, changes: list[Change], version: Generation) -> tuple[bool, str | None]:
    request = visible(version["prompt"]).strip()
    first = request.partition("\n")[0]
    subject = first if len(first) <= MAX_SUBJECT else f"{first[: MAX_SUBJECT - 1].rsplit(' ', 1)[0]}…"
    try:
        if why := left_branch(tree, version):
            raise GitFailed(why)
        made, left_out = commit(tree, changes, f"{subject}\n" if subject == request else f"{subject}\n\n{request}\n")
    except (Conflict, GitFailed) as error:
        screen.say(f"The change is applied, but not committed: {str(error).rstrip('.')}.", "red")
        if isinstance(error, GitFailed):
            screen.say(f"When that is put right: loopwright watch {version.id} --commit")
        return False, None
    for path, reason in left_out.items():
        screen.warn(f"{path} is not committed: it is {reason}.")
    if not made:
        screen.result("There is nothing to commit." if left_out else "It is committed already.")
        return len(left_out) < len(changes) or not left_out, None
    screen.result(f"Committed {made[:10]} {subject}")
    if version["checks"] and (left_out or git(tree.root, "status", "--porcelain", "--untracked-files=no")):
        screen.warn("The tests ran on your files, which hold changes that this commit lacks.")
    return True, made
