"""The schedule table: cutting a job into entries, and where in its cyclic scan each job stands."""

import math

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from apps.datasets.models import Dataset
from apps.jobs.access import running_jobs
from apps.jobs.models import Job, ScheduleEntry
from apps.sandbox.trial import Trial
from barnraise import limits

# Many visits last a minute or two, so an entry must take seconds if little is to be lost with one.
ENTRY_SECONDS = 2
# Cores stand idle during a newcomer's first entry and a job's last. So a short job is cut finer, if its
# dataset is a range and more entries bring no more downloads.
SHORT_ENTRY_SECONDS = 0.5
AMPLE_ENTRIES = 100

# One download, inflate and decode, as the computing time that it is worth.
SHARED_MS_PER_BYTE = 5 / limits.MIB
# A browser also pays a round trip for each lease, and its timings are noisy until its Workers are warm.
BROWSER_LEASE_MS = 40
BROWSER_WARM_UP = 5
ALIKE = 4
# A sample runs cold, so until a job has real results its cost is a poor guess and gets more room.
ALIKE_UNMEASURED = 8

CUT_SQL = """
INSERT INTO jobs_scheduleentry
       (job_id, number, chunk_id, chunk_number, start, stop, state, needs, partner_network)
SELECT %(job)s, row_number() OVER (ORDER BY number, cut) - 1, id, number,
       div(records::numeric * cut, cuts), div(records::numeric * (cut + 1), cuts), 'waiting', 'anyone', ''
  FROM (SELECT *, COALESCE((records - 1) / %(most)s::bigint + 1, 1) AS cuts
          FROM datasets_chunk WHERE dataset_id = %(dataset)s AND records > 0) chunk,
       generate_series(0, cuts - 1) cut
 ORDER BY 2
"""


def entry_size(trial: Trial, dataset: Dataset) -> int | None:
    """The most records that an entry may hold, or None if chunks must stay whole."""
    if trial.whole_chunks:
        return None
    records_a_second = 1000 / max(trial.record_ms, 1e-6)
    by_cost = int(ENTRY_SECONDS * records_a_second)
    if not dataset.size:
        finer = max(int(SHORT_ENTRY_SECONDS * records_a_second), dataset.records // AMPLE_ENTRIES)
        by_cost = min(by_cost, finer)
    least = math.ceil(dataset.records / max(limits.ENTRIES - dataset.chunk_count, 1))
    return max(min(by_cost, trial.most_records), least, 1)


def cut_entries(job: Job) -> int:
    """Cut each chunk into even ranges of at most `job.entry_records`; with None, leave it whole."""
    with connection.cursor() as cursor:
        cursor.execute(CUT_SQL, {"job": job.pk, "dataset": job.dataset_id, "most": job.entry_records})
        entries: int = cursor.rowcount
    return entries


def unscanned(job: Job) -> QuerySet[ScheduleEntry]:
    entries = job.entries.filter(state=ScheduleEntry.State.WAITING, needs=ScheduleEntry.Needs.ANYONE)
    return entries.order_by("chunk_number", "number")


def next_entry(job: Job) -> ScheduleEntry | None:
    """The job's cursor. It is read off the entries, so no row has to be locked to move it."""
    return unscanned(job).filter(chunk_number__gte=job.joined_at_chunk).first() or unscanned(job).first()


def shared_ms(dataset: Dataset) -> float:
    """What it costs to have one record at hand, however many jobs then read it."""
    return SHARED_MS_PER_BYTE * dataset.size / max(dataset.records, 1)


def ride_together(job: Job, other: Job, *, on_server: bool = False) -> bool:
    """Whether two jobs share a scan. A slower or less urgent job would hold the other back."""
    dataset = job.dataset
    if not settings.SHARE_SCANS or (dataset.pk, job.priority) != (other.dataset_id, other.priority):
        return False
    shared, warm_up = shared_ms(dataset), 1
    if not on_server:
        shared += BROWSER_LEASE_MS * dataset.chunk_count / max(dataset.records, 1)
        warm_up = BROWSER_WARM_UP
    cheap, dear = sorted((job.observed_ms + shared, other.observed_ms + shared))
    measured = min(job.entries_done, other.entries_done) >= warm_up
    return dear <= cheap * (ALIKE if measured else ALIKE_UNMEASURED)


def riders_of(job: Job) -> list[Job]:
    others = running_jobs().filter(dataset=job.dataset_id).exclude(pk=job.pk)
    return [other for other in others if ride_together(job, other)]


def join_point(job: Job) -> int:
    """A job that starts or resumes joins the scan that is under way."""
    cursors = map(next_entry, riders_of(job))
    return next((cursor.chunk_number for cursor in cursors if cursor), job.joined_at_chunk)
