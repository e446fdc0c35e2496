from typing import Any

from rest_framework import serializers

from knowledge import limits
from knowledge.models import Batch, Source
from web.api.serializers import OptionalText


class BatchSerializer(serializers.ModelSerializer):
    source_count = serializers.IntegerField(read_only=True)
    characters = serializers.IntegerField(read_only=True)

    class Meta:
        model = Batch
        fields = ["id", "name", "source_count", "characters", "created_at"]
        read_only_fields = ["created_at"]


class SourceSerializer(serializers.ModelSerializer):
    batch_id = serializers.UUIDField()
    url = OptionalText()
    pages = serializers.SerializerMethodField()

    class Meta:
        model = Source
        fields = read_only_fields = ["id", "batch_id", "title", "format", "url", "characters", "pages", "created_at"]

    def get_pages(self, source: Source) -> int | None:
        return len(source.page_starts) or None


class SourceTextSerializer(SourceSerializer):
    page_starts = serializers.ListField(child=serializers.IntegerField(), help_text="The offset of each page.")

    class Meta(SourceSerializer.Meta):
        fields = read_only_fields = [*SourceSerializer.Meta.fields, "page_starts", "text"]


class BatchDetailSerializer(BatchSerializer):
    sources = SourceSerializer(source="listed_sources", many=True, read_only=True)

    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "sources"]


class NewSourceSerializer(serializers.Serializer):
    """One of `text`, `url` and `file`."""

    title = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=limits.TITLE_CHARACTERS)
    text = serializers.CharField(required=False, trim_whitespace=False)
    url = serializers.CharField(required=False, max_length=limits.URL_CHARACTERS)
    file = serializers.FileField(required=False, allow_empty_file=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        files = self.initial_data.getlist("file") if hasattr(self.initial_data, "getlist") else []
        if len(attrs.keys() - {"title"}) != 1 or len(files) > 1:
            raise serializers.ValidationError("Send one source: a text, a url or a file.")
        return attrs


class PassageSerializer(serializers.Serializer):
    source_id = serializers.UUIDField()
    source_title = serializers.CharField()
    page = serializers.IntegerField(allow_null=True)
    text = serializers.CharField()
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    score = serializers.FloatField()
