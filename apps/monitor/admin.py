"""A job's own pages, which join the job admin here because they need the apps above it."""

from collections.abc import Callable
from typing import Any, cast

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

import apps.monitor.analytics.admin  # noqa: F401
from apps.jobs.admin import MOVES, JobAdmin
from apps.jobs.answers import dataset_from_answer
from apps.jobs.forms import SettingsForm
from apps.jobs.lifecycle import amend_job
from apps.jobs.models import Job
from apps.monitor.answer_page import answer_page
from apps.monitor.entries import describe_entry
from apps.monitor.panels import measure, panels_of
from barnraise.errors import Refusal


@admin.register(Job)
class MonitoredJobAdmin(JobAdmin):
    def get_urls(self) -> list[URLPattern]:
        views: dict[str, Callable[..., HttpResponse]] = {
            "entry": self.entry_view,
            "answer": self.answer_view,
            "settings": self.settings_view,
            "move": require_POST(self.move_view),
            "reuse": require_POST(self.reuse_view),
        }
        own = [
            path(f"<int:object_id>/{name}/", self.admin_site.admin_view(view), name=f"jobs_job_{name}")
            for name, view in views.items()
        ]
        return own + super().get_urls()

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        job = self._job(request, object_id)
        panels = panels_of(job, measure(job, request.user, now=timezone.now()))
        return self._page(request, job, "monitor", panels=panels)

    def entry_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        job, number = self._job(request, object_id), request.GET.get("number", "")
        if not (number.isdecimal() and len(number) < 10):
            raise Http404
        entry = get_object_or_404(job.entries.select_related("chunk"), number=number)
        return render(request, "monitor/panels/entry.html", describe_entry(job, entry, request.user))

    def answer_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        job = self._job(request, object_id)
        try:
            return self._page(request, job, "answer", **answer_page(job, request.GET))
        except Refusal as refusal:
            return self._page(request, job, "answer", refusal=refusal)

    def settings_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        job = self._job(request, object_id, *["jobs.change_job"] * (request.method == "POST"))
        form = SettingsForm(request.POST or None, instance=self._job(request, object_id))
        if form.is_valid():
            try:
                amend_job(job, **{name: form.cleaned_data[name] for name in form.changed_data})
            except Refusal as refusal:
                form.add_error(None, str(refusal))
            else:
                self.log_change(request, job, [{"changed": {"fields": form.changed_data}}])
                messages.success(request, "The settings are saved.")
                return redirect(request.path)
        counters, params = sorted(job.counters.items()), sorted(job.params.items())
        return self._page(request, job, "settings", form=form, counters=counters, params=params)

    def move_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        job, move = self._job(request, object_id, "jobs.change_job"), request.POST.get("move", "")
        if move not in MOVES:
            raise Http404
        self.make_move(request, job, move)
        return redirect("admin:jobs_job_change", job.pk)

    def reuse_view(self, request: HttpRequest, object_id: int) -> HttpResponse:
        job = self._job(request, object_id, "datasets.add_dataset")
        try:
            dataset = dataset_from_answer(job, cast(User, request.user))
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect("admin:jobs_job_change", job.pk)
        messages.success(request, f"“{dataset}” is a dataset now. Each record is a row, {{key, value}}.")
        return redirect(reverse("admin:jobs_job_add", query={"dataset": dataset.pk}))

    def _job(self, request: HttpRequest, object_id: int | str, *permissions: str) -> Job:
        if not request.user.has_perms(["jobs.view_job", *permissions]):
            raise PermissionDenied
        job = self.get_object(request, str(object_id))
        if job is None:
            raise Http404
        return job

    def _page(self, request: HttpRequest, job: Job, tab: str, **context: Any) -> HttpResponse:
        context |= {**self.admin_site.each_context(request), "job": job, "tab": tab, "title": job.name}
        return render(request, f"monitor/job_{tab}.html", context)
