from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from engine.models import Run
from knowledge.citations.serializers import CitationSerializer
from tables import display, limits
from tables.columns import TYPES
from tables.models import KIND, STATUSES
from web.api.pagination import SEARCH_CHARACTERS
from web.api.serializers import BoundedList, ClosedSerializer, RunSerializer, StartSerializer, model_field, shows

FILTERS = (*STATUSES, "pinned")
_OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class ColumnSerializer(ClosedSerializer):
    advice = "A column takes name, ask, type, choices and model, or name, flow_id, topic and model."

    id = serializers.IntegerField(**_OPTIONAL, help_text="Send it back to keep a column's cells under a new name.")
    name = serializers.CharField(max_length=limits.NAME_CHARACTERS)
    ask = serializers.CharField(**_OPTIONAL, help_text="{Name} is the row's value in another column.")
    type = serializers.ChoiceField(TYPES, **_OPTIONAL)
    choices = BoundedList(child=serializers.CharField(), max_length=limits.CHOICES, **_OPTIONAL)
    flow_id = serializers.UUIDField(**_OPTIONAL)
    topic = serializers.CharField(**_OPTIONAL, help_text="Of each row's session. It names columns as `ask` does.")
    model = model_field()


def _columns() -> BoundedList:
    return BoundedList(child=ColumnSerializer(), min_length=1, max_length=limits.COLUMNS)


@extend_schema_field({"oneOf": [{"type": "array", "items": {"type": "object"}}, {"type": "string"}]})
class GivenRows(serializers.Field):
    """Objects, or CSV as text. In a form, a CSV or XLSX file."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, list) or not all(isinstance(row, dict) for row in data):
            raise serializers.ValidationError("Give a list of objects, CSV as text, or a CSV or XLSX file.")
        return data


class NewTableSerializer(StartSerializer):
    name = serializers.CharField(**_OPTIONAL, allow_blank=True, max_length=200)
    batch_id = serializers.UUIDField(**_OPTIONAL, help_text="Each of its sources is a row.")
    rows = GivenRows(**_OPTIONAL, help_text="In place of a batch: objects, CSV as text, or a CSV or XLSX file.")
    columns = _columns()
    pilot = serializers.IntegerField(
        **_OPTIONAL, min_value=0, max_value=limits.ROWS, help_text="Do so many rows, and wait at a `pilot` gate."
    )


class TableEditSerializer(serializers.Serializer):
    dry_run = serializers.BooleanField(default=False, help_text="Change nothing, and give only the `preview`.")


class ColumnsEditSerializer(TableEditSerializer):
    revision = serializers.IntegerField(help_text="That which your change began from.")
    columns = _columns()


class NewRowsSerializer(TableEditSerializer):
    rows = GivenRows()


class RowEditSerializer(TableEditSerializer):
    cells = serializers.DictField(required=False, help_text="Values to pin, by column. Null: there is none.")
    unpin = BoundedList(child=serializers.CharField(), required=False, max_length=limits.COLUMNS)


class CellsChoiceSerializer(TableEditSerializer):
    columns = BoundedList(child=serializers.CharField(), required=False, max_length=limits.COLUMNS)
    rows = BoundedList(
        child=serializers.IntegerField(min_value=1, max_value=2**31 - 1), required=False, max_length=limits.ROWS
    )


class RowQuerySerializer(serializers.Serializer):
    sort = serializers.CharField(required=False, help_text="A column's name, or `title`. Empty cells come last.")
    descending = serializers.BooleanField(default=False)
    column = serializers.CharField(required=False, help_text="Where `q`, `status` and `value` look. Default: any.")
    q = serializers.CharField(required=False, allow_blank=True, max_length=SEARCH_CHARACTERS, help_text="Words.")
    status = serializers.ChoiceField(FILTERS, required=False)
    value = serializers.CharField(required=False, help_text="A whole value, such as `true` or a choice.")
    differ = serializers.CharField(required=False, help_text="Only rows where this column and `column` disagree.")


class ColumnPairSerializer(serializers.Serializer):
    a = serializers.CharField(required=False, help_text="A column's name. Default: the last but one.")
    b = serializers.CharField(required=False, help_text="Default: the last.")


class CellCountsSerializer(serializers.Serializer):
    pending = serializers.IntegerField()
    found = serializers.IntegerField()
    absent = serializers.IntegerField()
    stale = serializers.IntegerField()
    failed = serializers.IntegerField()


class TableProgressSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    rows_left = serializers.IntegerField(help_text="Those with a cell still to be asked for.")
    cells = CellCountsSerializer()
    columns = serializers.DictField(child=CellCountsSerializer())


@shows(KIND)
class TableSerializer(RunSerializer):
    name = serializers.CharField(source="title")
    batch_id = serializers.UUIDField(source="table.batch_id", allow_null=True)
    revision = serializers.IntegerField(source="table.revision")
    pilot = serializers.IntegerField(source="table.pilot", allow_null=True, help_text="Null once it is approved.")
    inputs = serializers.ListField(source="table.inputs", child=serializers.CharField(), help_text="Given fields.")
    columns = serializers.SerializerMethodField()
    progress = serializers.SerializerMethodField()

    @extend_schema_field(ColumnSerializer(many=True))
    def get_columns(self, run: Run) -> list[dict[str, Any]]:
        return display.shown_columns(run.table)

    @extend_schema_field(TableProgressSerializer)
    def get_progress(self, run: Run) -> dict[str, Any]:
        return display.progress(run.table)


class TablePreviewSerializer(serializers.Serializer):
    """What it takes to fill the table after the edit."""

    rows = serializers.IntegerField()
    cells = serializers.IntegerField()
    calls = serializers.IntegerField(help_text="A flow's count once one of its sessions has ended.")
    sessions = serializers.IntegerField()
    estimated_tokens = serializers.IntegerField()
    estimated_cost = serializers.FloatField(allow_null=True, help_text="Dollars, or null if any part has no price.")
    added = serializers.IntegerField(help_text="Rows.")
    replaced = serializers.IntegerField()
    removed = serializers.IntegerField()
    pins_lost = serializers.IntegerField(help_text="People's values in the columns that go.")


class EditedTableSerializer(TableSerializer):
    preview = TablePreviewSerializer()


class TableCellSerializer(serializers.Serializer):
    status = serializers.ChoiceField(STATUSES)
    value = serializers.JSONField(allow_null=True)
    citations = CitationSerializer(many=True)
    pinned = serializers.BooleanField()
    author_name = serializers.CharField(allow_null=True, help_text="Who pinned it.")
    error = serializers.CharField(allow_null=True)
    cost = serializers.FloatField(allow_null=True, help_text="Its share of its calls, or its session's, in dollars.")
    duration_ms = serializers.IntegerField(allow_null=True)
    log_id = serializers.UUIDField(allow_null=True, help_text="The step that wrote it.")
    session_id = serializers.UUIDField(allow_null=True)


class TableRowSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    title = serializers.CharField()
    source_id = serializers.UUIDField(allow_null=True)
    cells = serializers.DictField(child=TableCellSerializer(), help_text="By name: the inputs, and the columns.")


class EditedRowSerializer(TableRowSerializer):
    preview = TablePreviewSerializer()


class TableRowsSerializer(serializers.Serializer):
    results = TableRowSerializer(many=True)
    next = serializers.CharField(allow_null=True)
    count = serializers.IntegerField(help_text="Of all the rows that match.")


class TableExportSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField()
    inputs = serializers.ListField(child=serializers.CharField())
    columns = ColumnSerializer(many=True)
    rows = TableRowSerializer(many=True)


class ComparedColumnSerializer(serializers.Serializer):
    name = serializers.CharField()
    cells = serializers.IntegerField(help_text="Those that a model made, and that are current.")
    failed = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True, help_text="Dollars for all of them.")
    mean_duration_ms = serializers.FloatField(allow_null=True)


class ComparisonSerializer(serializers.Serializer):
    compared = serializers.IntegerField(help_text="Rows in which both are found or absent.")
    agreed = serializers.IntegerField()
    rows = serializers.ListField(child=serializers.IntegerField(), help_text="The ids of those that disagree.")
    columns = ComparedColumnSerializer(many=True)
