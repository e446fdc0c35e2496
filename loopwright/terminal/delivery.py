"""Hands over a completed change: tests it again if the checkout has moved on, applies it, and commits it."""

from argparse import Namespace
from typing import Any

from loopwright.checkout.apply import apply, planned
from loopwright.checkout.changes import ChangedFile, Conflict, changes_of, fetch, save_patch
from loopwright.checkout.commit import commit
from loopwright.checkout.git import GitFailed, branch_of, git
from loopwright.checkout.journal import Write
from loopwright.checkout.listings import Listings
from loopwright.checkout.sync import catch_up, project_of, survey
from loopwright.checkout.tree import File, Tree
from loopwright.entries import FileEntry
from loopwright.errors import ApiError
from loopwright.runs import Generation
from loopwright.terminal.gates import MAX_OUTPUT_LINES
from loopwright.terminal.piped import HEADING
from loopwright.terminal.runner import Here
from loopwright.terminal.screen import Screen, visible

MAX_SUBJECT = 72


def retest(listings: Listings, version: Generation, test: str | None) -> Generation | None:
    """A run that tests the change on the checkout's files, if it passed its tests on others.

    Raises Conflict if the change does not fit them.
    """
    if not (version.parent_id and version["checks"] and version["checks"]["status"] == "passed"):
        return None
    client, tree, parent = listings.client, listings.tree, listings.client.generation(version.parent_id)
    if not planned(tree, changes_of(listings, version)) or (now := catch_up(listings, parent)).id == parent.id:
        return None
    own = (project_of(client, tree) or {}).get("checks")
    checks = {"command": test or version["checks"]["command"], "runner": "client"}
    try:
        return version.merge(onto=now, checks=own if own and own["runner"] == "sandbox" and not test else checks)
    except ApiError as error:
        if error.code != "merge_conflict":
            raise
        raise Conflict(f"the same lines of {', '.join(error.fields['paths'])} have changed here") from None


def deliver_change(screen: Screen, here: Here, version: Generation, options: Namespace) -> tuple[bool, dict[str, Any]]:
    """Whether all went well, and what to add to the JSON. Raises Conflict if nothing was applied."""
    tree, changes = here.tree, changes_of(here.listings, version)
    list_written(screen, written := apply(tree, changes))
    here.listings.keep(version)
    if options.commit and not written and not _still_passes(screen, here, version, options):
        fine, made = False, None
    else:
        fine, made = _commit(screen, tree, changes, version) if options.commit else (True, None)
    return fine, {"applied": True, "conflict": None, "patch": None, "commit": made}


def list_written(screen: Screen, written: list[Write]) -> None:
    for write in written:
        verb = "Removed" if write.file is None else "Changed" if write.found else "Added"
        screen.result(f"{verb} {write.path}{', merged with your own edits' if write.merged else ''}")
    if not written:
        screen.result("The files have this change already.")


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


def _still_passes(screen: Screen, here: Here, version: Generation, options: Namespace) -> bool:
    """For a change that an earlier command applied: the checkout may have moved on, and there is nothing to merge."""
    if not (version["checks"] and version["checks"]["status"] == "passed"):
        return True
    tested = here.listings.of(version)
    found = survey(here.listings, tested)
    if not (found.differing or found.gone):
        return True
    if not options.test:
        screen.say("It is not committed: your files are not those that the tests ran on. Add --test COMMAND.", "red")
        return False
    screen.warn("Your files are not those that the tests ran on, so the change is tested again.")
    files = {path: tested[path] for path in tested.keys() - found.gone}
    files |= {path: file.entry for path, file in found.differing.items()}

    def read(path: str, entry: FileEntry) -> File:
        return found.differing.get(path) or fetch(here.tree, version, path, entry)

    with screen.busy("Running the tests"):
        tried = here.runner.test(files, read)
    if tried.outcome.exit_code != 0:
        screen.say("\n".join(tried.outcome.output.rstrip().split("\n")[-MAX_OUTPUT_LINES:]))
        screen.say("It is not committed: the tests fail now.", "red")
    return tried.outcome.exit_code == 0


def _commit(screen: Screen, tree: Tree, changes: list[ChangedFile], version: Generation) -> tuple[bool, str | None]:
    request = visible(version["prompt"].partition(HEADING)[0]).strip()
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
