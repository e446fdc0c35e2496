"""A project's conversation and versions, and each generation's changes and files."""

from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

from django.core.paginator import Page, Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path

from engine.errors import BadInput, Conflict
from engine.models import BUSY, Status
from engine.workflow import digest
from projects import actions
from projects.access import GENERATIONS, PROJECTS, access_change, access_files, access_parent, access_step
from projects.context.output import useful_part
from projects.display import changes, source, steps, tree, turns
from projects.files.limits import MAX_SOURCE_BYTES, BadFiles
from projects.files.paths import clean_path
from projects.files.snapshot import EMPTY, Snapshot
from projects.models import KIND, Generation, Origin, Project
from projects.versions import describe_merge, files_of, load_files
from projects.versions.branches import held_by, undone_in
from projects.versions.shown import Shown
from projects.workflow.sandboxed import sandbox
from web.access import Verb, may
from web.api.pagination import search_words, searched
from web.kinds import Kind, register_kind
from web.shell import PageRequest, number_in, page, page_action, paged

CHANGES_PER_PAGE = 25
FILES_PER_PAGE = 200
LINES_PER_PAGE = 5000
TURNS_PER_PAGE = 10
STEPS_OF_A_TURN = 6
STEPS_PER_PAGE = 30
_OF_A_PARENT = ("parent__changes", "parent__review_feedback", "parent__check_result", "parent__untracked")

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
    rows = searched(rows, request, "name")
    rows = rows.only("name", "version_count", "created_at", "active_generation__file_count")
    return render(request, "projects/projects.html", {"projects": paged(request, rows)})


@page
def new_project(request: PageRequest) -> HttpResponse:
    context = {"start": request.GET.get("from"), "has_sandbox": bool(sandbox())}
    return render(request, "projects/new_project.html", context)


@page
def again_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    """The form for a new project, filled in from an earlier try."""
    context = {"earlier": access_files(request.user, generation_id), "has_sandbox": bool(sandbox())}
    return render(request, "projects/new_project.html", context)


@page
def project_page(request: PageRequest, project_id: UUID) -> HttpResponse:
    """The conversation. Its first page has the newest turns, and each page reads downwards."""
    project = PROJECTS.find(request.user, project_id, Verb.VIEW)
    rows = project.generations.select_related("run", "author", "parent", "merged_from").order_by("-pk")
    shown = paged(request, rows.defer("draft_edit", "to_review", *_OF_A_PARENT), TURNS_PER_PAGE)
    generations = list(shown)[::-1]
    waiting = project.generations.filter(run__status=Status.WAITING).exclude(pk__in=[row.pk for row in generations])
    context = _project_frame(request, project, generations) | {
        "turns": turns.turns_of(generations, STEPS_OF_A_TURN),
        "shown": shown,
        "waiting": waiting.select_related("run").only("run").order_by("-pk")[:TURNS_PER_PAGE],
        # The next request starts with the model and the budget of the last.
        "last_run": next((row.run for row in reversed(generations) if row.is_played), None),
        # Tokens carry no run, so one turn streams at a time.
        "streaming": next((row for row in reversed(generations) if row.run.status in BUSY), None),
    }
    return render(request, "projects/project.html", context)


@page
def versions_page(request: PageRequest, project_id: UUID) -> HttpResponse:
    project = PROJECTS.find(request.user, project_id, Verb.VIEW)
    rows = project.versions.reverse().select_related("run", "author", "parent")
    versions = paged(request, rows.defer(*_OF_A_PARENT))
    return render(
        request, "projects/versions.html", _project_frame(request, project, versions) | {"versions": versions}
    )


def _project_frame(request: PageRequest, project: Project, shown: Iterable[Generation]) -> dict[str, Any]:
    return {
        "project": project,
        "active": project.active_generation,
        "in_project": True,
        "may_edit": may(request.user, Verb.EDIT, project),
        **_standing(project, shown),
        "has_sandbox": bool(sandbox()),
    }


def _standing(project: Project, generations: Iterable[Generation]) -> dict[str, Collection[UUID]]:
    """The versions among these whose changes the active one never had, and those that it has taken back."""
    numbers, active = {row.pk: row.version for row in generations if row.version}, project.active_generation
    if not (numbers and active):
        return {"unmerged": (), "undone": ()}
    held = held_by(active, since=min(numbers.values()))
    return {"unmerged": numbers.keys() - held.keys(), "undone": undone_in(active)}


def _may_rewind(request: PageRequest, generation: Generation) -> bool:
    """Another try at a first version is another project, which only the owner can make."""
    verb = Verb.EDIT if generation.parent_id else Verb.OWN
    return generation.source in (Origin.ITERATE, Origin.GENERATE) and may(request.user, verb, generation.project)


def _has_files(generation: Generation) -> bool:
    return bool(generation.version) or generation.file_changes.exists()


def _frame(request: PageRequest, generation: Generation) -> dict[str, Any]:
    """A share of the run alone opens nothing else of its project."""
    project = generation.project
    return {
        "in_project": may(request.user, Verb.VIEW, project),
        "may_edit": may(request.user, Verb.EDIT, project),
        "active": project.active_generation,
        "last_run": generation.run if generation.is_played else None,
        **_standing(project, [generation]),
        "run": generation.run,
        "generation": generation,
        "project": project,
        "has_files": _has_files(generation),
        "has_sandbox": bool(sandbox()),
        "is_active": project.active_generation_id == generation.pk,
    }


def _files(generation: Generation) -> Snapshot:
    """Empty until there is a draft: a page stays open while one is written, or is sent back."""
    return load_files(generation.project_id, generation.pk) if _has_files(generation) else EMPTY


def _compared(request: PageRequest, generation: Generation) -> tuple[int | None, Shown]:
    """The version that `?against=` names, if any, and what differs from it or else from the parent."""
    asked = number_in(request, "against") if may(request.user, Verb.VIEW, generation.project) else None
    other = generation.project.versions.filter(version=asked).first() if asked else None
    if other:
        return other.version, Shown(files_of(other), _files(generation), generation.renames)
    return None, access_change(request.user, generation, _files(generation))


@page
def generation_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    generation = GENERATIONS.find(request.user, generation_id, Verb.VIEW)
    most_steps = None if request.GET.get("steps") == "all" else STEPS_PER_PAGE
    context = _frame(request, generation) | {"turn": turns.turns_of([generation], most_steps)[0]}
    if generation.changes is not None and (context["in_project"] or generation.source != Origin.IMPORT):
        against, shown = _compared(request, generation)
        changed = changes.between(shown.before, shown.after, shown.renames)
        others = generation.project.versions.exclude(pk=generation.pk).exclude(pk=generation.parent_id)
        context |= {
            "against": against,
            "changed": paged(request, changed, CHANGES_PER_PAGE),
            "left_out": shown.left_out,
            "others": others.reverse().values_list("pk", "version") if context["in_project"] else (),
            "merge": describe_merge(generation.changes, generation.file_count or 0),
        }
    if generation.source == Origin.GENERATE and generation.project.design and not generation.changes:
        context["written"] = set(generation.file_changes.values_list("path", flat=True))
    read = generation.run.events.filter(type="context_selected").order_by("seq").values_list("data", flat=True)
    return render(request, "projects/generation.html", context | {"read": read.last()})


@page
def change_fragment(request: PageRequest, generation_id: UUID) -> HttpResponse:
    """One file's diff, for those too long to come with the page."""
    _, shown = _compared(request, GENERATIONS.find(request.user, generation_id, Verb.VIEW))
    changed = changes.between(shown.before, shown.after, shown.renames)
    change = next((change for change in changed if change.path == request.GET.get("path")), None)
    return render(request, "projects/change.html", {"change": change})


@page
def step_fragment(request: PageRequest, generation_id: UUID) -> HttpResponse:
    """The output and the diff of the step with this `?number=`."""
    generation = GENERATIONS.find(request.user, generation_id, Verb.VIEW)
    log = (
        steps.shown_logs().filter(run=generation.run, number=number_in(request, "number") or 0).defer("prompt").first()
    )
    context: dict[str, Any] = {"generation": generation, "log": log}
    if log:
        data, context["may_rewind"] = log.data or {}, _may_rewind(request, generation)
        context |= {
            "command": data.get("command") or data.get("arguments", {}).get("command"),
            # A reply that is an edit says no more than its diff.
            "output": "" if log.model else useful_part(log.output, turns.OUTPUT_TOKENS),
        }
        if data.get("changed"):
            shown = access_step(request.user, generation, log.number)
            changed = changes.between(shown.before, shown.after, shown.renames)
            context |= {"changed": changed[:CHANGES_PER_PAGE], "more": len(changed[CHANGES_PER_PAGE:])}
            context["left_out"] = shown.left_out
    return render(request, "projects/step.html", context)


@page
def merge_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    """All that a merge into the active version would bring, which after a rollback is more than this one change."""
    generation = access_files(request.user, generation_id)
    context = _frame(request, generation) | {"merging": True}
    try:
        start = actions.preview_merge(version=generation)
    except Conflict as conflict:
        return render(request, "projects/merge.html", context | {"refusal": str(conflict)})
    changed = paged(request, changes.between(start.parent, start.files, start.merged.renames), CHANGES_PER_PAGE)
    context |= {"brought": start.brought, "conflicts": list(start.merged.conflicts), "changed": changed}
    return render(request, "projects/merge.html", context)


@page
def files_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    generation, at = access_files(request.user, generation_id), request.GET.get("path", "")
    files, words = _files(generation), search_words(request)
    context = _frame(request, generation) | {"path": at, "trail": tree.trail(at), "tree": tree.opened_to(files, at)}
    if words:
        context |= {"searching": True, "listing": paged(request, tree.matching(files, words), FILES_PER_PAGE)}
    elif at in files:
        text = source.read(files, at)
        lines = _lines(request, source.highlighted(at, text.plain)) if text else None
        context |= {"entry": files.entries[at], "lines": lines, "editable": source.is_editable(text)}
    else:
        children = tree.children(files, at)
        readme = next((child.path for child in children if child.name.lower() == "readme.md"), "")
        text = source.read(files, readme) if readme in files else None
        shown = text.plain if text and len(text.raw) <= source.LONGEST_HIGHLIGHTED else ""
        context |= {
            "listing": paged(request, children, FILES_PER_PAGE),
            "readme": source.prose(shown, generation.pk, at),
        }
    return render(request, "projects/files.html", context | {"most_bytes": MAX_SOURCE_BYTES})


def _lines(request: PageRequest, lines: list[Any]) -> "Page[Any]":
    """The page that is asked for, or else the one that has `?line=`."""
    holding = ((number_in(request, "line") or 1) - 1) // LINES_PER_PAGE + 1
    return Paginator(lines, LINES_PER_PAGE).get_page(request.GET.get("page") or holding)


@page
def edit_page(request: PageRequest, generation_id: UUID) -> HttpResponse:
    """Edits the file at `?path=`, or without one adds a file to `?folder=`."""
    generation, at = access_parent(request.user, generation_id), request.GET.get("path", "")
    if not generation.version:
        raise Http404
    context = _frame(request, generation) | {"path": at, "form_id": f"edit-{digest(at)[:12]}"}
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
    path("projects/<uuid:project_id>/versions", versions_page, name="project-versions"),
    path("generations/<uuid:generation_id>", generation_page, name="generation"),
    path("generations/<uuid:generation_id>/again", again_page, name="generation-again"),
    path("generations/<uuid:generation_id>/change", change_fragment, name="generation-change"),
    path("generations/<uuid:generation_id>/step", step_fragment, name="generation-step"),
    path("generations/<uuid:generation_id>/merge", merge_page, name="generation-merge"),
    path("generations/<uuid:generation_id>/files", files_page, name="generation-files"),
    path("generations/<uuid:generation_id>/edit", edit_page, name="generation-edit"),
    path("generations/<uuid:generation_id>/save", save_file, name="generation-save"),
]
