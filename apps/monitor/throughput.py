"""Records a second, by volunteers and by the server, from the accepted attempts."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import DateTimeField, F, Func, Q, Sum, Value

from apps.jobs.models import Attempt, Job

POINTS = 60
WINDOW_SECONDS = 10
ON_SERVER = Q(by=Attempt.By.SERVER)
SUMS = {
    "volunteers": Sum("records", filter=~ON_SERVER, default=0),
    "server": Sum("records", filter=ON_SERVER, default=0),
}


@dataclass(frozen=True)
class Rates:
    volunteers: float
    server: float


def rates_of(job: Job, *, now: datetime) -> Rates | None:
    """Over the last few seconds, or over the whole of a job that has ended. None if nothing is on record."""
    accepted = job.attempts.filter(outcome=Attempt.Outcome.ACCEPTED)
    if job.started_at is None or (job.finished_at and not accepted.exists()):
        return None
    window = timedelta(seconds=max(WINDOW_SECONDS, 3 * job.entry_ms / 1000))
    since = job.started_at if job.finished_at else max(job.started_at, now - window)
    seconds = max(((job.finished_at or now) - since).total_seconds(), 0.001)
    sums = accepted.filter(finished_at__gte=since).aggregate(**SUMS)
    return Rates(sums["volunteers"] / seconds, sums["server"] / seconds)


def history_of(job: Job, *, now: datetime) -> dict[str, Any] | None:
    """A chart for frontend/charts, or None while there is too little to draw."""
    if job.started_at is None:
        return None
    seconds = ((job.finished_at or now) - job.started_at).total_seconds()
    # Steps that double keep the points still as the job goes on. One shorter than an entry shows noise.
    step = timedelta(seconds=2 ** math.ceil(math.log2(max(seconds / POINTS, job.entry_ms / 1000, 1))))
    starts = [job.started_at + step * number for number in range(int(seconds / step.total_seconds()))]
    if len(starts) < 3:
        return None
    binned = Func(
        Value(step),
        F("finished_at"),
        Value(job.started_at),
        function="date_bin",
        output_field=DateTimeField(),
    )
    accepted = job.attempts.filter(outcome=Attempt.Outcome.ACCEPTED)
    sums: dict[datetime, Any] = {row["start"]: row for row in accepted.values(start=binned).annotate(**SUMS)}
    if not sums:
        return None
    series = [
        {
            "name": who.capitalize(),
            "values": [sums[start][who] / step.total_seconds() if start in sums else 0 for start in starts],
        }
        for who in SUMS
    ]
    x = [(start + step - job.started_at).total_seconds() for start in starts]
    return {
        "kind": "line",
        "title": "Records a second",
        "xLabel": "seconds since the start",
        "x": x,
        "series": series,
        "height": 170,
    }
