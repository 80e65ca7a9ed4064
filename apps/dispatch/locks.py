"""Every query of dispatch that locks rows.

The order is job, schedule entry, attempt, volunteer, and within each by id. Settling takes all four and waits
for them. Granting and renewing take only rows that nobody holds, so they never wait and never deadlock.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from django.db.models import Model, QuerySet

from apps.jobs.models import Attempt, Job, ScheduleEntry
from apps.jobs.schedule import unscanned
from apps.volunteers.models import Volunteer

Row = TypeVar("Row", bound=Model)

RIDERS_SQL = """
SELECT entry.*
  FROM unnest(%s::bigint[]) job(id), unnest(%s::int[], %s::int[]) chunk(number, most),
       LATERAL (SELECT * FROM jobs_scheduleentry
                 WHERE job_id = job.id AND chunk_number = chunk.number
                   AND state = 'waiting' AND needs = 'anyone'
                 ORDER BY number LIMIT chunk.most FOR NO KEY UPDATE SKIP LOCKED) entry
"""


def free(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.select_for_update(skip_locked=True, no_key=True, of=["self"])


def update_free(rows: QuerySet[Row], **fields: object) -> int:
    """Two queries, since a subquery that locks may be run again for each row. Call it in a transaction."""
    locked = list(free(rows).values_list("pk", flat=True))
    return rows.model._default_manager.filter(pk__in=locked).update(**fields)


def _held(rows: QuerySet[Row]) -> QuerySet[Row]:
    return rows.select_for_update(no_key=True, of=["self"]).order_by("pk")


def lock_next_in_scan(job: Job, most: int) -> list[ScheduleEntry]:
    """From where the job joined the scan to the dataset's end, then round from its start."""
    waiting = free(unscanned(job))
    entries = list(waiting.filter(chunk_number__gte=job.joined_at_chunk)[:most])
    if len(entries) < most and job.joined_at_chunk:
        entries += waiting.filter(chunk_number__lt=job.joined_at_chunk)[: most - len(entries)]
    return entries


def lock_riders(jobs: Collection[Job], most_by_chunk: Mapping[int, int]) -> list[ScheduleEntry]:
    if not jobs or not most_by_chunk:
        return []
    arguments = [[job.pk for job in jobs], list(most_by_chunk), list(most_by_chunk.values())]
    return list(ScheduleEntry.objects.raw(RIDERS_SQL, arguments))


def lock_jobs(ids: Iterable[int]) -> dict[int, Job]:
    jobs = Job.objects.filter(pk__in=ids).select_related("dataset").defer("code", "params", "log", "skipped")
    return {job.pk: job for job in _held(jobs)}


def lock_entries(ids: Iterable[int]) -> dict[int, ScheduleEntry]:
    return {entry.pk: entry for entry in _held(ScheduleEntry.objects.filter(pk__in=ids))}


def lock_attempts_at(entry_ids: Iterable[int]) -> dict[int, list[Attempt]]:
    by_entry = defaultdict(list)
    for attempt in _held(Attempt.objects.filter(entry__in=entry_ids)):
        by_entry[attempt.entry_id].append(attempt)
    return by_entry


def lock_volunteers(ids: Collection[int]) -> dict[int, Volunteer]:
    return {row.pk: row for row in _held(Volunteer.objects.filter(pk__in=ids).only("streak"))} if ids else {}
