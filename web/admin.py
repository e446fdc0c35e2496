import re
from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from knox import admin as knox_admin  # noqa: F401  Registers its own page, which the one below replaces.
from knox.models import AuthToken

from engine.admin import DeletesByAction, LongListAdmin, ReadOnlyAdmin, block, choice_filter, list_link
from engine.admin.base import BaseAdmin
from engine.errors import Conflict
from engine.models import MonthlyUsage, Run, SpendingCap, StepExecutionLog
from web.access import SHAREABLE
from web.accounts.actions import delete_user, described, revoke_token
from web.accounts.joining import invitation_path, unlink
from web.accounts.sharing import take_back
from web.live.webhooks.actions import delete_webhook
from web.models import (
    Delivery,
    Firing,
    IdempotencyKey,
    Identity,
    Invitation,
    Schedule,
    Share,
    TokenName,
    User,
    Webhook,
)
from web.schedules.actions import change_schedule, delete_schedule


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
    list_display = ("name", "user", "scope", "created")
    list_display_links = None
    list_filter = ("created",)
    search_fields = ("user__username",)
    ordering = ("-created",)
    fields = ("name", "user", "scope", "created")

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return described(super().get_queryset(request))

    def name(self, token: Any) -> str:
        return token.name or "Unnamed"

    def scope(self, token: Any) -> str:
        return token.scope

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
    is_internal = True
    list_display = fields = ("user", "name", "scope")
    search_fields = ("name", "user__username")


@admin.register(Identity)
class IdentityAdmin(DeletesByAction, ReadOnlyAdmin):
    list_display = ("subject", "user", "issuer", "created_at")
    search_fields = ("subject", "user__username")

    def delete_model(self, request: HttpRequest, obj: Identity) -> None:
        unlink(identity=obj)


@admin.register(Invitation)
class InvitationAdmin(BaseAdmin):
    list_display = ("__str__", "made_by", "expires_at")
    search_fields = ("note",)
    filter_horizontal = ("groups",)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: Any, obj: Invitation, form: Any, change: bool) -> None:
        obj.made_by = request.user
        obj.save()

    def response_add(self, request: HttpRequest, obj: Invitation, post_url_continue: str | None = None) -> HttpResponse:
        """Only its maker ever sees the link, since whoever has it can join the groups."""
        link = request.build_absolute_uri(invitation_path(obj))
        self.message_user(request, f"Send this link to one person. It is not shown again: {link}")
        return super().response_add(request, obj, post_url_continue)


@admin.register(IdempotencyKey)
class IdempotencyKeyAdmin(LongListAdmin):
    is_internal = True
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


@admin.register(Schedule)
class ScheduleAdmin(DeletesByAction, ReadOnlyAdmin):
    actions = ["turn_off", *DeletesByAction.actions]
    list_display = ("__str__", "owner", "enabled", "next_at", "failures", "times")
    list_filter = ("enabled",)
    search_fields = ("owner__username", "topic")

    def times(self, schedule: Schedule) -> str:
        return list_link(Firing, "Times", schedule=schedule.pk)

    @admin.action(permissions=["delete"], description="Turn off selected schedules")
    def turn_off(self, request: HttpRequest, queryset: QuerySet) -> None:
        def turn_off_one(schedule: Schedule) -> None:
            change_schedule(schedule=schedule, enabled=False)

        self.act_on_each(request, queryset, turn_off_one, "turned off")

    def delete_model(self, request: HttpRequest, obj: Schedule) -> None:
        delete_schedule(schedule=obj)


@admin.register(Firing)
class FiringAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "schedule", "outcome", "run")
    list_filter = ("outcome",)
    search_fields = ("schedule__owner__username", "note")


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
