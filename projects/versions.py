"""How versions are stored: each as its changes against its parent, with contents in shared blobs."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from engine.blobs import Packed, pack, read_blobs, store_blobs
from engine.errors import Conflict
from engine.events import emit
from engine.models import Run
from projects.code.review import Review, review
from projects.events import VersionCreated
from projects.files.snapshot import EMPTY, Changes, Comparison, Entry, Snapshot, compare
from projects.models import FileChange, Generation, Project

logger = logging.getLogger(__name__)


def files_of(generation: Generation, *, only: str | None = None) -> Snapshot:
    """A version's files, or those of a draft. With `only`, just that path."""
    if generation.version is None and not generation.file_changes.exists():
        raise Conflict(f"This generation is {generation.run.status}, and has no files.")
    return load_files(generation.project_id, generation.pk, only=only)


def parent_files(generation: Generation) -> Snapshot:
    return load_files(generation.project_id, generation.parent_id) if generation.parent_id else EMPTY


def load_files(project_id: UUID, generation_id: UUID, *, only: str | None = None) -> Snapshot:
    parents = dict(Generation.objects.filter(project_id=project_id).values_list("pk", "parent_id"))
    lineage = [generation_id]
    while parent_id := parents.get(lineage[-1]):
        lineage.append(parent_id)
    age = {ancestor: position for position, ancestor in enumerate(lineage)}

    changes = FileChange.objects.all() if only is None else FileChange.objects.filter(path=only)
    columns = changes.values_list("generation_id", "path", "blob_id", "blob__sha256", "blob__size", "executable")
    rows = [row for at in range(0, len(lineage), 500) for row in columns.filter(generation__in=lineage[at : at + 500])]
    newest = {row[1]: row for row in sorted(rows, key=lambda row: -age[row[0]])}
    entries = {path: Entry(*row[3:]) for path, row in sorted(newest.items()) if row[2]}
    blob_ids = {row[3]: row[2] for row in newest.values()}

    def load(hashes: Collection[str]) -> Mapping[str, bytes]:
        contents = read_blobs(blob_ids[sha256] for sha256 in hashes)
        if len(contents) < len(hashes):
            raise Conflict("These files were deleted or replaced while they were being read.")
        return {sha256: contents[blob_ids[sha256]] for sha256 in hashes}

    return Snapshot(entries, load)


@dataclass(frozen=True)
class Draft:
    """Changed files made ready to store. Making one is slow, so it is done before the transaction."""

    files: Snapshot
    written: dict[str, Packed | None]
    comparison: Comparison
    review: Review

    @classmethod
    def of(cls, parent: Snapshot, changes: Changes, renames: Mapping[str, str] | None = None) -> "Draft":
        changes = parent.effective(changes)
        files = parent.changed(changes)
        written = {path: pack(file.data) if file else None for path, file in changes.items()}
        return cls(files, written, compare(parent, files, renames), review(files, first=changes))


def store_files(generation: Generation, files: Snapshot, written: Mapping[str, Packed | None]) -> None:
    """Add files to a draft. `files` gives their modes."""
    ids = store_blobs(generation.project.owner_id, filter(None, written.values()))
    rows = [
        FileChange(
            generation=generation, path=path, blob_id=ids[packed.sha256], executable=files.entries[path].executable
        )
        if packed
        else FileChange(generation=generation, path=path)
        for path, packed in written.items()
    ]
    FileChange.objects.bulk_create(rows, batch_size=1000)


def store_draft(generation: Generation, draft: Draft) -> None:
    """Make these the generation's files, in place of any earlier draft."""
    generation.file_changes.all().delete()
    store_files(generation, draft.files, draft.written)
    comparison = draft.comparison
    generation.changes = vars(comparison) | {"renamed": [{"from": a, "to": b} for a, b in comparison.renamed.items()]}
    generation.file_count = len(draft.files)
    generation.review_feedback = [finding._asdict() for finding in draft.review.findings]
    generation.quality_score = draft.review.score
    generation.save()


def discard_draft(generation: Generation) -> None:
    generation.file_changes.all().delete()
    generation.changes = generation.file_count = generation.quality_score = generation.question = None
    generation.review_feedback = []
    generation.save()


def lock_project(project_id: UUID) -> Project:
    """Taken after a run's lock, never before."""
    return Project.objects.select_for_update(no_key=True).get(id=project_id)


def make_version(run: Run, generation: Generation) -> None:
    """Number the stored draft, and make it the active version if its parent still is."""
    assert generation.changes is not None and generation.file_count is not None
    generation.project = project = lock_project(generation.project_id)
    generation.version = project.version_count = project.version_count + 1
    generation.save(update_fields=["version"])
    if active := project.active_generation_id == generation.parent_id:
        project.active_generation = generation
    project.save(update_fields=["version_count", "active_generation"])
    merge = describe_merge(generation.changes, generation.file_count)
    logger.info("Version %d of project %s: %s files.", generation.version, project.id, merge)
    emit(run, VersionCreated(project.id, generation.version, generation.file_count, merge, active))


def describe_merge(changes: dict[str, Any], file_count: int) -> str:
    added, removed = len(changes["added"]), len(changes["removed"])
    fewer = f" - {removed} removed" if removed else ""
    return f"{file_count - added + removed} existing + {added} new{fewer} = {file_count}"
