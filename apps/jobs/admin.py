"""The list of jobs, making one, and deleting. apps.monitor adds each job's own pages, and registers this."""

from collections.abc import Callable, Iterable
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from apps.jobs import admin_workbench as workbench
from apps.jobs import lifecycle
from apps.jobs.access import jobs_of
from apps.jobs.models import Job
from barnraise.errors import Refusal

MOVES: dict[str, Callable[[Job], None]] = {
    "pause": lifecycle.pause_job,
    "resume": lifecycle.resume_job,
    "cancel": lifecycle.cancel_job,
    "retry": lifecycle.retry_job,
}


def _bulk(move: str) -> Any:
    def make_moves(jobs_admin: "JobAdmin", request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            jobs_admin.make_move(request, job, move)

    make_moves.__name__ = move
    return admin.action(make_moves, description=f"{move.capitalize()} selected jobs", permissions=["change"])


class JobAdmin(admin.ModelAdmin[Job]):
    list_display = ["name", "status", "progress", "dataset", "audience", "submitted"]
    list_filter = ["state", "audience"]
    search_fields = ["name", "purpose", "dataset__name"]
    actions = [_bulk(move) for move in MOVES]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        jobs = jobs_of(request.user).order_by("-pk")
        return jobs.select_related("dataset", "owner").defer("code", "log", "skipped")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [*self.list_display, "owner"] if request.user.is_superuser else list(self.list_display)

    @admin.display(description="State", ordering="state")
    def status(self, job: Job) -> str:
        return format_html('<span class="pill {}">{}</span>', job.state, job.get_state_display())

    @admin.display
    def progress(self, job: Job) -> str:
        bar = '<progress value="{0}" max="{1}" title="{0} of {1} entries"></progress>'
        return format_html(bar, job.entries_done, job.entries_total)

    @admin.display(ordering="created_at")
    def submitted(self, job: Job) -> str:
        return naturaltime(job.created_at)

    def get_urls(self) -> list[URLPattern]:
        views = {
            "try": require_POST(workbench.try_view),
            "sample": require_POST(workbench.sample_view),
            "preview": workbench.preview_view,
        }
        may_add = permission_required("jobs.add_job", raise_exception=True)
        own = [
            path(f"{name}/", self.admin_site.admin_view(may_add(view)), name=f"jobs_job_{name}")
            for name, view in views.items()
        ]
        return own + super().get_urls()

    def add_view(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        if request.method == "POST":
            return workbench.start_view(request, lambda job: self.log_addition(request, job, [{"added": {}}]))
        context = self.admin_site.each_context(request) | workbench.blank_form(request)
        return render(request, "jobs/workbench.html", context)

    def make_move(self, request: HttpRequest, job: Job, move: str) -> None:
        try:
            MOVES[move](job)
        except Refusal as refusal:
            messages.warning(request, str(refusal))
        else:
            self.log_change(request, job, f"{move.capitalize()}.")

    def get_deleted_objects(self, jobs: Iterable[Job], request: HttpRequest) -> Any:
        """Django's own list would load every entry and attempt, and ask for permission to delete each."""
        named = [f"{job.name}, with its answer and side files. Its dataset stays." for job in jobs]
        return named, {"jobs": len(named)}, set(), []

    def delete_model(self, request: HttpRequest, job: Job) -> None:
        lifecycle.delete_job(job)

    def delete_queryset(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        for job in jobs:
            lifecycle.delete_job(job)
