from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from engine.admin import DeletesByAction, ReadOnlyAdmin, link, list_link
from engine.admin.display import links
from knowledge import actions
from knowledge.models import Answer, Batch, QueryTable, SearchIndex, Shard, Source
from knowledge.uses import runs_reading


@admin.register(Batch)
class BatchAdmin(DeletesByAction, ReadOnlyAdmin):
    list_display = ("name", "owner", "contents", "created_at")
    list_filter = ("created_at",)
    search_fields = ("name", "owner__username")
    extra_fields = ("contents", "used_by")
    actions = ["refetch"]

    def contents(self, batch: Batch) -> str:
        return list_link(Source, "Sources", batch=batch.pk)

    def used_by(self, batch: Batch) -> str:
        return links(*map(link, runs_reading(batch).order_by("-id")[:30]))

    def has_refetch_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("research.change_batch")

    @admin.action(permissions=["refetch"], description="Fetch the web pages of selected batches again")
    def refetch(self, request: HttpRequest, queryset: QuerySet) -> None:
        def refetch(batch: Batch) -> None:
            for problem in actions.refetch_sources(batch=batch, user=batch.owner)[1]:
                self.message_user(request, problem, "warning")

        self.act_on_each(request, queryset, refetch, "fetched", is_slow=True)

    def deleted_with(self, rows: list[Any]) -> list[QuerySet]:
        return [Source.objects.filter(batch__in=rows)]

    def delete_model(self, request: HttpRequest, obj: Batch) -> None:
        actions.delete_batch(batch=obj, user=obj.owner, force=True)


@admin.register(Source)
class SourceAdmin(DeletesByAction, ReadOnlyAdmin):
    list_display = ("title", "batch", "format", "characters", "created_at", "replaced_at")
    list_defer = ("text", "page_starts", "sections")
    list_filter = ("format", "created_at", ("replaced_at", admin.EmptyFieldListFilter))
    search_fields = ("title", "url", "batch__name")
    extra_fields = ("versions",)

    def versions(self, source: Source) -> str:
        return list_link(Source, "All versions", lineage=source.lineage)

    def delete_model(self, request: HttpRequest, obj: Source) -> None:
        actions.delete_source(source=obj, user=obj.batch.owner, force=True)


@admin.register(QueryTable)
class QueryTableAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "source__title", "problem", "created_at")
    list_select_related = ("source",)
    list_defer = ("shape", "source__text")
    search_fields = ("source__title", "problem")


@admin.register(SearchIndex)
class SearchIndexAdmin(ReadOnlyAdmin):
    is_internal = True
    list_display = ("__str__", "owner", "batch", "embedded_by", "failures", "error")
    list_filter = ("needs_operator",)
    search_fields = ("batch__name", "owner__username", "error")
    extra_fields = ("contents",)

    def contents(self, index: SearchIndex) -> str:
        return list_link(Shard, "Shards", index=index.pk)


@admin.register(Shard)
class ShardAdmin(ReadOnlyAdmin):
    is_internal = True
    list_display = ("__str__", "index", "text_id", "embedder")
    list_select_related = ("index__batch", "index__owner")
    list_defer = ("passages", "words", "vectors")
    search_fields = ("index__batch__name", "embedder")


@admin.register(Answer)
class AnswerAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "run", "run__status", "batch", "asked_by")
    list_defer = ("content", "citations", "claims", "shares", "source_ids")
    search_fields = ("question", "batch__name", "asked_by__username")
