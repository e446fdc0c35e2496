from research.serializers.sessions import ResearchSerializer

__all__ = ["ResearchSerializer"]
