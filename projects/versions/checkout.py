"""What a checkout's files leave out of a version: the changes that were made elsewhere, such as in the console."""

from typing import NamedTuple

from projects.files.merge import merge
from projects.files.snapshot import Snapshot
from projects.models import Generation
from projects.versions.store import lineage, load_files


class Combined(NamedTuple):
    files: Snapshot
    lacking: dict[Generation, list[str]]  # The paths at which `files` keeps a change that the checkout does not have.
    overruled: dict[Generation, list[str]]  # Those at which the checkout's own lines took a change's place.


def made_elsewhere(version: Generation) -> list[Generation]:
    """The versions up to this one that the checkout is not known to have, oldest first.

    What the terminal asked for is never among them: if the checkout lacks that, it was taken back or not applied.
    """
    rows = version.project.versions.select_related("run").defer("untracked", "review_feedback")
    numbers: list[int] = []
    for ancestor in lineage(version.project_id, version.pk):
        row = rows.get(pk=ancestor.id)
        if row.lacking is not None or row.parent_id is None:
            numbers += row.lacking or []
            break
        if row.version and not row.from_checkout:
            numbers.append(row.version)
    return list(rows.filter(version__in=numbers))


def combine(version: Generation, before: Snapshot, checkout: Snapshot) -> Combined:
    """The checkout's files, with those changes made in them again. `before` are the version's files."""
    files, made, unmade = checkout, {}, {}
    for change in made_elsewhere(version):
        assert change.parent_id
        paths = set(change.file_changes.values_list("path", flat=True))
        old, new = (load_files(change.project_id, pk, only=paths) for pk in (change.parent_id, change.pk))
        merged = merge(old, files, new, change.renames)
        files, made[change], unmade[change] = (
            files.changed(merged.changes),
            list(merged.changes),
            list(merged.conflicts),
        )

    def differing(paths_of: dict[Generation, list[str]], other: Snapshot) -> dict[Generation, list[str]]:
        found = {
            change: [path for path in sorted(paths) if files.entries.get(path) != other.entries.get(path)]
            for change, paths in paths_of.items()
        }
        return {change: paths for change, paths in found.items() if paths}

    return Combined(files, differing(made, checkout), differing(unmade, before))
