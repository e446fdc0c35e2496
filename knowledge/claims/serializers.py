from rest_framework import serializers

from knowledge.claims.drafts import KINDS, SUPPORTS


class ClaimSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="A sentence or a table row, without its markers and labels.")
    markers = serializers.ListField(child=serializers.IntegerField(), help_text="Those of its citations.")
    kind = serializers.ChoiceField(KINDS)
    support = serializers.CharField(allow_null=True, help_text=f"{', '.join(SUPPORTS)}, or null if it was not judged.")
    reason = serializers.CharField(allow_null=True)
    was = serializers.CharField(required=False, help_text="Its first words, if they failed the check and were mended.")
