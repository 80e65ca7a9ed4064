"""The parts of a job's page that change while it runs, rendered alike for the page and for its socket."""

from datetime import datetime
from typing import Any

from django.contrib.auth.context_processors import PermWrapper
from django.contrib.auth.models import AnonymousUser, User
from django.template.loader import render_to_string

from apps.dispatch.reasons import why_waiting
from apps.dispatch.scan import describe_scan
from apps.jobs.access import jobs_of
from apps.jobs.forecast import seconds_left
from apps.jobs.models import Job
from apps.monitor.shares import mismatches_of, shares_of
from apps.monitor.throughput import history_of, rates_of

PANELS = ("heading", "notices", "progress", "sidebar", "findings")
# The socket's messages have a size limit. The page with the job's code lists everything.
SHOWN = 20


def figures_of(job: Job, user: User | AnonymousUser, *, now: datetime) -> dict[str, Any]:
    scan = describe_scan(job)
    own = set(jobs_of(user).filter(pk__in=[rider.pk for rider in scan.riders]).values_list("pk", flat=True))
    context = {
        "job": job,
        "perms": PermWrapper(user),
        "waiting": why_waiting(job, now=now),
        "seconds_left": seconds_left(job, now=now),
        "seconds_run": ((job.finished_at or now) - job.started_at).total_seconds()
        if job.started_at
        else None,
        "rates": rates_of(job, now=now),
        "shares": shares_of(job),
        "cursor": scan.cursor,
        # A shared dataset carries other owners' jobs too, whose names are not this user's to read.
        "riders": [rider for rider in scan.riders if rider.pk in own][:SHOWN],
        "other_riders": len(scan.riders) - len(own),
        "counters": sorted(job.counters.items())[:SHOWN],
        "mismatches": mismatches_of(job)[:SHOWN],
        "skipped": job.skipped[:SHOWN],
    }
    panels = {name: render_to_string(f"monitor/panels/{name}.html", context) for name in PANELS}
    return {**panels, "throughput": history_of(job, now=now), "cursor": _first_cell(job, scan.cursor)}


def _first_cell(job: Job, chunk_number: int | None) -> int | None:
    if chunk_number is None or job.entry_records is None:
        return chunk_number
    entries = job.entries.filter(chunk_number__gte=chunk_number).order_by("number")
    return entries.values_list("number", flat=True).first()
