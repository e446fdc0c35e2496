"""Asking for findings on a version's changes. `prepare_review` does the slow part, outside any transaction."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.actions import new_run
from engine.artifacts import add_artifact
from engine.budget import Budget
from engine.errors import BadInput, Conflict
from engine.offered_models import choose_model
from projects.actions.children import add_child, as_parent, refusing
from projects.context.changes import NumberedDiff, listing_of
from projects.files.paths import clean_path
from projects.files.snapshot import File
from projects.models import KIND, Generation, Origin
from projects.versions import files_of, parent_files
from projects.workflow.review import DIFF
from web.models import User

# A longer stretch of a diff is read less closely.
MOST_TOKENS_OF_A_PART = 16_000
MOST_PARTS = 200


@dataclass(frozen=True)
class Reviewed:
    version: Generation
    listing: NumberedDiff


def prepare_review(
    *,
    version: Generation,
    against: Generation | None = None,
    base: Mapping[str, bytes | None] | None = None,
    model: str | None = None,
) -> Reviewed:
    """The changes are those since `base`, which has each file that differed, or else since `against` or the parent."""
    after, earlier = files_of(as_parent(version)), against or version.parent
    if against and (against.project_id != version.project_id or against.version is None):
        raise BadInput("That generation is not a version of this project.", field="against")
    if base is None:
        before = files_of(against) if against else parent_files(version)
    else:
        with refusing("base"):
            old = {clean_path(path): data for path, data in base.items()}
        before = after.changed({path: None if data is None else File(data) for path, data in old.items()})
    untracked = {*(version.untracked or ()), *((earlier.untracked or ()) if earlier and base is None else ())}
    spec = choose_model(model)
    listing = listing_of(before, after, untracked, min((spec.context - spec.max_output) // 3, MOST_TOKENS_OF_A_PART))
    if not listing.parts:
        hidden = ", ".join(f"{path} ({reason})" for path, reason in list(listing.left_out.items())[:10])
        raise Conflict(f"There is nothing to review: {f'no model is shown {hidden}' if hidden else 'no file differs'}.")
    if len(listing.parts) > MOST_PARTS:
        raise BadInput(f"These changes would take {len(listing.parts):,} prompts, and a review has up to {MOST_PARTS}.")
    return Reviewed(version, listing)


def review_version(
    *,
    user: User,
    prepared: Reviewed,
    title: str = "",
    focus: str = "",
    conversation: str = "",
    model: str | None = None,
    budget: Budget | None = None,
) -> Generation:
    """A question about the version, so later turns remember its findings."""
    version, listing = prepared.version, prepared.listing
    title = title or f"Review version {version.version}: {version.run.title}"
    request = {"prompt": f"{title}\n\n{focus}".strip(), "conversation": conversation, "findings": []}
    with new_run(user=user, owner=version.run.owner, kind=KIND, title=title, model=model, budget=budget) as run:
        generation = add_child(user, run, version, {}, source=Origin.ASK, **request)
        add_artifact(run, DIFF, listing.parts[0], data={"shown": listing.shown, "left_out": listing.left_out})
        for part in listing.parts[1:]:
            add_artifact(run, DIFF, part)
    return generation
