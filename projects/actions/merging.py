"""Bringing one version's changes to another. `prepare_merge` does the slow part, outside any transaction."""

from dataclasses import dataclass
from types import EllipsisType

from engine.actions import new_run
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.models import Status
from projects.actions.children import add_child, as_parent, refusing
from projects.actions.requests import iterate_project
from projects.files.limits import check_sizes
from projects.models import KIND, Checks, Generation, Origin
from projects.versions import Draft, make_version, store_draft
from projects.versions.branches import undone_in
from projects.workflow.history import touched
from projects.workflow.start import Start
from web.models import User

MOST_NAMED = 20


class MergeConflict(Conflict):
    code = "merge_conflict"

    def __init__(self, sides: str, paths: list[str], way_out: str) -> None:
        more = f" and {len(paths) - MOST_NAMED:,} more" if len(paths) > MOST_NAMED else ""
        super().__init__(f"{sides} change the same lines of {', '.join(paths[:MOST_NAMED])}{more}. {way_out}")
        self.fields = {"paths": paths}


@dataclass(frozen=True)
class Merge:
    version: Generation
    onto: Generation
    changes: list[Generation]  # Those that it brings in or, if some conflict, those.
    draft: Draft | None  # None: a model is to make the conflicting changes again.


def target_of(version: Generation, onto: Generation | None) -> Generation:
    onto = onto or version.project.active_generation
    if onto is None or onto.project_id != version.project_id or onto.version is None:
        raise BadInput("That generation is not a version of this project.", field="onto")
    return onto


def preview_merge(*, version: Generation, onto: Generation | None = None) -> Start:
    """What has changed up to `version` since the two parted, on top of `onto` or else the active version."""
    onto = target_of(as_parent(version), onto)
    start = Start.of_merge(version, onto)
    if start.merged.changes or start.merged.conflicts:
        return start
    if undo := undone_in(onto).get(version.pk):
        raise Conflict(f"Version {undo} took version {version.version} back. Undo version {undo} to have it again.")
    raise Conflict(f"Version {onto.version} already holds the changes of version {version.version}.")


def prepare_merge(*, version: Generation, onto: Generation | None = None, redo: bool = False) -> Merge:
    start, onto = preview_merge(version=version, onto=onto), target_of(version, onto)
    changes, renames, conflicts = start.merged
    if conflicts and not redo:
        way_out = f"Nothing was merged. With redo, the model makes the change again on version {onto.version}."
        raise MergeConflict(f"Versions {version.version} and {onto.version}", list(conflicts), way_out)
    with refusing("onto"):
        check_sizes({path: entry.size for path, entry in start.files.entries.items()})
    if conflicts:
        conflicting = [change for change in start.brought if conflicts.keys() & touched(change)]
        return Merge(version, onto, conflicting or start.brought, None)
    return Merge(version, onto, start.brought, Draft.of(start.parent, changes, renames))


def merge_version(
    *,
    user: User,
    prepared: Merge,
    review: bool = False,
    checks: Checks | EllipsisType | None = ...,
    model: str | None = None,
    budget: Budget | None = None,
) -> Generation:
    """A child of `onto`. With no conflict and no checks, it is a version at once."""
    version, onto, changes = prepared.version, prepared.onto, prepared.changes
    checks = onto.project.checks if checks is ... else checks
    prompt = "\n\nThen: ".join(dict.fromkeys(change.prompt or change.run.title for change in changes))
    if prepared.draft is None:
        return iterate_project(
            user=user,
            parent=onto,
            modification_prompt=prompt,
            review=review or any(change.review for change in changes),
            may_remove=[path for change in changes for path in change.may_remove],
            checks=checks,
            git_branch=version.git_branch,
            from_checkout=version.from_checkout,
            redoing=version,
            model=model,
            budget=budget,
        )
    earlier = ", ".join(str(change.version) for change in changes if change != version)
    brought = f"versions {earlier} and {version.version}" if earlier else f"version {version.version}"
    owner, title = version.run.owner, f"Merge {brought}: {version.run.title}"
    status = Status.QUEUED if checks else Status.COMPLETED
    with new_run(user=user, owner=owner, kind=KIND, title=title, status=status, model=model, budget=budget) as run:
        fields = {"prompt": prompt, "checks": checks}
        fields |= {"git_branch": version.git_branch, "from_checkout": version.from_checkout}
        generation = add_child(user, run, onto, {}, source=Origin.MERGE, merged_from=version, **fields)
        if not checks:
            store_draft(generation, prepared.draft)
            make_version(run, generation)
    return generation
