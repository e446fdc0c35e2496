"""Versions that a person brings: an import, or their own edit.

The files are checked and compressed by a `prepare_` function first, outside any transaction.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO

from engine.actions import new_run
from engine.errors import BadInput
from engine.models import Status
from projects.actions.children import add_child, as_parent, refusing
from projects.edits.matching import rewrite
from projects.files import limits
from projects.files.archive import Skipped, encode_text, read_texts, read_zip
from projects.files.content import Text, split_lines
from projects.files.paths import check_fit, clean_path
from projects.files.snapshot import EMPTY, Changes, File, Snapshot
from projects.models import KIND, Checks, Generation, Origin, Project
from projects.versions import Draft, files_of, make_version, store_draft
from web.models import User


@dataclass(frozen=True)
class Upload:
    draft: Draft
    skipped: list[Skipped] = field(default_factory=list)
    stripped_prefix: str = ""


def prepare_import(
    *, files: Mapping[str, str] | None = None, archive: IO[bytes] | None = None, keep_root: bool = False
) -> Upload:
    with refusing("files" if archive is None else "archive"):
        imported = read_texts(files or {}) if archive is None else read_zip(archive, keep_root=keep_root)
    return Upload(Draft.of(EMPTY, imported.files), imported.skipped, imported.stripped_prefix)


def import_project(*, user: User, name: str, upload: Upload, checks: Checks | None = None) -> Project:
    with new_run(user=user, kind=KIND, title=f"Import {name}", status=Status.COMPLETED) as run:
        project = Project.objects.create(owner=user, name=name, checks=checks)
        generation = Generation.objects.create(run=run, project=project, source=Origin.IMPORT, author=user)
        store_draft(generation, upload.draft)
        make_version(run, generation)
    return generation.project


def prepare_edit(
    *,
    parent: Generation,
    files: Mapping[str, str | None] | None = None,
    archive: IO[bytes] | None = None,
    keep_root: bool = False,
    overlay: bool = False,
    remove: Sequence[str] = (),
    keep_format: bool = False,
) -> Upload:
    """`files` changes the paths that it names, and an `archive` replaces them all. An `overlay` archive replaces
    only those that it holds, once those to `remove` are gone.

    With `keep_format`, for text from a browser, a file keeps its encoding and its line ends.
    """
    before = files_of(as_parent(parent))
    if archive is None:
        with refusing("files"):
            upload = Upload(Draft.of(before, _changes_by_hand(before, files or dict.fromkeys(remove), keep_format)))
    else:
        with refusing("archive"):
            imported = read_zip(archive, keep_root=keep_root or overlay, known=before.entries)
        with refusing("remove"):
            gone = _changes_by_hand(before, dict.fromkeys(remove), False) if overlay else dict.fromkeys(before)
        if overlay:
            with refusing("archive"):
                _check_result(before, gone | imported.files)
        upload = Upload(Draft.of(before, gone | imported.files), imported.skipped, imported.stripped_prefix)
    if not upload.draft.written:
        raise BadInput(f"These files are the same as those of version {parent.version}, so no version was made.")
    return upload


def edit_files(*, user: User, parent: Generation, upload: Upload, message: str = "") -> Generation:
    """Store a person's own changes as a child version."""
    paths = list(upload.draft.written)
    title = message or f"Edit {paths[0] if len(paths) == 1 else f'{len(paths):,} files'}"
    with new_run(user=user, owner=parent.run.owner, kind=KIND, title=title, status=Status.COMPLETED) as run:
        generation = add_child(user, run, parent, {}, source=Origin.EDIT, prompt=message)
        store_draft(generation, upload.draft)
        make_version(run, generation)
    return generation


def _changes_by_hand(before: Snapshot, texts: Mapping[str, str | None], keep_format: bool) -> dict[str, File | None]:
    changes: dict[str, File | None] = {}
    for raw, text in texts.items():
        if (path := clean_path(raw)) in changes:
            raise limits.BadFiles(f"The path {path!r} is given twice.")
        if text is None and path not in before:
            raise limits.BadFiles(f"There is no file {path} to remove.")
        if text is None:
            changes[path] = None
        else:
            data = _in_format_of(before, path, text) if keep_format else encode_text(path, text)
            changes[path] = File(data, path in before and before.entries[path].executable)
    _check_result(before, changes)
    return changes


def _check_result(before: Snapshot, changes: Changes) -> None:
    after = before.changed(changes)
    limits.check_sizes({path: entry.size for path, entry in after.entries.items()})
    check_fit([path for path in after if path not in before], [path for path in after if path in before])


def _in_format_of(files: Snapshot, path: str, text: str) -> bytes:
    old = (Text.of(files.read(path).data) if path in files else None) or Text("")
    lines = rewrite(old.lines, [line.text for line in split_lines(text)])
    try:
        return old.encode(lines, final_newline=text.endswith("\n"))
    except UnicodeEncodeError as error:
        raise limits.BadFiles(
            f"{path} is saved as {old.encoding}, which has no {error.object[error.start]!r}."
        ) from None
