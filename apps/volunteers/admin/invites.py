"""The links that make their holders trusted volunteers."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.utils import timezone

from apps.accounts.trust import default_trusted_group
from apps.volunteers.admin.copying import CopyingAdmin
from apps.volunteers.models import Invite
from apps.volunteers.sites import server_address
from apps.volunteers.trust import live_invite


@admin.register(Invite)
class InviteAdmin(CopyingAdmin[Invite]):
    list_display = ["label", "group", "works", "used_by", "expires_at", "created_at"]
    list_select_related = ["group"]
    fields = ["label", "group", "expires_at", "revoked"]
    actions = ["revoke"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Invite]:
        """A link opens a group's data to its holder, so only the group's own members see or make one."""
        user, invites = cast(User, request.user), super().get_queryset(request)
        return invites if user.is_superuser else invites.filter(group__in=user.groups.all())

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if not (user := cast(User, request.user)).is_superuser:
            kwargs["queryset"] = user.groups.all()
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def get_readonly_fields(self, request: HttpRequest, obj: Invite | None = None) -> list[str]:
        return ["group"] if obj else []

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"group": default_trusted_group().pk}

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if (invite := kwargs.get("obj")) and self.works(invite):
            context["link"] = f"{server_address(request)}/?invite={invite.code}"
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.action(description="Revoke the selected links", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Invite]) -> None:
        count = queryset.update(revoked=True)
        self.message_user(
            request, f"Revoked {count} link{pluralize(count)}. The holders are anonymous again."
        )

    @admin.display(boolean=True)
    def works(self, invite: Invite) -> bool:
        return live_invite(invite.code, now=timezone.now()) is not None

    @admin.display(description="volunteers")
    def used_by(self, invite: Invite) -> int:
        return invite.holders.count()
