"""Withdrawing results that have come into doubt. The caller holds the job's lock, and saves the job."""

from django.db.models import Exists, OuterRef, QuerySet

from apps.dispatch.locks import lock_attempts_at, lock_entries
from apps.jobs.models import Attempt, Job, ScheduleEntry
from apps.jobs.tally import count_in, skipped_records
from barnraise.hints import Task, wake_workers


def redo(job: Job, doubted: QuerySet[Attempt]) -> int:
    """Send the server every entry that rests on these attempts, unless it has computed that entry itself."""
    own = Attempt.objects.filter(entry=OuterRef("entry"), by=Attempt.By.SERVER, outcome__in=Attempt.STANDING)
    resting = doubted.filter(~Exists(own), outcome__in=Attempt.STANDING)
    entry_ids = list(lock_entries(resting.values_list("entry", flat=True)))
    for attempts in lock_attempts_at(entry_ids).values():
        for attempt in attempts:
            if attempt.outcome == Attempt.Outcome.ACCEPTED:
                count_in(job, attempt, times=-1)
    standing = Attempt.objects.filter(entry__in=entry_ids, outcome__in=Attempt.STANDING)
    standing.update(outcome=Attempt.Outcome.RETURNED)
    ScheduleEntry.objects.filter(pk__in=entry_ids).update(
        state=ScheduleEntry.State.WAITING,
        needs=ScheduleEntry.Needs.SERVER,
        partner_network="",
        partner_until=None,
    )
    if entry_ids:
        wake_workers(Task.COMPUTE)
    return len(entry_ids)


def hold_to_skip_limit(job: Job) -> str:
    """Why the job fails, if it has skipped too many records. Volunteers' word alone never fails it."""
    if job.skipped_count <= job.skip_bad:
        return ""
    redo(job, job.attempts.filter(outcome=Attempt.Outcome.ACCEPTED, skipped_count__gt=0))
    if job.skipped_count <= job.skip_bad:
        return ""
    return (
        f"More than {job.skip_bad:,} records were bad. Mend the job, or allow more to be skipped. "
        f"One of them: {next(skipped_records(job))}"
    )
