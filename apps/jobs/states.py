"""A job's legal moves, and what each one sets going."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.jobs.models import Job, ReducePart
from apps.jobs.schedule import join_point
from barnraise.errors import storable
from barnraise.hints import Task, announce_end, wake_dispatchers, wake_workers

State = Job.State
LIVE = {State.PREPARING, State.SCHEDULED, State.RUNNING, State.PAUSED, State.REDUCING}
STOPPED = {State.FAILED, State.CANCELLED}
COMES_FROM: dict[State, Collection[State]] = {
    State.PREPARING: {State.PAUSED, *STOPPED},
    State.SCHEDULED: {State.PREPARING, State.PAUSED, *STOPPED},
    State.RUNNING: {State.PREPARING, State.SCHEDULED, State.PAUSED, *STOPPED},
    State.PAUSED: {State.PREPARING, State.SCHEDULED, State.RUNNING},
    State.REDUCING: {State.RUNNING},
    State.DONE: {State.REDUCING},
    State.FAILED: LIVE,
    State.CANCELLED: LIVE,
}
ERROR_CHARACTERS = 4000


def lock_job(job_id: int) -> Job | None:
    """The job as it stands, held until the transaction ends. It is the first lock that anyone takes."""
    jobs = Job.objects.select_for_update(no_key=True, of=["self"]).select_related("dataset")
    return jobs.filter(pk=job_id).first()


def move_job(job_id: int, *, to: State, **changes: Any) -> bool:
    changes["finished_at"] = timezone.now() if to in Job.ENDED else None
    moved = Job.objects.filter(pk=job_id, state__in=COMES_FROM[to]).update(state=to, **changes) == 1
    if moved and to in Job.ENDED:
        announce_end(job_id)
    return moved


def fail_job(job_id: int, message: str) -> None:
    move_job(job_id, to=State.FAILED, error=storable(message[:ERROR_CHARACTERS]))


def advance(job: Job, *, now: datetime) -> None:
    """Send a locked job that is not yet running, or no longer, to whatever comes next for it."""
    if not job.parts:
        move_job(job.pk, to=State.PREPARING)
        wake_workers(Task.PREPARE)
    elif job.start_at and job.start_at > now and not job.started_at:
        move_job(job.pk, to=State.SCHEDULED)
    else:
        started = Coalesce(F("started_at"), Value(now))
        move_job(job.pk, to=State.RUNNING, started_at=started, joined_at_chunk=join_point(job))
        if job.entries_done == job.entries_total:
            start_reduce(job)
        else:
            wake_dispatchers()
            wake_workers(Task.COMPUTE)


@transaction.atomic(savepoint=False)
def start_reduce(job: Job) -> None:
    if move_job(job.pk, to=State.REDUCING):
        ReducePart.objects.bulk_create(ReducePart(job=job, number=number) for number in range(job.parts))
        wake_workers(Task.REDUCE)
