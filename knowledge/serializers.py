from typing import Any

from rest_framework import serializers

from knowledge import limits
from knowledge.models import Batch, Source
from web.api.serializers import OptionalText


class BatchSerializer(serializers.ModelSerializer):
    source_count = serializers.IntegerField(read_only=True)
    characters = serializers.IntegerField(read_only=True)
    indexed = serializers.BooleanField(read_only=True, help_text="False while search by meaning is being prepared.")

    class Meta:
        model = Batch
        fields = ["id", "name", "source_count", "characters", "indexed", "origin", "index_ahead", "created_at"]
        read_only_fields = ["created_at"]
        extra_kwargs = {"origin": {"write_only": True, "help_text": "Any key, to find it again with `?origin=`."}}


class SourceSerializer(serializers.ModelSerializer):
    batch_id = serializers.UUIDField()
    url = OptionalText()
    pages = serializers.SerializerMethodField()
    encoding = OptionalText(read_only=True, help_text="How a text file's bytes were read.")
    warnings = serializers.ListField(child=serializers.CharField(), read_only=True, help_text="What could not be read.")
    filename = OptionalText(read_only=True, help_text="Of the original, if there is one to download.")
    sha256 = serializers.CharField(read_only=True, allow_null=True, help_text="Of the original's bytes.")
    author_name = serializers.CharField(source="added_by.username", allow_null=True, default=None)
    replaces = serializers.UUIDField(source="replaces_id", allow_null=True, help_text="The version before this one.")

    class Meta:
        model = Source
        fields = read_only_fields = [
            "id",
            "batch_id",
            "title",
            "format",
            "url",
            "characters",
            "pages",
            "encoding",
            "warnings",
            "filename",
            "sha256",
            "author_name",
            "replaces",
            "replaced_at",
            "created_at",
        ]

    def get_pages(self, source: Source) -> int | None:
        return len(source.page_starts) or None


class SourceNameSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    title = serializers.CharField()


class AddedSourceSerializer(SourceSerializer):
    """The source that was added, or the first that a zip gave."""

    sources = SourceSerializer(many=True, required=False, help_text="Only of a zip: every source that it gave.")
    refused = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Only of a zip: each file that was left out, and why."
    )

    class Meta(SourceSerializer.Meta):
        fields = [*SourceSerializer.Meta.fields, "sources", "refused"]


class SourceTextSerializer(SourceSerializer):
    page_starts = serializers.ListField(child=serializers.IntegerField(), help_text="The offset of each page.")

    class Meta(SourceSerializer.Meta):
        fields = read_only_fields = [*SourceSerializer.Meta.fields, "page_starts", "text"]


class EmbeddingUsageSerializer(serializers.Serializer):
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True, help_text="Dollars, or null if the model has no price.")


class BatchSearchSerializer(serializers.Serializer):
    embedder = serializers.CharField(allow_null=True, help_text="Null if search by meaning is off.")
    progress = serializers.FloatField(help_text="The share of the passages that is prepared, from 0 to 1.")
    notice = serializers.CharField(allow_null=True, help_text="Why search goes by words alone, in whole or part.")


class BatchDetailSerializer(BatchSerializer):
    sources = SourceSerializer(source="listed_sources", many=True, read_only=True)
    search = BatchSearchSerializer(read_only=True)
    usage = EmbeddingUsageSerializer(read_only=True, help_text="Of a provider's embedding model.")

    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "search", "usage", "sources"]


class NewVersionSerializer(serializers.Serializer):
    """One of `text`, `url` and `file`."""

    title = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=limits.TITLE_CHARACTERS)
    text = serializers.CharField(required=False, trim_whitespace=False)
    url = serializers.CharField(required=False, max_length=limits.URL_CHARACTERS)
    file = serializers.FileField(required=False, allow_empty_file=True, help_text="A document, or a zip of documents.")
    encoding = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=40,
        help_text="Of a text file. Detected if left out.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        files = self.initial_data.getlist("file") if hasattr(self.initial_data, "getlist") else []
        if len(attrs.keys() & {"text", "url", "file"}) != 1 or len(files) > 1:
            raise serializers.ValidationError("Send one source: a text, a url or a file.")
        if attrs.get("encoding") and "file" not in attrs:
            raise serializers.ValidationError({"encoding": "Only a file has an encoding to state."})
        return attrs


class NewSourceSerializer(NewVersionSerializer):
    """One of `text`, `url` and `file`."""

    if_same_name = serializers.ChoiceField(
        ["add", "replace", "refuse"],
        required=False,
        help_text="When the batch has a file of this name with other content. It is added beside that unless you say.",
    )


class RefetchedSerializer(serializers.Serializer):
    replaced = SourceSerializer(many=True, help_text="The new version of each page whose text has changed.")
    problems = serializers.ListField(child=serializers.CharField(), help_text="Each page that could not be read.")


class ForceSerializer(serializers.Serializer):
    force = serializers.BooleanField(
        default=False, help_text="Even if other people's runs use it. They keep their quotes."
    )


class PassageSerializer(serializers.Serializer):
    source_id = serializers.UUIDField()
    source_title = serializers.CharField()
    section = serializers.CharField(allow_null=True, help_text="The heading that it stands under.")
    page = serializers.IntegerField(allow_null=True)
    text = serializers.CharField()
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    score = serializers.FloatField()
