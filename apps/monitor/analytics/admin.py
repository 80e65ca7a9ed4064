from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import URLPattern, path

from apps.jobs.access import jobs_of
from apps.monitor.analytics.report import report_on
from apps.monitor.models import Analytics


@admin.register(Analytics)
class AnalyticsAdmin(admin.ModelAdmin[Analytics]):
    """Two read-only pages, for whoever may view jobs, over the jobs that they may view."""

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.report_view)
        return [
            path("", view, name="monitor_analytics_changelist"),
            path("job/<int:job_id>/", view, name="monitor_analytics_job"),
        ]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("jobs.view_job")

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": self.has_module_permission(request)}

    def report_view(self, request: HttpRequest, job_id: int | None = None) -> HttpResponse:
        if not self.has_module_permission(request):
            raise PermissionDenied
        jobs = jobs_of(request.user)
        context: dict[str, Any] = {**self.admin_site.each_context(request), "title": "Analytics"}
        page = "overall"
        if job_id is not None:
            job = get_object_or_404(jobs, pk=job_id)
            jobs, page = jobs.filter(pk=job_id), "job"
            context |= {"job": job, "tab": "analytics", "title": job.name}
        context |= report_on(jobs, by=request.GET.get("by", ""))
        return render(request, f"monitor/analytics/{page}.html", context)
