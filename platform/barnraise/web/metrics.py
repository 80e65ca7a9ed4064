"""Prometheus metrics. They are read from Postgres, so every web process gives the same figures."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Count, F, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from apps.datasets.models import Dataset
from apps.jobs.models import Attempt, Job, ServerWorker
from apps.volunteers.presence import online_visits
from barnraise.web.health import redis_answers


def gauge(name: str, meaning: str, value: float | None) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"barnraise_{name}", meaning, value=value or 0)


def gauges(name: str, meaning: str, label: str, values: dict[str, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"barnraise_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


@dataclass(eq=False)
class Installation(Collector):
    now: datetime

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, rows, label, keys in [
            ("jobs", Job.objects.all(), "state", Job.State.values),
            ("datasets", Dataset.objects.all(), "state", Dataset.State.values),
            ("open_attempts", Attempt.objects.filter(outcome=Attempt.Outcome.OPEN), "by", Attempt.By.values),
        ]:
            counts = dict(rows.order_by().values_list(label).annotate(Count("pk")))
            meaning = f"The number of {name.replace('_', ' ')}."
            yield gauges(name, meaning, label, {key: counts.get(key, 0) for key in keys})

        sums = Job.objects.aggregate(
            volunteers=Sum("done_by_volunteers", default=0),
            server=Sum(F("entries_done") - F("done_by_volunteers"), default=0),
            served=Sum("bytes_served"),
            saved=Sum("bytes_saved"),
        )
        done = {by: sums[by] for by in ["volunteers", "server"]}
        yield gauges("entries_done", "Accepted entries of the jobs that are stored.", "by", done)
        yield gauge("served_bytes", "Chunk bytes sent to volunteers for those jobs.", sums["served"])
        yield gauge("saved_bytes", "Chunk bytes that shared scans spared.", sums["saved"])

        running = Job.objects.filter(state=Job.State.RUNNING)
        left = running.aggregate(left=Sum(F("entries_total") - F("entries_done")))["left"]
        yield gauge("entries_left", "Entries of running jobs that are not yet accepted.", left)
        yield gauge("volunteers_online", "Volunteers' open sockets.", online_visits(now=self.now).count())
        silence = {w.name: (self.now - w.seen_at).total_seconds() for w in ServerWorker.objects.all()}
        yield gauges("worker_silent_seconds", "Time since a server worker last reported.", "worker", silence)
        yield gauge("redis_up", "1 if Redis answers.", redis_answers())


def may_scrape(request: HttpRequest) -> bool:
    offered = request.headers.get("Authorization", "").encode()
    expected = f"Bearer {settings.METRICS_TOKEN}".encode()
    return bool(settings.METRICS_TOKEN and secrets.compare_digest(offered, expected)) or bool(
        getattr(request.user, "is_superuser", False)
    )


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not may_scrape(request):
        hint = "Send BARNRAISE_METRICS_TOKEN as a bearer token, or sign in as a superuser.\n"
        return HttpResponse(hint, "text/plain", status=403)
    return HttpResponse(generate_latest(Installation(timezone.now())), CONTENT_TYPE_LATEST)
