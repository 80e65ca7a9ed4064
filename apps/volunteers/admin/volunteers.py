"""Volunteers, whom staff can block."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.utils import timezone

from apps.volunteers.consent import consenting
from apps.volunteers.models import Volunteer
from apps.volunteers.presence import online_visits
from apps.volunteers.sites import sites_of

MISMATCHES_SHOWN = 20


class Standing(admin.SimpleListFilter):
    title = parameter_name = "standing"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("online", "Online"), ("mismatched", "Contradicted by the server"), ("blocked", "Blocked")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Volunteer]) -> QuerySet[Volunteer]:
        chosen = {
            "online": {"pk__in": online_visits(now=timezone.now()).values("volunteer")},
            "mismatched": {"pk__in": Volunteer.objects.filter(attempts__outcome="rejected").values("pk")},
            "blocked": {"blocked": True},
        }
        return queryset.filter(**cast(dict[str, Any], chosen.get(self.value() or "", {})))


@admin.register(Volunteer)
class VolunteerAdmin(admin.ModelAdmin[Volunteer]):
    list_display = ["id", "site", "software", "trust", "record", "status", "created_at"]
    list_filter = [Standing, ("site", admin.RelatedOnlyFieldListFilter), "browser", "system"]
    list_select_related = ["site", "user", "invite"]
    list_display_links = ["id", "software"]
    list_per_page = 50
    ordering = ["-pk"]
    search_fields = ["=id", "=network"]
    readonly_fields = [
        *("site", "status", "software", "effort", "network", "trust", "record"),
        *("agreed_purpose", "agreed_at", "consent_until"),
    ]
    fields = ["blocked", *readonly_fields]
    actions = ["block", "unblock"]

    class Media:
        css = {"all": ["volunteers/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Volunteer]:
        return super().get_queryset(request).filter(site__in=sites_of(cast(User, request.user)))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Volunteer | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Volunteer, form: Any, change: bool) -> None:
        # The other columns change while the form is being handled.
        obj.save(update_fields=["blocked"])

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        mismatches = kwargs["obj"].attempts.filter(outcome="rejected").order_by("-pk")
        context["mismatches"] = mismatches.values("job_id", "entry__number", "finished_at")[:MISMATCHES_SHOWN]
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.action(description="Block the selected volunteers", permissions=["change"])
    def block(self, request: HttpRequest, queryset: QuerySet[Volunteer]) -> None:
        count = queryset.update(blocked=True)
        self.message_user(request, f"Blocked {count} volunteer{pluralize(count)}.")

    @admin.action(description="Unblock the selected volunteers", permissions=["change"])
    def unblock(self, request: HttpRequest, queryset: QuerySet[Volunteer]) -> None:
        count = queryset.update(blocked=False)
        self.message_user(request, f"Unblocked {count} volunteer{pluralize(count)}.")

    @admin.display(description="browser", ordering="browser")
    def software(self, volunteer: Volunteer) -> str:
        return f"{volunteer.browser} {volunteer.browser_version} on {volunteer.system}"

    @admin.display(description="known as")
    def trust(self, volunteer: Volunteer) -> str:
        return ", ".join(str(known) for known in (volunteer.user, volunteer.invite) if known) or "anonymous"

    @admin.display(description="results")
    def record(self, volunteer: Volunteer) -> str:
        outcomes = dict(volunteer.attempts.values_list("outcome").annotate(Count("pk")))
        good = outcomes.get("accepted", 0) + outcomes.get("confirmed", 0)
        return f"{good:,} good, {outcomes.get('rejected', 0):,} wrong, {outcomes.get('erred', 0):,} erred"

    def status(self, volunteer: Volunteer) -> str:
        now = timezone.now()
        if volunteer.blocked:
            return "blocked"
        if not consenting(Volunteer.objects.filter(pk=volunteer.pk), now=now).exists():
            return "no consent"
        return "online" if online_visits(now=now).filter(volunteer=volunteer).exists() else "away"
