import io
from typing import Any
from uuid import UUID

from django.db.models import F
from django.http import Http404, HttpResponse
from django.urls import path
from django.utils.http import content_disposition_header
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response

from engine.errors import BadInput
from engine.models import Run
from engine.text.clean import clean
from projects import actions
from projects.access import GENERATIONS, PROJECTS, access_change, access_files, access_parent, access_step
from projects.api_steps import Rewind
from projects.api_versions import MergeVersion, RevertVersion, ReviewVersion, listed
from projects.files.archive import write_zip
from projects.files.diff import patch
from projects.files.limits import MAX_FILES, MAX_JSON_BYTES
from projects.files.paths import name_of
from projects.models import KIND, Generation
from projects.serializers import (
    AskSerializer,
    ChangedFilesSerializer,
    EditedGenerationSerializer,
    EditSerializer,
    FileSerializer,
    GenerationChangeSerializer,
    GenerationSerializer,
    ImportedProjectSerializer,
    ImportSerializer,
    IterateSerializer,
    NewGenerationSerializer,
    ProjectChangeSerializer,
    ProjectSerializer,
    SyncedSerializer,
    SyncSerializer,
    UploadReportSerializer,
)
from projects.versions import files_of
from web.access import Verb, runs_of
from web.api.base import WAIT, ApiView, Request
from web.api.pagination import limit_of, next_url
from web.api.parsers import JsonParser
from web.api.serializers import RunSerializer, show_run
from web.downloads import download

BYTES = {"type": "string", "format": "binary"}


class UploadView(ApiView):
    """Takes files as JSON or a zip, byte for byte."""

    parser_classes = [JsonParser, MultiPartParser]
    max_body = MAX_JSON_BYTES
    verbatim = True


class ProjectList(UploadView):
    @extend_schema(
        parameters=[OpenApiParameter("checkout", str, description="Only your own that were imported with this key.")],
        responses=ProjectSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        if checkout := clean(request.query_params.get("checkout", "")):
            projects = PROJECTS.owned_by(request.user).filter(checkout=checkout)
        else:
            projects = PROJECTS.visible_to(request.user)
        return self.page(projects.defer("design"), ProjectSerializer)

    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        fields = self.read(ImportSerializer)
        own = {name: fields.pop(name) for name in ("name", "checks", "checkout", "untracked") if name in fields}
        return own | {"upload": actions.prepare_import(**fields)}

    @extend_schema(request=ImportSerializer, responses={201: ImportedProjectSerializer})
    def post(self, request: Request) -> Response:
        """Import a project. Its files become version 1."""
        project, upload = actions.import_project(user=request.user, **self.prepared), self.prepared["upload"]
        return Response(ProjectSerializer(project).data | UploadReportSerializer(upload).data, 201)


class ProjectDetail(ApiView):
    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(ProjectSerializer(PROJECTS.find(request.user, project_id, Verb.VIEW)).data)

    @extend_schema(request=ProjectChangeSerializer, responses=ProjectSerializer)
    def patch(self, request: Request, project_id: UUID) -> Response:
        project, fields = PROJECTS.find(request.user, project_id, Verb.EDIT), self.read(ProjectChangeSerializer)
        if active_id := fields.pop("active_generation_id", None):
            fields["active"] = GENERATIONS.find(request.user, active_id, Verb.VIEW)
        return Response(ProjectSerializer(actions.change_project(user=request.user, project=project, **fields)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, project_id: UUID) -> Response:
        """Delete the project with all its versions."""
        actions.delete_project(user=request.user, project=PROJECTS.find(request.user, project_id, Verb.OWN))
        return Response(status=204)


class VersionList(ApiView):
    ordering = "version"

    @extend_schema(responses=GenerationSerializer(many=True))
    def get(self, request: Request, project_id: UUID) -> Response:
        """Oldest first."""
        project = PROJECTS.find(request.user, project_id, Verb.VIEW)
        runs = Run.objects.filter(generation__project=project).select_related(
            "generation__project", "generation__author"
        )
        return self.page(runs.annotate(version=F("generation__version")).exclude(version=None), GenerationSerializer)


class GenerationList(ApiView):
    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(runs_of(request.user).filter(kind=KIND), RunSerializer)

    @extend_schema(parameters=[WAIT], request=NewGenerationSerializer, responses={201: GenerationSerializer})
    def post(self, request: Request) -> Response:
        """Generate a new project."""
        generation = actions.generate_project(user=request.user, **self.read(NewGenerationSerializer))
        return self.run_response(generation.run, 201)


class Iterate(ApiView):
    @extend_schema(parameters=[WAIT], request=IterateSerializer, responses={201: GenerationSerializer})
    def post(self, request: Request) -> Response:
        """Change a version by prompt. Every file that the edit does not name stays as it is."""
        fields = self.read(IterateSerializer)
        parent = access_parent(request.user, fields.pop("parent_generation_id"))
        return self.run_response(actions.iterate_project(user=request.user, parent=parent, **fields).run, 201)


class AskVersion(ApiView):
    @extend_schema(parameters=[WAIT], request=AskSerializer, responses={201: GenerationSerializer})
    def post(self, request: Request) -> Response:
        """Ask about a version. The generation ends with an answer, and changes nothing."""
        fields = self.read(AskSerializer)
        parent = access_parent(request.user, fields.pop("parent_generation_id"))
        return self.run_response(actions.ask_about(user=request.user, parent=parent, **fields).run, 201)


class GenerationDetail(ApiView):
    @extend_schema(parameters=[WAIT], responses=GenerationSerializer)
    def get(self, request: Request, generation_id: UUID) -> Response:
        return self.run_response(GENERATIONS.find(request.user, generation_id, Verb.VIEW).run)

    @extend_schema(parameters=[WAIT], request=GenerationChangeSerializer, responses=GenerationSerializer)
    def patch(self, request: Request, generation_id: UUID) -> Response:
        """Give a draft other checks. It is tested again, and a gate that shows the old outcome is withdrawn."""
        generation, fields = access_parent(request.user, generation_id), self.read(GenerationChangeSerializer)
        return self.run_response(actions.change_checks(user=request.user, generation=generation, **fields).run)


class FileList(UploadView):
    @extend_schema(responses=FileSerializer(many=True))
    def get(self, request: Request, generation_id: UUID) -> Response:
        """A version's files by path. Of a generation that is not a version, those of its draft.

        Unlike other lists, one page may hold them all.
        """
        files, limit = files_of(access_files(request.user, generation_id)), limit_of(request, most=MAX_FILES)
        cursor = request.query_params.get("cursor", "")
        paths = [name for name in files if name > cursor]
        rows = [{"path": name, **files.entries[name]._asdict()} for name in paths[:limit]]
        following = next_url(request, "cursor", paths[limit - 1]) if len(paths) > limit else None
        return Response({"results": rows, "next": following})

    def prepare(self, request: Request, **kwargs: Any) -> tuple[Generation, str, actions.Upload]:
        parent, fields = access_parent(request.user, kwargs["generation_id"]), self.read(EditSerializer)
        return parent, fields.pop("message"), actions.prepare_edit(parent=parent, **fields)

    @extend_schema(request=EditSerializer, responses={201: EditedGenerationSerializer})
    def post(self, request: Request, generation_id: UUID) -> Response:
        """Store a person's own changes as a child version. An archive replaces all the files, unless `overlay`."""
        parent, message, upload = self.prepared
        generation = actions.edit_files(user=request.user, parent=parent, upload=upload, message=message)
        return Response(show_run(generation.run) | UploadReportSerializer(upload).data, 201)


class ChangedFiles(ApiView):
    @extend_schema(responses=ChangedFilesSerializer)
    def get(self, request: Request, generation_id: UUID) -> Response:
        """The files in which a version or a draft differs from its parent."""
        changes = access_files(request.user, generation_id).file_changes.order_by("path")
        rows = list(changes.values("path", "executable", sha256=F("blob__sha256"), size=F("blob__size")))
        removed = [row["path"] for row in rows if not row["sha256"]]
        return Response({"files": [row for row in rows if row["sha256"]], "removed": removed})


class Checkout(UploadView):
    def prepare(self, request: Request, **kwargs: Any) -> actions.Sync:
        parent = access_parent(request.user, kwargs["generation_id"])
        return actions.prepare_sync(parent=parent, **self.read(SyncSerializer))

    @extend_schema(request=SyncSerializer, responses=SyncedSerializer)
    def post(self, request: Request, generation_id: UUID) -> Response:
        """Take in a checkout's files. Changes that were made elsewhere, and that the checkout lacks, are kept."""
        generation, combined = actions.sync_checkout(user=request.user, prepared=self.prepared), self.prepared.combined
        lacking, overruled = listed(combined.lacking), listed(combined.overruled)
        return Response({"generation": show_run(generation.run), "lacking": lacking, "overruled": overruled})


class FileContent(ApiView):
    @extend_schema(operation_id="generations_file_content", responses={(200, "application/octet-stream"): BYTES})
    def get(self, request: Request, generation_id: UUID, file_path: str) -> HttpResponse:
        files = files_of(access_files(request.user, generation_id), only=file_path)
        if file_path not in files:
            raise Http404
        response = download(files.read(file_path).data, "application/octet-stream", title="file", extension="bin")
        response["Content-Disposition"] = content_disposition_header(True, name_of(file_path)) or "attachment"
        return response


class Download(ApiView):
    @extend_schema(responses={(200, "application/zip"): BYTES})
    def get(self, request: Request, generation_id: UUID) -> HttpResponse:
        """A zip with the files at its root."""
        generation, archive = access_files(request.user, generation_id), io.BytesIO()
        write_zip(files_of(generation), archive, generation.run.created_at)
        return download(archive.getvalue(), "application/zip", title=_title(generation), extension="zip")


class Diff(ApiView):
    @extend_schema(
        parameters=[
            OpenApiParameter("against", UUID, description="A generation. The parent by default."),
            OpenApiParameter("step", int, description="A step's number: only what that step changed."),
        ],
        responses={(200, "text/x-diff"): str},
    )
    def get(self, request: Request, generation_id: UUID) -> HttpResponse:
        """A patch that `git apply` accepts."""
        generation = GENERATIONS.find(request.user, generation_id, Verb.VIEW)
        if against := request.query_params.get("against"):
            access_files(request.user, generation_id)
            before = files_of(access_files(request.user, _as_id(against)))
            content = patch(before, files_of(generation), generation.renames)
        elif step := request.query_params.get("step"):
            content = access_step(request.user, generation, _as_step(generation, step)).patch()
        else:
            content = access_change(request.user, generation, files_of(generation)).patch()
        return download(content, "text/x-diff; charset=utf-8", title=_title(generation), extension="patch")


def _as_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise BadInput("against must be the id of a generation.", field="against") from None


def _as_step(generation: Generation, text: str) -> int:
    if not (text.isdecimal() and len(text) < 15 and generation.run.logs.filter(number=int(text)).exists()):
        raise BadInput("step must be the number of one of this generation's steps.", field="step")
    return int(text)


def _title(generation: Generation) -> str:
    return f"{generation.project.name[:45]} {f'v{generation.version}' if generation.version else 'draft'}"


urlpatterns = [
    path("api/projects", ProjectList.as_view()),
    path("api/projects/<uuid:project_id>", ProjectDetail.as_view()),
    path("api/projects/<uuid:project_id>/versions", VersionList.as_view()),
    path("api/generations", GenerationList.as_view()),
    path("api/generations/iterate", Iterate.as_view()),
    path("generations/iterate", Iterate.as_view(schema=None)),
    path("api/generations/ask", AskVersion.as_view()),
    path("api/generations/<uuid:generation_id>", GenerationDetail.as_view()),
    path("api/generations/<uuid:generation_id>/merge", MergeVersion.as_view()),
    path("api/generations/<uuid:generation_id>/revert", RevertVersion.as_view()),
    path("api/generations/<uuid:generation_id>/review", ReviewVersion.as_view()),
    path("api/generations/<uuid:generation_id>/rewind", Rewind.as_view()),
    path("api/generations/<uuid:generation_id>/checkout", Checkout.as_view()),
    path("api/generations/<uuid:generation_id>/changes", ChangedFiles.as_view()),
    path("api/generations/<uuid:generation_id>/files", FileList.as_view()),
    path("api/generations/<uuid:generation_id>/files/<path:file_path>", FileContent.as_view(), name="generation-file"),
    path("api/generations/<uuid:generation_id>/download", Download.as_view(), name="generation-download"),
    path("api/generations/<uuid:generation_id>/diff", Diff.as_view(), name="generation-diff"),
]
