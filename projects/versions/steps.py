"""A draft, step by step. Each step that changes it stores its own changes, so that any can be shown or gone back to."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from engine.blobs import Packed, pack, store_blobs
from engine.models import Outcome
from projects.files.snapshot import Changes, Snapshot
from projects.models import FileChange, Generation, StepChange
from projects.versions.store import Inventory, Stored, parent_inventory, snapshot_of

PATHS_AT_ONCE = 500


@dataclass(frozen=True)
class Delta:
    """One step's changes made ready to store. Making one is slow, so it is done before the transaction."""

    files: Snapshot  # The whole draft after them.
    written: Mapping[str, Packed | None]
    undone: Collection[str]  # These are as in the parent again.

    @classmethod
    def of(cls, parent: Snapshot, before: Snapshot, changes: Changes) -> "Delta":
        changes = before.effective(changes)
        own = parent.effective(changes)
        written = {path: pack(file.data) if file else None for path, file in own.items()}
        return cls(before.changed(changes), written, changes.keys() - own.keys())

    @property
    def paths(self) -> list[str]:
        return sorted([*self.written, *self.undone])


def store_delta(generation: Generation, key: str, delta: Delta) -> None:
    """In the commit of the step with this key."""
    ids = store_blobs(generation.project.owner_id, filter(None, delta.written.values()))
    rows = {path: StepChange(generation=generation, key=key, path=path) for path in delta.paths}
    for path, row in rows.items():
        row.undone = path in delta.undone
        if packed := delta.written.get(path):
            row.blob_id, row.executable = ids[packed.sha256], delta.files.entries[path].executable
    _apply(generation, list(rows.values()))


def copy_steps(origin: Generation, step: int, generation: Generation) -> None:
    """Give a new generation the draft that another had after that step, and the steps that led to it."""
    rows = _up_to(origin, step)
    for row in rows:
        row.pk, row.generation = None, generation
    _apply(generation, rows)


def _apply(generation: Generation, rows: list[StepChange]) -> None:
    StepChange.objects.bulk_create(rows, batch_size=1000)
    newest = {row.path: row for row in rows}
    paths = list(newest)
    for at in range(0, len(paths), PATHS_AT_ONCE):
        generation.file_changes.filter(path__in=paths[at : at + PATHS_AT_ONCE]).delete()
    changes = [
        FileChange(generation=generation, path=path, blob_id=row.blob_id, executable=row.executable)
        for path, row in newest.items()
        if not row.undone
    ]
    FileChange.objects.bulk_create(changes, batch_size=1000)


def _up_to(generation: Generation, step: int) -> list[StepChange]:
    keys = generation.run.logs.filter(outcome=Outcome.SUCCEEDED, number__lte=step).values("key")
    rows = generation.step_changes.filter(key__in=keys).select_related("blob").defer("blob__compressed")
    return list(rows.order_by("pk"))


def files_after(generation: Generation, step: int) -> Snapshot:
    """The draft as the step log with this number left it."""
    return _with(generation, parent_inventory(generation), _up_to(generation, step))


def files_around(generation: Generation, step: int) -> tuple[Snapshot, Snapshot]:
    parent = parent_inventory(generation)
    return _with(generation, parent, _up_to(generation, step - 1)), _with(generation, parent, _up_to(generation, step))


def _with(generation: Generation, parent: Inventory, rows: Iterable[StepChange]) -> Snapshot:
    files = []
    for path, row in {row.path: row for row in rows}.items():
        if row.blob:
            files.append(Stored(path, row.blob.pk, row.blob.sha256, row.blob.size, row.executable))
        elif not row.undone:
            files.append(Stored(path, None, "", 0, False))
    return snapshot_of(generation.project_id, parent.changed(files))
