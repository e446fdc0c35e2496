"""How versions are stored: each as its changes against its parent, with contents in shared blobs."""

import json
import logging
import zlib
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from engine.blobs import Packed, pack, read_blobs, store_blobs
from engine.errors import Conflict
from engine.events import emit
from engine.models import Run, Status
from loopwright.entries import FileEntry, with_entries
from projects.code.review import Review, review
from projects.events import VersionCreated
from projects.files.snapshot import EMPTY, Changes, Comparison, Snapshot, compare
from projects.models import FileChange, Generation, Manifest, Project
from projects.versions.branches import warn_if_moved, warn_of_move
from projects.versions.untracked import handed_down

# A version this far from the last manifest gets one of its own.
MOST_REPLAYED = 50
KEPT_VERSIONS = 8

logger = logging.getLogger(__name__)


class Ancestor(NamedTuple):
    id: UUID
    parent_id: UUID | None
    parent_version: int | None
    manifest_id: UUID | None


class Stored(NamedTuple):
    """One file, as a manifest has it too."""

    path: str
    blob_id: int | None  # None: it is removed.
    sha256: str
    size: int
    executable: bool


class Inventory(NamedTuple):
    """All the files of a version or a draft."""

    entries: dict[str, FileEntry]
    blob_ids: dict[str, int]  # By hash.

    def changed(self, files: Collection[Stored]) -> "Inventory":
        """Of two with one path, the later counts."""
        changes = {
            file.path: FileEntry(file.sha256, file.size, file.executable) if file.blob_id else None for file in files
        }
        blob_ids = {file.sha256: file.blob_id for file in files if file.blob_id}
        return Inventory(with_entries(self.entries, changes), self.blob_ids | blob_ids)


NO_FILES = Inventory({}, {})
# The last few that were used. A version never changes, and each step of a change starts from one.
_versions: dict[UUID, Inventory] = {}


def files_of(generation: Generation, *, only: str | None = None) -> Snapshot:
    """A version's files, or those of a draft. With `only`, just that path."""
    if generation.version is None and not generation.file_changes.exists():
        raise Conflict(f"This generation is {generation.run.status}, and has no files.")
    if generation.version and only is None:
        return snapshot_of(generation.project_id, _of_version(generation.project_id, generation.pk))
    return load_files(generation.project_id, generation.pk, only=None if only is None else [only])


def parent_files(generation: Generation) -> Snapshot:
    return snapshot_of(generation.project_id, parent_inventory(generation)) if generation.parent_id else EMPTY


def parent_inventory(generation: Generation) -> Inventory:
    return _of_version(generation.project_id, generation.parent_id) if generation.parent_id else NO_FILES


def lineage(project_id: UUID, generation_id: UUID) -> Iterator[Ancestor]:
    """The generation, its parent and so on back to the first version, read a stretch at a time."""
    rows = Generation.objects.filter(project_id=project_id).values_list(
        "pk", "parent_id", "parent__version", "manifest"
    )
    found = [Ancestor(*row) for row in rows.filter(pk=generation_id)]
    known: dict[UUID, Ancestor] = {}
    while found:
        yield (child := found.pop())
        if child.parent_id and child.parent_id not in known:
            older = rows.filter(version__lte=child.parent_version).order_by("-version")[: 2 * MOST_REPLAYED]
            known = {row[0]: Ancestor(*row) for row in older}
        found += [known[child.parent_id]] if child.parent_id in known else []


def _since_manifest(project_id: UUID, generation_id: UUID) -> tuple[list[UUID], UUID | None]:
    """The generations whose changes must be replayed, oldest first, and the manifest that they start from."""
    replayed: list[UUID] = []
    for ancestor in lineage(project_id, generation_id):
        if ancestor.manifest_id:
            return replayed[::-1], ancestor.manifest_id
        replayed.append(ancestor.id)
    return replayed[::-1], None


def _replay(replayed: list[UUID], manifest_id: UUID | None, only: Collection[str] | None = None) -> list[Stored]:
    """The manifest's files, and then each generation's changes."""
    rows = []
    if manifest_id:
        for compressed in Manifest.objects.filter(pk=manifest_id).values_list("compressed", flat=True):
            rows = [row for row in json.loads(zlib.decompress(compressed)) if only is None or row[0] in only]
    changes = FileChange.objects.all() if only is None else FileChange.objects.filter(path__in=only)
    columns = changes.values_list("generation_id", "path", "blob_id", "blob__sha256", "blob__size", "executable")
    age = {generation_id: position for position, generation_id in enumerate(replayed)}
    for at in range(0, len(replayed), 500):
        found = columns.filter(generation__in=replayed[at : at + 500])
        rows += [row[1:] for row in sorted(found, key=lambda row: age[row[0]])]
    return [Stored(*row) for row in rows]


def _inventory(project_id: UUID, generation_id: UUID) -> Inventory:
    own = next(lineage(project_id, generation_id), None)
    if own and own.parent_id and not own.manifest_id:
        return _of_version(project_id, own.parent_id).changed(_replay([generation_id], None))
    return NO_FILES.changed(_replay(*_since_manifest(project_id, generation_id)))


def _of_version(project_id: UUID, version_id: UUID) -> Inventory:
    if not (inventory := _versions.pop(version_id, None)):
        own = next(lineage(project_id, version_id), None)
        if own and own.parent_id and (parent := _versions.get(own.parent_id)):
            inventory = parent.changed(_replay([version_id], None))
        else:
            inventory = NO_FILES.changed(_replay(*_since_manifest(project_id, version_id)))
    _versions[version_id] = inventory
    for oldest in list(_versions)[:-KEPT_VERSIONS]:
        _versions.pop(oldest, None)
    return inventory


def manifest_of(project_id: UUID, generation_id: UUID) -> bytes:
    entries, blob_ids = _inventory(project_id, generation_id)
    files = [Stored(path, blob_ids[entry.sha256], *entry) for path, entry in entries.items()]
    return zlib.compress(json.dumps(files).encode(), 3)


def load_files(project_id: UUID, generation_id: UUID, *, only: Collection[str] | None = None) -> Snapshot:
    if only is None:
        return snapshot_of(project_id, _inventory(project_id, generation_id))
    return snapshot_of(project_id, NO_FILES.changed(_replay(*_since_manifest(project_id, generation_id), only)))


def snapshot_of(project_id: UUID, inventory: Inventory) -> Snapshot:
    entries, blob_ids = inventory

    def load(hashes: Collection[str]) -> Mapping[str, bytes]:
        contents = read_blobs(blob_ids[sha256] for sha256 in hashes)
        if len(contents) < len(hashes):
            raise Conflict("These files were deleted or replaced while they were being read.")
        return {sha256: contents[blob_ids[sha256]] for sha256 in hashes}

    code_page = Project.objects.filter(pk=project_id).values_list("text_encoding", flat=True).first()
    return Snapshot(entries, load, code_page or "")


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
        with ThreadPoolExecutor(1) as pool:  # To compress needs no interpreter, and a review mostly waits.
            written = pool.submit(lambda: {path: pack(file.data) if file else None for path, file in changes.items()})
            found = review(files, first=changes)
        return cls(files, written.result(), compare(parent, files, renames), found)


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
    describe_draft(generation, draft.comparison, len(draft.files))
    describe_review(generation, draft.review)
    generation.save()


def describe_draft(generation: Generation, comparison: Comparison, file_count: int) -> None:
    generation.changes = vars(comparison) | {"renamed": [{"from": a, "to": b} for a, b in comparison.renamed.items()]}
    generation.file_count = file_count
    if generation.lacking is None:  # Otherwise the checkout has just said which they are.
        generation.untracked = handed_down(generation)


def describe_review(generation: Generation, found: Review) -> None:
    generation.review_feedback = [finding._asdict() for finding in found.findings]
    generation.quality_score = found.score


def lock_project(project_id: UUID) -> Project:
    """Taken after a run's lock, never before."""
    return Project.objects.select_for_update(no_key=True).get(id=project_id)


def make_version(run: Run, generation: Generation) -> None:
    """Number the stored draft, and make it the active version if its parent still is."""
    assert generation.changes is not None and generation.file_count is not None
    generation.project = project = lock_project(generation.project_id)
    generation.version = project.version_count = project.version_count + 1
    generation.draft_edit, generation.to_review = {}, None
    generation.save(update_fields=["version", "draft_edit", "to_review"])
    if len(_since_manifest(project.id, generation.pk)[0]) >= MOST_REPLAYED:
        Manifest.objects.create(generation=generation, compressed=manifest_of(project.id, generation.pk))
    if active := project.active_generation_id == generation.parent_id:
        warn_of_move(project, run.actor)
        project.active_generation = generation
    elif run.status != Status.COMPLETED:
        warn_if_moved(run, generation)
    project.save(update_fields=["version_count", "active_generation"])
    merge = describe_merge(generation.changes, generation.file_count)
    logger.info("Version %d of project %s: %s files.", generation.version, project.id, merge)
    emit(run, VersionCreated(project.id, generation.version, generation.file_count, merge, active))


def describe_merge(changes: dict[str, Any], file_count: int) -> str:
    added, removed = len(changes["added"]), len(changes["removed"])
    fewer = f" - {removed} removed" if removed else ""
    return f"{file_count - added + removed} existing + {added} new{fewer} = {file_count}"
