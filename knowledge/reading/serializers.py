from typing import Any

from rest_framework import serializers


class CoverageSerializer(serializers.Serializer):
    source_id = serializers.UUIDField()
    title = serializers.CharField()
    read = serializers.FloatField(help_text="The share of its text that a model was shown, from 0 to 1.")


def coverage_field(**kwargs: Any) -> CoverageSerializer:
    return CoverageSerializer(many=True, read_only=True, help_text="Each source, and how much was read.", **kwargs)
