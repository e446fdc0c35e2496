"""Which of a version's files are a person's own, in that git does not track them in their checkout."""

from collections.abc import Collection
from uuid import UUID

from projects.files.snapshot import Snapshot
from projects.models import FileChange, Generation, Origin

PATHS_AT_ONCE = 500


def private_among(untracked: Collection[str], files: Snapshot, project_id: UUID) -> list[str]:
    """All but those that hold just what a model wrote in a file of its own."""
    paths = sorted(path for path in set(untracked) if path in files)
    by_a_model = (Origin.GENERATE, Origin.ITERATE)
    written = FileChange.objects.filter(generation__project=project_id, generation__source__in=by_a_model)
    own = set()
    for at in range(0, len(paths), PATHS_AT_ONCE):
        rows = written.filter(path__in=paths[at : at + PATHS_AT_ONCE])
        for path, sha256, private in rows.values_list("path", "blob__sha256", "generation__untracked"):
            if sha256 == files.entries[path].sha256 and path not in (private or ()):
                own.add(path)
    return [path for path in paths if path not in own]


def handed_down(generation: Generation) -> list[str] | None:
    """Those of the versions that it is made from, and their new paths if it moves them. None if none has a list."""
    restored = generation.reverts.parent_id if generation.reverts else None
    sources = Generation.objects.filter(pk__in=[generation.parent_id, generation.merged_from_id, restored])
    lists = [paths for paths in sources.values_list("untracked", flat=True) if paths is not None]
    paths = {path for listed in lists for path in listed}
    return sorted(paths | {new for old, new in generation.renames.items() if old in paths}) if lists else None
