"""Taking in what a checkout holds now. `prepare_sync` does the slow part, outside any transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from django.db import transaction

from engine.actions import new_run
from engine.models import Status
from projects.actions.children import add_child, as_parent
from projects.actions.uploads import Bundle, overlaid
from projects.models import KIND, Generation, Origin
from projects.versions import Draft, files_of, make_version, store_draft
from projects.versions.checkout import Combined, combine
from projects.versions.untracked import private_among
from web.access import Verb, require
from web.models import User

TITLE = "Changes made in the checkout"


@dataclass(frozen=True)
class Sync:
    parent: Generation
    combined: Combined
    untracked: list[str]
    draft: Draft | None  # None: the parent has these very files.


def prepare_sync(
    *,
    parent: Generation,
    archive: IO[bytes],
    remove: Sequence[str] = (),
    untracked: Sequence[str] = (),
    exact: bool = False,
) -> Sync:
    """The archive has each file that differs from the parent's, and `remove` those that the checkout does not have."""
    before = files_of(as_parent(parent))
    checkout = before.changed(overlaid(before, Bundle(archive=archive, exact=True), remove)[0])
    combined = combine(parent, before, checkout)
    after = checkout if exact else combined.files
    changes = after.changes_since(before)
    private = set(private_among(untracked, checkout, parent.project_id))
    # A file that was moved elsewhere is not at the path that the checkout has for it.
    moved = {path for path in parent.untracked or () if path in after and path not in checkout}
    for change in combined.lacking:
        moved |= {new for old, new in change.renames.items() if old in private | moved}
    return Sync(parent, combined, sorted(private | moved), Draft.of(before, changes) if changes else None)


@transaction.atomic
def sync_checkout(*, user: User, prepared: Sync) -> Generation:
    """The parent itself if no file differs, and otherwise a new child of it."""
    parent = prepared.parent
    require(user, Verb.EDIT, parent.project)
    found = {"untracked": prepared.untracked, "lacking": [change.version for change in prepared.combined.lacking]}
    if prepared.draft is None:
        Generation.objects.filter(pk=parent.pk).update(**found)
        return parent
    with new_run(user=user, owner=parent.run.owner, kind=KIND, title=TITLE, status=Status.COMPLETED) as run:
        generation = add_child(user, run, parent, {}, source=Origin.EDIT, prompt=TITLE, from_checkout=True, **found)
        store_draft(generation, prepared.draft)
        make_version(run, generation)
    return generation
