"""Withdrawing results that have come into doubt. The caller holds the job's lock, and saves the job."""

from django.db.models import Exists, OuterRef, QuerySet

from apps.dispatch.locks import lock_attempts_at, lock_entries
from apps.jobs.models import Attempt, Job, ScheduleEntry
from apps.jobs.tally import count_in, passed_limit, recount
from barnraise import limits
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


def hold_to_limits(job: Job) -> str:
    """Why the job fails, if its results together pass a limit. Volunteers' word alone never fails it."""
    accepted = job.attempts.filter(outcome=Attempt.Outcome.ACCEPTED)
    if job.skipped_count > job.skip_bad:
        redo(job, accepted.filter(skipped_count__gt=0))
    if job.skipped_count <= job.skip_bad and len(job.counters) > limits.COUNTERS:
        redo(job, accepted.exclude(counters={}))
        recount(job)
    return passed_limit(job)
