"""Bringing one version's changes to another. `prepare_merge` does the slow part, outside any transaction."""

from dataclasses import dataclass

from engine.actions import new_run
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.models import Status
from projects.actions.children import add_child, as_parent, refusing
from projects.actions.requests import iterate_project
from projects.files.limits import check_sizes
from projects.files.merge import merge
from projects.models import KIND, Generation, Origin
from projects.versions import Draft, files_of, load_files, make_version, store_draft
from projects.versions.branches import followed_by, parted
from web.models import User

MOST_NAMED = 20


class MergeConflict(Conflict):
    code = "merge_conflict"

    def __init__(self, version: Generation, onto: Generation, paths: list[str]) -> None:
        more = f" and {len(paths) - MOST_NAMED:,} more" if len(paths) > MOST_NAMED else ""
        super().__init__(
            f"Versions {version.version} and {onto.version} change the same lines of {', '.join(paths[:MOST_NAMED])}"
            f"{more}. Nothing was merged. With redo, the model makes the change again on version {onto.version}."
        )
        self.fields = {"paths": paths}


@dataclass(frozen=True)
class Merge:
    version: Generation
    onto: Generation
    brought: list[Generation]
    draft: Draft | None  # None: the lines conflict, and a model is to make the change again.


def prepare_merge(*, version: Generation, onto: Generation | None = None, redo: bool = False) -> Merge:
    """What has changed up to `version` since the two parted, on top of `onto` or else the active version."""
    as_parent(version)
    onto = onto or version.project.active_generation
    if onto is None or onto.project_id != version.project_id or onto.version is None:
        raise BadInput("That generation is not a version of this project.", field="onto")
    held = Conflict(f"Version {onto.version} already holds the changes of version {version.version}.")
    base, brought = parted(version, onto)
    if not brought:
        raise held
    files = files_of(onto)
    merged = merge(load_files(onto.project_id, base), files, files_of(version), _renames(brought))
    if merged.conflicts and redo:
        return Merge(version, onto, brought, None)
    if merged.conflicts:
        raise MergeConflict(version, onto, list(merged.conflicts))
    draft = Draft.of(files, merged.changes, merged.renames)
    if not draft.written:
        raise held
    with refusing("onto"):
        check_sizes({path: entry.size for path, entry in draft.files.entries.items()})
    return Merge(version, onto, brought, draft)


def _renames(versions: list[Generation]) -> dict[str, str]:
    moves: dict[str, str] = {}
    for version in versions:
        moves = followed_by(moves, version.renames)
    return moves


def merge_version(
    *, user: User, prepared: Merge, review: bool = False, model: str | None = None, budget: Budget | None = None
) -> Generation:
    """A child of `onto`: a version at once, or a change that a model has yet to make."""
    version, onto = prepared.version, prepared.onto
    requests = dict.fromkeys(change.prompt or change.run.title for change in prepared.brought)
    prompt = "\n\nThen: ".join(requests)
    if prepared.draft is None:
        return iterate_project(
            user=user,
            parent=onto,
            modification_prompt=prompt,
            review=review or any(change.review for change in prepared.brought),
            may_remove=[path for change in prepared.brought for path in change.may_remove],
            redoing=version,
            model=model,
            budget=budget,
        )
    title = f"Merge version {version.version}: {version.run.title}"
    with new_run(user=user, owner=version.run.owner, kind=KIND, title=title, status=Status.COMPLETED) as run:
        generation = add_child(user, run, onto, {}, source=Origin.MERGE, prompt=prompt, merged_from=version)
        store_draft(generation, prepared.draft)
        make_version(run, generation)
    return generation
