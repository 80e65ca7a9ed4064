"""What the monitor shows of one cell."""

from itertools import islice
from typing import Any

from django.contrib.auth.models import AnonymousUser, User

from apps.datasets.access import datasets_open_to
from apps.datasets.preview import records_of
from apps.jobs.models import Attempt, Job, ScheduleEntry
from apps.jobs.tables import brief
from barnraise.errors import Refusal

SHOWN_ATTEMPTS = 20
SHOWN_RECORDS = 3


def describe_entry(job: Job, entry: ScheduleEntry, user: User | AnonymousUser) -> dict[str, Any]:
    attempts = entry.attempts.defer("output").select_related("volunteer").order_by("-pk")[:SHOWN_ATTEMPTS]
    # The dataset's owner may have stopped sharing it since the job ran.
    readable = datasets_open_to(user).filter(pk=job.dataset_id).exists()
    return {
        "records": _first_records(entry) if readable else [],
        "job": job,
        "entry": entry,
        "first": entry.chunk.first_record + entry.start + 1,
        "last": entry.chunk.first_record + entry.stop,
        "attempts": [(attempt, _seconds(attempt), _timings(attempt)) for attempt in attempts],
    }


def _first_records(entry: ScheduleEntry) -> list[str]:
    count = min(SHOWN_RECORDS, entry.stop - entry.start)
    try:
        return [brief(shown.record) for shown in islice(records_of(entry.chunk, entry.start), count)]
    except Refusal as refusal:
        return [str(refusal)]


def _seconds(attempt: Attempt) -> float | None:
    return (attempt.finished_at - attempt.leased_at).total_seconds() if attempt.finished_at else None


def _timings(attempt: Attempt) -> dict[str, float]:
    return {phase: ms for phase in Attempt.PHASES if (ms := getattr(attempt, f"{phase}_ms")) is not None}
