import re
from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from knox import admin as knox_admin  # noqa: F401  Registers its own page, which the one below replaces.
from knox.models import AuthToken

from engine.admin import DeletesByAction, LongListAdmin, ReadOnlyAdmin, block, choice_filter, list_link
from engine.errors import Conflict
from engine.models import MonthlyUsage, Run, SpendingCap, StepExecutionLog
from web.access import SHAREABLE
from web.accounts.actions import delete_user, revoke_token
from web.accounts.sharing import take_back
from web.live.webhooks.actions import delete_webhook
from web.models import Delivery, IdempotencyKey, Share, TokenName, User, Webhook


class CapInline(admin.StackedInline):
    model = SpendingCap


@admin.register(User)
class UserAdmin(DeletesByAction, auth_admin.UserAdmin):
    list_display = ("username", "email", "is_active", "is_staff", "last_login", "runs", "usage", "tokens")
    ordering = ("username",)

    def get_inlines(self, request: HttpRequest, obj: Any) -> Any:
        return [CapInline] if obj else []

    def usage(self, user: User) -> str:
        return list_link(MonthlyUsage, "Usage", owner=user.pk)

    def runs(self, user: User) -> str:
        return list_link(Run, "Runs", owner=user.pk)

    @admin.display(description="API tokens")
    def tokens(self, user: User) -> str:
        return list_link(AuthToken, "Tokens", user=user.pk)

    def deleted_with(self, rows: list[Any]) -> list[QuerySet]:
        relations: Any = User._meta.get_fields(include_hidden=True)
        owned = [
            relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows})
            for relation in relations
            if relation.one_to_many and relation.field.name == "owner"
        ]
        logs = StepExecutionLog.objects.filter(run__owner__in=rows)
        return [*owned, logs, AuthToken.objects.filter(user__in=rows)]

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        if obj == request.user:
            raise Conflict("You are signed in as this user. Ask another administrator to delete it.")
        delete_user(user=obj)


admin.site.unregister(AuthToken)


@admin.register(AuthToken)
class TokenAdmin(ReadOnlyAdmin):
    """Knox's page makes tokens, and can be searched for their first characters. This one only revokes them."""

    actions = ["revoke"]
    list_display = ("name", "user", "created")
    list_display_links = None
    list_filter = ("created",)
    search_fields = ("user__username",)
    ordering = ("-created",)
    fields = ("name", "user", "created")

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        names = TokenName.objects.filter(digest=OuterRef("digest")).values("name")
        return super().get_queryset(request).annotate(given_name=Subquery(names))

    def name(self, token: Any) -> str:
        return token.given_name or "Unnamed"

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup == "user" or lookup.startswith("created__")

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("knox.delete_authtoken")

    @admin.action(permissions=["revoke"], description="Revoke selected tokens")
    def revoke(self, request: HttpRequest, queryset: QuerySet) -> None:
        def revoke_one(token: AuthToken) -> None:
            self.log_change(request, token.user, f"Revoked the API token “{self.name(token)}”.")
            revoke_token(token=token)

        self.act_on_each(request, queryset, revoke_one, "revoked")


@admin.register(TokenName)
class TokenNameAdmin(ReadOnlyAdmin):
    list_display = fields = ("name", "user")
    search_fields = ("name", "user__username")


@admin.register(IdempotencyKey)
class IdempotencyKeyAdmin(LongListAdmin):
    list_display = ("key", "user", "status", "created_at")
    list_defer = ("body",)
    list_filter = ("created_at",)
    search_fields = ("key", "user__username")
    fields = ("user", "key", "fingerprint", "status", "answer", "run_id", "created_at")

    def answer(self, row: IdempotencyKey) -> str:
        return block(re.sub(r"whsec_[\w+/=]+", "whsec_…", row.body))


@admin.register(Share)
class ShareAdmin(DeletesByAction, ReadOnlyAdmin):
    list_display = ("__str__", "owner", "user", "group", "role", "prompts", "created_at")
    list_filter = ("role", "prompts", choice_filter("kind", lambda: sorted(SHAREABLE)))
    search_fields = ("owner__username", "user__username", "group__name")

    def id_fields(self) -> list[str]:
        return [*super().id_fields(), "target_id"]

    def delete_model(self, request: HttpRequest, obj: Share) -> None:
        take_back(share=obj)


@admin.register(Webhook)
class WebhookAdmin(DeletesByAction, ReadOnlyAdmin):
    """Shows neither the secret nor the address past its host."""

    list_display = ("host", "owner", "events", "format", "enabled", "created_at")
    fields = (*list_display, "quiet_until", "sent")
    search_fields = ("owner__username",)

    @admin.display(description="deliveries")
    def sent(self, webhook: Webhook) -> str:
        return list_link(Delivery, "Deliveries", webhook=webhook.pk)

    def delete_model(self, request: HttpRequest, obj: Webhook) -> None:
        delete_webhook(webhook=obj)


@admin.register(Delivery)
class DeliveryAdmin(ReadOnlyAdmin):
    list_display = ("event", "webhook", "status", "next_try_at", "created_at")
    list_defer = ("body", "tries")
    list_filter = ("status", "created_at")
    search_fields = ("event", "webhook__owner__username")
