"""Versions that a person brings: an import, or their own edit.

The files are checked and compressed by a `prepare_` function first, outside any transaction.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, TypedDict, Unpack

from engine.actions import new_run
from engine.errors import BadInput
from engine.models import Status
from projects.actions.children import add_child, as_parent, refusing
from projects.code.facts import facts_of
from projects.edits.matching import rewrite
from projects.files import limits
from projects.files.archive import Imported, Skipped, encode_text, read_folder, read_texts, read_zip
from projects.files.content import Text, split_lines
from projects.files.paths import check_fit, clean_path
from projects.files.snapshot import EMPTY, Changes, File, Snapshot
from projects.models import KIND, Checks, Generation, Origin, Project
from projects.versions import Draft, files_of, make_version, store_draft
from projects.versions.untracked import private_among
from web.models import User


@dataclass(frozen=True)
class Upload:
    draft: Draft
    skipped: list[Skipped] = field(default_factory=list)
    stripped_prefix: str = ""
    encoding: str | None = None
    guessed_encodings: dict[str, str] = field(default_factory=dict)
    guessed_executable: list[str] = field(default_factory=list)


class Bundle(TypedDict, total=False):
    """Many files in one upload: a zip, or a folder with its listing."""

    archive: IO[bytes]
    encoding: str | None
    folder: IO[bytes]
    listing: Sequence[tuple[str, int]]
    keep_root: bool
    exact: bool


def prepare_import(
    *, files: Mapping[str, str] | None = None, text_encoding: str = "", **bundle: Unpack[Bundle]
) -> Upload:
    if files is None:
        imported = _unpack(bundle, EMPTY)
    else:
        with refusing("files"):
            imported = read_texts(files, exact=bundle.get("exact", False))
    return _upload(replace(EMPTY, code_page=text_encoding), imported.files, imported)


def import_project(
    *,
    user: User,
    name: str,
    upload: Upload,
    checks: Checks | None = None,
    checkout: str = "",
    untracked: Sequence[str] | None = None,
) -> Project:
    with new_run(user=user, kind=KIND, title=f"Import {name}", status=Status.COMPLETED) as run:
        project = Project.objects.create(
            owner=user, name=name, checks=checks, checkout=checkout, text_encoding=upload.draft.files.code_page
        )
        generation = Generation.objects.create(run=run, project=project, source=Origin.IMPORT, author=user)
        if untracked is not None:
            generation.from_checkout, generation.lacking = True, []
            generation.untracked = private_among(untracked, upload.draft.files, project.id)
        store_draft(generation, upload.draft)
        make_version(run, generation)
    return generation.project


def prepare_edit(
    *,
    parent: Generation,
    files: Mapping[str, str | None] | None = None,
    overlay: bool = False,
    remove: Sequence[str] = (),
    keep_format: bool = False,
    **bundle: Unpack[Bundle],
) -> Upload:
    """`files` changes the paths that it names, and a bundle replaces them all. As an `overlay`, a bundle replaces
    only those that it holds, once those to `remove` are gone.

    With `keep_format`, for text from a browser, a file keeps its encoding and its line ends.
    """
    before = files_of(as_parent(parent))
    if "archive" not in bundle and "folder" not in bundle:
        with refusing("files"):
            changes = _changes_by_hand(before, files or dict.fromkeys(remove), keep_format)
            _check_result(before, changes)
        upload = Upload(Draft.of(before, changes))
    elif overlay:
        upload = _upload(before, *overlaid(before, bundle, remove))
    else:
        imported = _unpack(bundle, before)
        upload = _upload(before, dict.fromkeys(before) | imported.files, imported)
    if not upload.draft.written:
        raise BadInput(f"These files are the same as those of version {parent.version}, so no version was made.")
    return upload


def overlaid(before: Snapshot, bundle: Bundle, remove: Sequence[str]) -> tuple[Changes, Imported]:
    imported = _unpack(bundle | Bundle(keep_root=True), before)
    with refusing("remove"):
        changes = _changes_by_hand(before, dict.fromkeys(remove), False) | imported.files
    with refusing("archive"):
        _check_result(before, changes, ignore_case=False)
    return changes, imported


def _unpack(bundle: Bundle, before: Snapshot) -> Imported:
    keep_root, exact, known = bundle.get("keep_root", False), bundle.get("exact", False), before.entries
    if "folder" in bundle:
        with refusing("folder"):
            return read_folder(bundle["folder"], bundle["listing"], keep_root=keep_root, known=known, exact=exact)
    with refusing("archive"):
        encoding = bundle.get("encoding")
        return read_zip(bundle["archive"], keep_root=keep_root, known=known, exact=exact, encoding=encoding)


def _upload(before: Snapshot, changes: Changes, imported: Imported) -> Upload:
    draft = Draft.of(before, changes)
    facts = facts_of(draft.files, first=draft.written)
    guessed = {path: encoding for path in imported.files if (encoding := facts[path].guessed_encoding)}
    return Upload(
        draft, imported.skipped, imported.stripped_prefix, imported.encoding, guessed, imported.guessed_executable
    )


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
    return changes


def _check_result(before: Snapshot, changes: Changes, *, ignore_case: bool = True) -> None:
    after = before.changed(changes)
    limits.check_sizes({path: entry.size for path, entry in after.entries.items()})
    if new := sorted(path for path, file in changes.items() if file and path not in before):
        check_fit(new, after.entries.keys() & before.entries.keys(), ignore_case=ignore_case)


def _in_format_of(files: Snapshot, path: str, text: str) -> bytes:
    old = (files.read(path).decoded if path in files else None) or Text("")
    lines = rewrite(old.lines, [line.text for line in split_lines(text)])
    try:
        return old.encode(lines, final_newline=text.endswith("\n"))
    except UnicodeEncodeError as error:
        raise limits.BadFiles(
            f"{path} is saved as {old.encoding}, which has no {error.object[error.start]!r}."
        ) from None
