"""A project's history, and each generation's changes and files."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path

from engine.errors import BadInput
from engine.models import Status
from engine.workflow import digest
from projects import actions
from projects.access import GENERATIONS, PROJECTS, access_parent
from projects.display import changes, source, tree
from projects.files.limits import MAX_SOURCE_BYTES, BadFiles
from projects.files.paths import clean_path
from projects.files.snapshot import EMPTY, Snapshot
from projects.models import KIND, Generation, Origin
from projects.versions import describe_merge, files_of, load_files, parent_files
from web.access import Verb
from web.api.pagination import search_words
from web.kinds import Kind, register_kind
from web.shell import PageRequest, page, page_action, paged

CHANGES_PER_PAGE = 25
FILES_PER_PAGE = 200
LINES_PER_PAGE = 5000
MOST_ATTEMPTS = 30

register_kind(
    Kind(
        name=KIND,
        label="Project",
        section="Projects",
        icon="code",
        pitch="Change code by prompt, and keep every version.",
        start_label="New project",
        list_page="projects",
        start_page="new-project",
        run_page="generation",
        paths=("/projects", "/generations"),
    )
)


@page
def projects(request: PageRequest) -> HttpResponse:
    rows = PROJECTS.visible_to(request.user).select_related("active_generation").order_by("-id")
    for word in search_words(request):
        rows = rows.filter(name__icontains=word)
    rows = rows.only("name", "version_count", "created_at", "active_generation__file_count")
    return render(request, "projects/projects.html", {"projects": paged(request, rows)})


@page
def new_project(request: PageRequest) -> HttpResponse:
    return render(request, "projects/new_project.html", {"upload": request.GET.get("from") == "zip"})


@page
def project_page(request: PageRequest, project_id: UUID) -> HttpResponse:
    project = PROJECTS.find(request.user, project_id, Verb.VIEW)
    versions = project.versions.reverse().select_related("run", "parent")
    attempts = project.generations.filter(version=None).select_related("run").order_by("-pk")
    ended = Q(run__status__in=[Status.REJECTED, Status.CANCELLED])
    context = {
        "project": project,
        "active": project.active_generation,
        "versions": paged(request, versions.defer("parent__changes", "parent__review_feedback")),
        "open_attempts": attempts.exclude(ended)[:MOST_ATTEMPTS],
        "ended_attempts": attempts.filter(ended)[:MOST_ATTEMPTS],
    }
    return render(request, "projects/project.html", context)


def _has_files(generation: Generation) -> bool:
    return bool(generation.version) or generation.file_changes.exists()


def _frame(generation: Generation) -> dict[str, Any]:
    return {
        "run": generation.run,
        "generation": generation,
        "project": generation.project,
        "has_files": _has_files(generation),
        "is_active": generation.project.active_generation_id == generation.pk,
    }


def _files(generation: Generation) -> Snapshot:
    """Empty until there is a draft: a page stays open while one is written, or is sent back."""
    return load_files(generation.project_id, generation.pk) if _has_files(generation) else EMPTY


def _compared(request: PageRequest, generation: Generation) -> tuple[int | None, list[changes.Change]]:
    """The version that `?against=` names, if any, and what differs from it or else from the parent."""
    asked = request.GET.get("against", "")
    other = (
        generation.project.versions.filter(version=int(asked)).first() if asked.isdecimal() and len(asked) < 9 else None
    )
    before = files_of(other) if other else parent_files(generation)
    return other.version if other else None, changes.between(before, _files(generation), generation.renames)


@page
def generation_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    generation = GENERATIONS.find(request.user, generation_id, Verb.VIEW)
    context = _frame(generation) | {"gate": generation.run.open_gate}
    if generation.changes is not None:
        against, changed = _compared(request, generation)
        others = generation.project.versions.exclude(pk=generation.pk).exclude(pk=generation.parent_id)
        context |= {
            "against": against,
            "changed": paged(request, changed, CHANGES_PER_PAGE),
            "others": others.reverse().values_list("pk", "version"),
            "merge": describe_merge(generation.changes, generation.file_count or 0),
        }
    if generation.source == Origin.GENERATE and generation.project.design and not generation.version:
        context["written"] = set(generation.file_changes.values_list("path", flat=True))
    read = generation.run.events.filter(type="context_selected").order_by("seq").values_list("data", flat=True)
    return render(request, "projects/generation.html", context | {"read": read.last()})


@page
def change_fragment(request: PageRequest, generation_id: UUID) -> HttpResponse:
    """One file's diff, for those too long to come with the page."""
    _, changed = _compared(request, GENERATIONS.find(request.user, generation_id, Verb.VIEW))
    change = next((change for change in changed if change.path == request.GET.get("path")), None)
    return render(request, "projects/change.html", {"change": change})


@page
def files_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    generation, at = GENERATIONS.find(request.user, generation_id, Verb.VIEW), request.GET.get("path", "")
    files, words = _files(generation), search_words(request)
    context = _frame(generation) | {"path": at, "trail": tree.trail(at), "tree": tree.opened_to(files, at)}
    if words:
        context |= {"searching": True, "listing": paged(request, tree.matching(files, words), FILES_PER_PAGE)}
    elif at in files:
        text = source.read(files, at)
        lines = paged(request, source.highlighted(at, text.plain), LINES_PER_PAGE) if text else None
        context |= {"entry": files.entries[at], "lines": lines, "editable": source.is_editable(text)}
    else:
        children = tree.children(files, at)
        readme = next((child.path for child in children if child.name.lower() == "readme.md"), "")
        text = source.read(files, readme) if readme in files else None
        shown = text.plain if text and len(text.raw) <= source.LONGEST_HIGHLIGHTED else ""
        context |= {"listing": paged(request, children, FILES_PER_PAGE), "readme": shown}
    return render(request, "projects/files.html", context | {"most_bytes": MAX_SOURCE_BYTES})


@page
def edit_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    """Edits the file at `?path=`, or without one adds a file to `?folder=`."""
    generation, at = GENERATIONS.find(request.user, generation_id, Verb.VIEW), request.GET.get("path", "")
    if not generation.version:
        raise Http404
    context = _frame(generation) | {"path": at, "form_id": f"edit-{digest(at)[:12]}"}
    if at:
        files = files_of(generation, only=at)
        text = source.read(files, at) if at in files else None
        if not (text and source.is_editable(text)):
            raise Http404
        context["text"] = text.plain
    return render(request, "projects/edit.html", context)


@page_action
def save_file(request: PageRequest, body: dict[str, Any], generation_id: UUID) -> dict[str, Any]:
    """Unlike the API, this keeps the file's encoding and line ends, which a textarea loses."""
    parent = access_parent(request.user, generation_id)
    name, text, message = (body.get(key, "") for key in ("path", "text", "message"))
    if not all(isinstance(value, str) for value in (name, text, message)):
        raise BadInput("The path, the text and the message must be text.")
    try:
        name = clean_path(name)
    except BadFiles as error:
        raise BadInput(str(error), field="path") from None
    if body.get("new") and name in files_of(parent, only=name):
        raise BadInput(f"There is already a file {name}. Open it to edit it.", field="path")
    upload = actions.prepare_edit(parent=parent, files={name: text}, keep_format=True)
    message = message.strip()[:2000] or (f"Add {name}" if body.get("new") else "")
    return {"id": actions.edit_files(user=request.user, parent=parent, upload=upload, message=message).pk}


urlpatterns = [
    path("projects", projects, name="projects"),
    path("projects/new", new_project, name="new-project"),
    path("projects/<uuid:project_id>", project_page, name="project"),
    path("generations/<uuid:generation_id>", generation_page, name="generation"),
    path("generations/<uuid:generation_id>/change", change_fragment, name="generation-change"),
    path("generations/<uuid:generation_id>/files", files_page, name="generation-files"),
    path("generations/<uuid:generation_id>/edit", edit_page, name="generation-edit"),
    path("generations/<uuid:generation_id>/save", save_file, name="generation-save"),
]
