from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, QueryDict
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from engine.errors import BadInput, TooLarge
from engine.models import Run
from engine.slow import slow_work
from engine.text.clean import clean, clean_json
from tables import actions, display, limits, serializers
from tables.access import TABLES
from tables.exports import export
from tables.files import rows_in_file, rows_in_text
from tables.models import KIND, Table
from web.access import Verb, runs_of
from web.api.base import WAIT, ApiView, Request
from web.api.exports import ExportView
from web.api.pagination import LIMIT, limit_of, next_url, whole_number
from web.api.parsers import JsonParser, load_json
from web.api.serializers import RunSerializer, show_run

PAGING = [OpenApiParameter("limit", LIMIT), OpenApiParameter("offset", int, description="Rows to pass over.")]
_JSON_IN_A_FORM = ("columns", "budget")


class TakesRows(ApiView):
    parser_classes = [JsonParser, MultiPartParser]

    def read_with_rows(self, serializer: type[Serializer]) -> dict[str, Any]:
        """In a form, `rows` is a file, and the fields that have parts are JSON."""
        body: Any = self.request.data
        if isinstance(body, QueryDict):
            body = {name: _from_form(name, value) for name, value in body.dict().items()}
        if isinstance(rows := body.get("rows"), UploadedFile):
            if (rows.size or 0) > limits.FILE_BYTES:
                raise TooLarge(f"A file of rows has at most {limits.FILE_BYTES // 2**20} MB.")
            body["rows"] = rows_in_file(rows.read())
        elif isinstance(rows, str):
            body = body | {"rows": rows_in_text(rows)}
        return self.read(serializer, body=body)


def _from_form(name: str, value: Any) -> Any:
    if isinstance(value, str) and name in _JSON_IN_A_FORM:
        return clean_json(load_json(f'{{"{name}": {value}}}')[name])
    return clean(value) if isinstance(value, str) else value


class Edits(ApiView):
    def edited(self, table: Table, preview: dict[str, Any], status: int = 200) -> Response:
        run = Run.objects.get(id=table.pk)
        return self.run_response(run, status, data=show_run(run, self.request) | {"preview": preview})

    def after_wait(self, run: Run, answer: Response) -> Response:
        preview = {name: value for name, value in answer.data.items() if name == "preview"}
        return Response(show_run(run, self.request) | preview, answer.status_code)


class TableList(TakesRows):
    @extend_schema(responses=RunSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.page(runs_of(request.user).filter(kind=KIND), RunSerializer)

    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        return self.read_with_rows(serializers.NewTableSerializer)

    @extend_schema(
        parameters=[WAIT], request=serializers.NewTableSerializer, responses={201: serializers.TableSerializer}
    )
    def post(self, request: Request) -> Response:
        """Ask the same questions of each source of a batch, or of each row given, or play a flow on each."""
        return self.run_response(actions.start_table(user=request.user, **self.prepared).run, 201)


class TableDetail(Edits):
    @extend_schema(parameters=[WAIT], responses=serializers.TableSerializer)
    def get(self, request: Request, table_id: UUID) -> Response:
        return self.run_response(TABLES.find(request.user, table_id, Verb.VIEW).run)

    @extend_schema(
        parameters=[WAIT], request=serializers.ColumnsEditSerializer, responses=serializers.EditedTableSerializer
    )
    def patch(self, request: Request, table_id: UUID) -> Response:
        """Replace the list of columns. Only new and changed ones run, and those that name them."""
        table = TABLES.find(request.user, table_id, Verb.EDIT)
        fields = self.read(serializers.ColumnsEditSerializer)
        with slow_work(request.user.id):
            return self.edited(table, actions.set_columns(table=table, user=request.user, **fields))


class RowList(TakesRows, Edits):
    @extend_schema(
        operation_id="tables_rows_list",
        parameters=[serializers.RowQuerySerializer, *PAGING],
        responses=serializers.TableRowsSerializer,
    )
    def get(self, request: Request, table_id: UUID) -> Response:
        table = TABLES.find(request.user, table_id, Verb.VIEW)
        offset = whole_number(request.query_params.get("offset", "0"), "offset")
        numbers = display.select_rows(table, **self.read_query(serializers.RowQuerySerializer))
        end = offset + limit_of(request)
        following = next_url(request, "offset", end) if end < len(numbers) else None
        rows = display.shown_rows(table, numbers[offset:end])
        return Response({"results": rows, "next": following, "count": len(numbers)})

    def prepare(self, request: Request, **kwargs: Any) -> dict[str, Any]:
        table = TABLES.find(request.user, kwargs["table_id"], Verb.EDIT)
        return self.read_with_rows(serializers.NewRowsSerializer) | {"table": table}

    @extend_schema(
        parameters=[WAIT], request=serializers.NewRowsSerializer, responses={201: serializers.EditedTableSerializer}
    )
    def post(self, request: Request, table_id: UUID) -> Response:
        """Add to a table of given rows."""
        return self.edited(self.prepared["table"], actions.add_rows(user=request.user, **self.prepared), 201)


class RowDetail(ApiView):
    @extend_schema(responses=serializers.TableRowSerializer)
    def get(self, request: Request, table_id: UUID, row: int) -> Response:
        return Response(_shown_row(TABLES.find(request.user, table_id, Verb.VIEW), row))

    @extend_schema(request=serializers.RowEditSerializer, responses=serializers.EditedRowSerializer)
    def patch(self, request: Request, table_id: UUID, row: int) -> Response:
        """Pin a person's values, or unpin them. Columns that name them run again."""
        table = TABLES.find(request.user, table_id, Verb.EDIT)
        preview = actions.edit_row(
            table=table, user=request.user, number=row, **self.read(serializers.RowEditSerializer)
        )
        return Response(_shown_row(table, row) | {"preview": preview})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, table_id: UUID, row: int) -> Response:
        actions.delete_row(table=TABLES.find(request.user, table_id, Verb.EDIT), user=request.user, number=row)
        return Response(status=204)


def _shown_row(table: Table, number: int) -> dict[str, Any]:
    if not (shown := display.show(table, table.rows.filter(number=number))):
        raise Http404
    return shown[0]


class Refresh(Edits):
    @extend_schema(
        parameters=[WAIT], request=serializers.TableEditSerializer, responses=serializers.EditedTableSerializer
    )
    def post(self, request: Request, table_id: UUID) -> Response:
        """Take in the batch's new and replaced sources."""
        table = TABLES.find(request.user, table_id, Verb.EDIT)
        fields = self.read(serializers.TableEditSerializer)
        return self.edited(table, actions.refresh(table=table, user=request.user, **fields))


class Rerun(Edits):
    only_failed = False

    @extend_schema(
        parameters=[WAIT], request=serializers.CellsChoiceSerializer, responses=serializers.EditedTableSerializer
    )
    def post(self, request: Request, table_id: UUID) -> Response:
        """Ask again for the cells of these `columns` and `rows`: at `retry` only the failed, and never a pinned one."""
        table = TABLES.find(request.user, table_id, Verb.EDIT)
        fields = self.read(serializers.CellsChoiceSerializer)
        if not (self.only_failed or fields.keys() & {"columns", "rows"}):
            raise BadInput("Say which columns or rows to ask again.", field="columns")
        return self.edited(table, actions.rerun(table=table, user=request.user, only_failed=self.only_failed, **fields))


class Comparison(ApiView):
    @extend_schema(parameters=[serializers.ColumnPairSerializer], responses=serializers.ComparisonSerializer)
    def get(self, request: Request, table_id: UUID) -> Response:
        """Where two columns disagree, with each one's cost and time."""
        table = TABLES.find(request.user, table_id, Verb.VIEW)
        names = [*table.inputs, *(column.name for column in table.columns)][-2:]
        pair = {"a": names[0], "b": names[-1]} | self.read_query(serializers.ColumnPairSerializer)
        return Response(display.compare(table, **pair))


class TableExport(ExportView):
    """Every row. All but Markdown have the quotes."""

    access = TABLES
    json_serializer = serializers.TableExportSerializer

    def write(self, row: Table, *, quotes: bool) -> str | bytes:
        with slow_work(self.request.user.id):
            return export(row, self.extension)


urlpatterns = [
    path("api/tables", TableList.as_view()),
    path("api/tables/<uuid:table_id>", TableDetail.as_view()),
    path("api/tables/<uuid:table_id>/rows", RowList.as_view()),
    path("api/tables/<uuid:table_id>/rows/<int:row>", RowDetail.as_view()),
    path("api/tables/<uuid:table_id>/refresh", Refresh.as_view()),
    path("api/tables/<uuid:table_id>/retry", Rerun.as_view(only_failed=True)),
    path("api/tables/<uuid:table_id>/rerun", Rerun.as_view()),
    path("api/tables/<uuid:table_id>/compare", Comparison.as_view()),
    *TableExport.routes("api/tables/<uuid:table_id>", "csv", "xlsx", "json", "md"),
]
