"""A job's accepted results, and the totals on its row that follow from them."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from apps.jobs.models import Attempt, Job
from apps.sandbox.outputs import add_counters, summarize
from barnraise import limits

TALLIED = ("entries_done", "done_by_volunteers", "skipped_count", "counters")
NEWEST_WEIGHT = 0.2
STEEPEST_RISE = 3


def count_in(job: Job, accepted: Attempt, times: int = 1) -> None:
    job.entries_done += times
    job.done_by_volunteers += times * (accepted.by != Attempt.By.SERVER)
    job.skipped_count += times * accepted.skipped_count
    if accepted.counters:
        job.counters = add_counters(
            [job.counters, {name: times * n for name, n in accepted.counters.items()}]
        )


def learn_cost(job: Job, right: Attempt) -> None:
    """Move the job's estimates towards what a result that proved right says it took."""
    if right.map_ms is None:
        return
    cost = (right.map_ms + (right.group_ms or 0) + (right.combine_ms or 0)) / right.records
    weight = max(1 / (job.entries_done + 1), NEWEST_WEIGHT)
    if right.by == Attempt.By.SERVER:
        job.record_ms += weight * (cost - job.record_ms)
    # One stall in somebody's browser must not part a job from its riders.
    believed = min(cost, STEEPEST_RISE * max(job.observed_ms, job.record_ms))
    job.observed_ms += weight * (believed - job.observed_ms)


def accepted_attempts(job: Job) -> QuerySet[Attempt]:
    return job.attempts.filter(outcome=Attempt.Outcome.ACCEPTED).order_by("entry__number")


def open_output(attempt: Attempt) -> IO[bytes]:
    return default_storage.open(attempt.output_name) if attempt.output is None else BytesIO(attempt.output)


def skipped_records(job: Job) -> Iterator[str]:
    for attempt in accepted_attempts(job).filter(skipped_count__gt=0).iterator():
        with open_output(attempt) as file:
            yield from summarize(file.read()).skipped


def passed_limit(job: Job) -> str:
    """Which limit the accepted results together pass, if any."""
    if job.skipped_count > job.skip_bad:
        return (
            f"More than {job.skip_bad:,} records were bad. Mend the job, or allow more to be skipped. "
            f"One of them: {next(skipped_records(job))}"
        )
    if len(job.counters) > limits.COUNTERS:
        return f"The job has more than {limits.COUNTERS:,} counters. To count by value, emit it as a key."
    return ""


def recount(job: Job) -> None:
    """Count afresh, and in input order, so that float sums come out the same. The caller saves the job."""
    job.entries_done = job.done_by_volunteers = job.skipped_count = 0
    job.counters = {}
    for attempt in accepted_attempts(job).only("job", "by", "skipped_count", "counters").iterator():
        count_in(job, attempt)
