"""Taking one version's changes back, and keeping all later ones. `prepare_revert` does the slow part."""

from dataclasses import dataclass
from functools import reduce

from engine.actions import new_run
from engine.errors import Conflict
from engine.models import Status
from projects.actions.children import add_child, as_parent, refusing
from projects.actions.merging import MergeConflict, target_of
from projects.files.limits import check_sizes
from projects.files.merge import merge
from projects.models import KIND, Generation, Origin
from projects.versions import Draft, files_of, make_version, parent_files, store_draft
from projects.versions.branches import followed_by, held_by, parted
from web.models import User


@dataclass(frozen=True)
class Revert:
    version: Generation
    onto: Generation
    draft: Draft


def prepare_revert(*, version: Generation, onto: Generation | None = None) -> Revert:
    """The way from `version` back to its parent, merged into `onto` or else the active version."""
    onto = target_of(as_parent(version), onto)
    if version.source == Origin.IMPORT:
        raise Conflict("Version 1 is where the project starts, so there is nothing to go back to.")
    if version.pk not in held_by(onto):
        raise Conflict(f"Version {onto.version} does not hold the changes of version {version.version}.")
    files, moves_back = files_of(onto), {new: old for old, new in version.renames.items()}
    moves_since: dict[str, str] = reduce(followed_by, (later.renames for later in parted(onto, version)[1]), {})
    changes, renames, conflicts = merge(files_of(version), files, parent_files(version), moves_back, moves_since)
    if conflicts:
        way_out = "Nothing was taken back. Take back the later change first, or ask for this one to be undone."
        raise MergeConflict(f"Version {version.version} and a later one", list(conflicts), way_out)
    if not changes:
        raise Conflict(f"Version {onto.version} is already without the changes of version {version.version}.")
    with refusing("onto"):
        check_sizes({path: entry.size for path, entry in files.changed(changes).entries.items()})
    return Revert(version, onto, Draft.of(files, changes, renames))


def revert_version(*, user: User, prepared: Revert, from_checkout: bool = False, git_branch: str = "") -> Generation:
    """A child of `onto`, and a version at once: no model is called and no test is run."""
    version = prepared.version
    title = _title_of_undoing(version)
    fields = {"prompt": title, "from_checkout": from_checkout, "git_branch": git_branch}
    with new_run(user=user, owner=version.run.owner, kind=KIND, title=title, status=Status.COMPLETED) as run:
        generation = add_child(user, run, prepared.onto, {}, source=Origin.REVERT, reverts=version, **fields)
        store_draft(generation, prepared.draft)
        make_version(run, generation)
    return generation


def _title_of_undoing(version: Generation) -> str:
    """By what was asked for: the terminal's `log` has numbers of its own."""
    is_redo = False
    while version.reverts:
        version, is_redo = version.reverts, not is_redo
    return f"{'Redo' if is_redo else 'Undo'}: {version.run.title}"
