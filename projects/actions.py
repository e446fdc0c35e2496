"""Every write that a person asks for.

An import and a person's own edit are checked and compressed by a `prepare_` function first, outside any transaction.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from django.db import transaction

from engine.actions import new_run
from engine.blobs import sweep_blobs
from engine.budget import Budget
from engine.errors import BadInput, Conflict, TooLarge
from engine.events import Warned, emit
from engine.models import Run, Status
from projects.edits.matching import rewrite
from projects.events import IntentDetected
from projects.files import limits
from projects.files.archive import Skipped, encode_text, read_texts, read_zip
from projects.files.content import Text, split_lines
from projects.files.paths import check_fit, clean_path
from projects.files.secrets import has_secret_name
from projects.files.snapshot import EMPTY, File, Snapshot
from projects.intent import detect_intent
from projects.models import KIND, Generation, Origin, Project
from projects.versions import Draft, files_of, lock_project, make_version, store_draft

# What a generation hands on to its children, unless they bring their own.
CARRIED_OVER = ("tech_stack", "domain", "constraints")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Upload:
    draft: Draft
    skipped: list[Skipped] = field(default_factory=list)
    stripped_prefix: str = ""


def prepare_import(
    *, files: Mapping[str, str] | None = None, archive: IO[bytes] | None = None, keep_root: bool = False
) -> Upload:
    with _refusing("files" if archive is None else "archive"):
        imported = read_texts(files or {}) if archive is None else read_zip(archive, keep_root=keep_root)
    return Upload(Draft.of(EMPTY, imported.files), imported.skipped, imported.stripped_prefix)


def import_project(*, user: Any, name: str, upload: Upload) -> Project:
    with new_run(user=user, kind=KIND, title=f"Import {name}", status=Status.COMPLETED) as run:
        project = Project.objects.create(owner=user, name=name)
        generation = Generation.objects.create(run=run, project=project, source=Origin.IMPORT)
        store_draft(generation, upload.draft)
        make_version(run, generation)
    return generation.project


def prepare_edit(
    *,
    parent: Generation,
    files: Mapping[str, str | None] | None = None,
    archive: IO[bytes] | None = None,
    keep_root: bool = False,
    keep_format: bool = False,
) -> Upload:
    """`files` changes the paths that it names, and an `archive` replaces them all.

    With `keep_format`, for text from a browser, a file keeps its encoding and its line ends.
    """
    before = files_of(_as_parent(parent))
    if archive is None:
        with _refusing("files"):
            upload = Upload(Draft.of(before, _changes_by_hand(before, files or {}, keep_format)))
    else:
        with _refusing("archive"):
            imported = read_zip(archive, keep_root=keep_root, known=before.entries)
        draft = Draft.of(before, dict.fromkeys(before) | imported.files)
        upload = Upload(draft, imported.skipped, imported.stripped_prefix)
    if not upload.draft.written:
        raise BadInput(f"These files are the same as those of version {parent.version}, so no version was made.")
    return upload


def edit_files(*, parent: Generation, upload: Upload, message: str = "") -> Generation:
    """Store a person's own changes as a child version."""
    paths = list(upload.draft.written)
    title = message or f"Edit {paths[0] if len(paths) == 1 else f'{len(paths):,} files'}"
    with new_run(user=parent.run.owner, kind=KIND, title=title, status=Status.COMPLETED) as run:
        generation = _child(run, parent, {}, source=Origin.EDIT, prompt=message)
        store_draft(generation, upload.draft)
        make_version(run, generation)
    return generation


def generate_project(
    *, user: Any, prompt: str, name: str = "", model: str | None = None, budget: Budget | None = None, **brief: Any
) -> Generation:
    """Start a new project from a description. `brief` takes those of CARRIED_OVER that are wanted."""
    with new_run(user=user, kind=KIND, title=prompt, model=model, budget=budget) as run:
        project = Project.objects.create(owner=user, name=name or _name_from(run.title))
        return Generation.objects.create(run=run, project=project, source=Origin.GENERATE, prompt=prompt, **brief)


def iterate_project(
    *,
    parent: Generation,
    modification_prompt: str,
    review: bool = False,
    include_paths: Sequence[str] = (),
    model: str | None = None,
    budget: Budget | None = None,
    **brief: Any,
) -> Generation:
    """Start changing a version by prompt. `brief` replaces those of CARRIED_OVER that it has."""
    _as_parent(parent)
    included = _included(files_of(parent), include_paths) if include_paths else []
    intent = detect_intent(modification_prompt).value
    with new_run(user=parent.run.owner, kind=KIND, title=modification_prompt, model=model, budget=budget) as run:
        request = {"prompt": modification_prompt, "intent": intent, "review": review, "include_paths": included}
        generation = _child(run, parent, brief, source=Origin.ITERATE, **request)
        emit(run, IntentDetected(intent, parent.file_count or 0))
        if secret := [path for path in included if has_secret_name(path)]:
            emit(run, Warned(f"No model is shown a file that looks like a secret: {', '.join(secret[:10])}."))
    logger.info("Iterating on version %s, which has %s files. Intent: %s.", parent.version, parent.file_count, intent)
    return generation


@transaction.atomic
def change_project(*, project: Project, name: str | None = None, active: Generation | None = None) -> Project:
    """Rename it, or roll it back or forward to one of its versions."""
    project = lock_project(project.id)
    if active:
        if active.project_id != project.id or active.version is None:
            raise BadInput("That generation is not a version of this project.", field="active_generation_id")
        project.active_generation = active
    project.name = name or project.name
    project.save(update_fields=["name", "active_generation"])
    return project


@transaction.atomic
def delete_project(*, project: Project) -> None:
    """With every version. A driver that holds one of its runs finds it gone, and aborts its calls."""
    runs = Run.objects.filter(generation__project=project)
    # In the order that a driver takes them: the run, then the project.
    list(runs.select_for_update(of=["self"]).order_by("id").values_list("id"))
    lock_project(project.id)
    runs.all().delete()
    project.delete()
    sweep_blobs(project.owner_id)


def _as_parent(generation: Generation) -> Generation:
    if generation.version is None:
        raise Conflict(
            f"That generation is {generation.run.status}, so it is not a version yet. Start from one that is."
        )
    return generation


def _child(run: Run, parent: Generation, brief: Mapping[str, Any], **fields: Any) -> Generation:
    # The lock keeps the project from being deleted without this run.
    project = lock_project(parent.project_id)
    carried = {name: getattr(parent, name) if brief.get(name) is None else brief[name] for name in CARRIED_OVER}
    return Generation.objects.create(run=run, project=project, parent=parent, **carried, **fields)


def _included(files: Snapshot, wanted: Sequence[str]) -> list[str]:
    """The files at or under each path."""
    included: list[str] = []
    for raw in wanted:
        with _refusing("include_paths"):
            root = clean_path(raw.rstrip("/"))
        if not (found := [root] if root in files else [path for path in files if path.startswith(f"{root}/")]):
            raise BadInput(f"The parent version has no file or folder {root}.", field="include_paths")
        included += found
        if len(included) > limits.MAX_INCLUDED:
            raise BadInput(f"include_paths can name up to {limits.MAX_INCLUDED} files.", field="include_paths")
    return list(dict.fromkeys(included))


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
    after = before.changed(changes)
    limits.check_sizes({path: entry.size for path, entry in after.entries.items()})
    check_fit([path for path in after if path not in before], [path for path in after if path in before])
    return changes


def _in_format_of(files: Snapshot, path: str, text: str) -> bytes:
    old = (Text.of(files.read(path).data) if path in files else None) or Text("")
    lines = rewrite(old.lines, [line.text for line in split_lines(text)])
    try:
        return old.encode(lines, final_newline=text.endswith("\n"))
    except UnicodeEncodeError as error:
        raise limits.BadFiles(
            f"{path} is saved as {old.encoding}, which has no {error.object[error.start]!r}."
        ) from None


def _name_from(title: str) -> str:
    return title if len(title) <= 60 else f"{title[:60].rsplit(' ', 1)[0]}…"


@contextmanager
def _refusing(field: str) -> Iterator[None]:
    try:
        yield
    except limits.TooLarge as error:
        raise TooLarge(str(error)) from None
    except limits.BadFiles as error:
        raise BadInput(str(error), field=field) from None
