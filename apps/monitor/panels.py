"""The parts of a job's page that change while it runs, rendered alike for the page and for its socket."""

from datetime import datetime
from typing import Any

from django.contrib.auth.context_processors import PermWrapper
from django.contrib.auth.models import AnonymousUser, User
from django.template.loader import render_to_string

from apps.dispatch.reasons import why_waiting
from apps.jobs.access import jobs_of
from apps.jobs.forecast import seconds_left
from apps.jobs.models import Job
from apps.jobs.schedule import next_entry, riders_of
from apps.monitor.shares import mismatches_of, shares_of
from apps.monitor.throughput import history_of, rates_of

PANELS = ("heading", "notices", "progress", "sidebar", "findings", "log")
# The socket's messages have a size limit. The page with the job's code lists everything.
SHOWN = 20


def measure(job: Job, user: User | AnonymousUser, *, now: datetime) -> dict[str, Any]:
    """The figures that take queries over the job's attempts, and so are read less often than its cells."""
    riders = riders_of(job) if job.state == Job.State.RUNNING else []
    own = set(jobs_of(user).filter(pk__in=[rider.pk for rider in riders]).values_list("pk", flat=True))
    return {
        "perms": PermWrapper(user),
        "waiting": why_waiting(job, now=now),
        "seconds_left": seconds_left(job, now=now),
        "seconds_run": job.started_at and ((job.finished_at or now) - job.started_at).total_seconds(),
        "rates": rates_of(job, now=now),
        "history": history_of(job, now=now),
        "shares": (shares := shares_of(job)),
        "computed": sum(share.computed for share in shares),
        # A shared dataset carries other owners' jobs too, whose names are not this user's to read.
        "riders": [rider for rider in riders if rider.pk in own][:SHOWN],
        "other_riders": len(riders) - len(own),
        "mismatches": list(mismatches_of(job)[:SHOWN]),
    }


def panels_of(job: Job, measured: dict[str, Any]) -> dict[str, Any]:
    """Each panel's HTML by name, the throughput chart, and the cell at the scan's cursor."""
    entry = next_entry(job) if job.state == Job.State.RUNNING else None
    context = {**measured, "job": job, "cursor": entry and entry.chunk_number, "skipped": job.skipped[:SHOWN]}
    context["counters"] = sorted(job.counters.items())[:SHOWN]
    panels = {name: render_to_string(f"monitor/panels/{name}.html", context) for name in PANELS}
    return {
        **panels,
        "throughput": measured["history"],
        "cursor": entry and entry.number,
    }
