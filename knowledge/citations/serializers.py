from rest_framework import serializers


class CitationSerializer(serializers.Serializer):
    """One of `Cited.citations`."""

    marker = serializers.IntegerField(help_text="The number that stands in brackets in the text.")
    source_id = serializers.UUIDField()
    source_title = serializers.CharField()
    section = serializers.CharField(allow_null=True, help_text="The heading that the quote stands under.")
    page = serializers.IntegerField(allow_null=True)
    quote = serializers.CharField(help_text="The source's text from start to end, or the result of the query.")
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    query = serializers.CharField(required=False, help_text="The SQL that gave the quote. Start and end are then 0.")
    joined = serializers.ListField(
        child=serializers.UUIDField(), required=False, help_text="The other sources that the query read."
    )
