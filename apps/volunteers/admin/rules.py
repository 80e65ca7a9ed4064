"""The minimum versions of browsers and systems."""

from urllib.parse import urlencode

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse

from apps.volunteers.models import BrowserRule


@admin.register(BrowserRule)
class BrowserRuleAdmin(admin.ModelAdmin[BrowserRule]):
    list_display = ["family", "kind", "minimum"]
    list_editable = ["minimum"]

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.rule_for)
        return [path("for/", view, name="volunteers_browserrule_for"), *super().get_urls()]

    def rule_for(self, request: HttpRequest) -> HttpResponse:
        """The rule for one family, or a form that starts it."""
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        kind, family = (request.GET.get(name, "").replace("\0", "") for name in ("kind", "family"))
        if rule := BrowserRule.objects.filter(kind=kind, family__iexact=family).first():
            return redirect("admin:volunteers_browserrule_change", rule.pk)
        start = urlencode({"kind": kind, "family": family})
        return redirect(f"{reverse('admin:volunteers_browserrule_add')}?{start}")
