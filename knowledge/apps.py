from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        from engine.workflow import register_chore
        from knowledge.search import embedding, indexing, kept

        register_chore(indexing.index_words)
        register_chore(embedding.embed_passages)
        register_chore(kept.forget_deleted)
