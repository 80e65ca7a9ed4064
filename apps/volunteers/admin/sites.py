"""Sites, each with its snippet, policy lines and funnel."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from apps.volunteers.admin.copying import CopyingAdmin
from apps.volunteers.embedding import policy_lines, snippet_for, tidy_origin
from apps.volunteers.funnel import DAYS, funnel_of
from apps.volunteers.models import Site
from apps.volunteers.presence import online_visits
from apps.volunteers.sites import own_site, server_address, sites_of
from barnraise.errors import Refusal


class SiteForm(forms.ModelForm[Site]):
    class Meta:
        widgets = {"purpose": forms.Textarea({"rows": 3}), "origins": forms.Textarea({"rows": 3})}

    def clean_origins(self) -> str:
        try:
            origins = map(tidy_origin, self.cleaned_data["origins"].replace(",", " ").split())
            return "\n".join(dict.fromkeys(origins))
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def clean_purpose(self) -> str:
        # Line ends differ between clients, and any change here asks every visitor again.
        return "\n".join(self.cleaned_data["purpose"].splitlines())


@admin.register(Site)
class SiteAdmin(CopyingAdmin[Site]):
    form = SiteForm
    list_display = ["name", "where", "online", "enabled"]
    search_fields = ["name", "origins"]
    actions = None

    def get_queryset(self, request: HttpRequest) -> QuerySet[Site]:
        own_site()
        return sites_of(cast(User, request.user))

    def get_fields(self, request: HttpRequest, obj: Site | None = None) -> list[Any]:
        if obj and obj.own:
            return ["name", "purpose", "asks", "survey", "enabled"]
        managers = ["managers"] if cast(User, request.user).is_superuser else []
        return ["name", "purpose", "origins", "owners", *managers, "asks", "survey", "enabled"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"owners": [request.user.pk]}

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        permission = "jobs.add_job" if db_field.name == "owners" else "volunteers.change_site"
        # Someone who has since lost the role stays listed, or the next save would drop them unseen.
        listed = self.get_queryset(request).values(db_field.name)
        able = ModelBackend().with_perm(permission)
        people = User.objects.filter(Q(pk__in=able) | Q(pk__in=listed))
        kwargs |= {"queryset": people.order_by("username"), "widget": forms.CheckboxSelectMultiple}
        return super().formfield_for_manytomany(db_field, request, **kwargs)

    def has_delete_permission(self, request: HttpRequest, obj: Site | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.own)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would list every volunteer, and demand the right to delete each kind of row that goes too.
        (site,) = objs
        return [str(site)], {"sites": 1, "volunteers": site.volunteers.count()}, set(), []

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        if not change:
            form.instance.managers.add(request.user)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if site := kwargs.get("obj"):
            server = server_address(request)
            context |= {
                "snippet": snippet_for(site, server),
                "policy": ";\n".join(policy_lines(server)),
                "funnel": funnel_of(site, now=timezone.now()),
                "funnel_days": DAYS,
            }
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.display(description="origins")
    def where(self, site: Site) -> str:
        return "This server’s own pages" if site.own else ", ".join(site.origins.split())

    @admin.display(description="volunteers online")
    def online(self, site: Site) -> int:
        return online_visits(now=timezone.now()).filter(volunteer__site=site).count()
