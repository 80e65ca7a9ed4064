"""Turning a job's accepted results into its answer: each part is reduced, and then the parts are merged."""

import logging
import uuid
from contextlib import ExitStack
from datetime import datetime
from typing import IO

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from apps.hybrid.integrity import checked_segments, checksum_of, drop_damaged, open_reduced
from apps.jobs.models import Job, ReducePart
from apps.jobs.programs import program_of
from apps.jobs.states import fail_job, lock_job, move_job
from apps.jobs.tally import recount, skipped_records
from apps.sandbox.outputs import BadOutput, add_counters
from apps.sandbox.shuffle import merge_parts, reduce_part
from apps.sandbox.work import JobError
from barnraise.claims import claim_next, refuse_if_hopeless, still_held, unclaimed
from barnraise.errors import Refusal, refusing_when_full
from barnraise.hints import Task, wake_workers
from barnraise.storage import make_durable, writing

log = logging.getLogger(__name__)

DAMAGED = "An intermediate result is missing or corrupt in storage. Retry the job to compute it again."


def unreduced_parts() -> QuerySet[ReducePart]:
    parts = ReducePart.objects.filter(job__state=Job.State.REDUCING, stored_name="")
    # By number before job, so that a small job's only part does not wait for all of a huge job's.
    return parts.select_related("job").order_by("-job__priority", "number", "job")


def reduce_next(*, now: datetime) -> bool:
    with claim_next(unreduced_parts(), now=now) as part:
        if part is None:
            return False
        if part.job.parts > 1 and unclaimed(unreduced_parts(), now=now).exists():
            wake_workers(Task.REDUCE)
        try:
            refuse_if_hopeless(part, "Reducing")
            with refusing_when_full():
                _reduce(part)
        except (JobError, Refusal) as error:
            _fail(part, str(error))
        except (FileNotFoundError, BadOutput):
            drop_damaged(part.job)
            _fail(part, DAMAGED)
    return True


def _fail(part: ReducePart, message: str) -> None:
    if still_held(part).exists():
        fail_job(part.job_id, message)


def _reduce(part: ReducePart) -> None:
    job = part.job
    is_answer = job.parts in (1, part.number)
    # Its own name, so that a worker given up for dead cannot write over its successor's.
    folder = job.answer_folder if is_answer else job.scratch_folder
    part.stored_name = f"{folder}/{uuid.uuid4().hex}.jsonl"
    with writing(part.stored_name) as file:
        if part.number == job.parts:
            rows = _merge(job, file)
        else:
            reduced = reduce_part(program_of(job), lambda: checked_segments(job, part.number), file)
            rows, part.counters = reduced.rows, reduced.counters
        if not is_answer:
            part.checksum = checksum_of(file)
    if is_answer:
        make_durable(part.stored_name)
    if not _publish(part, rows if is_answer else None):
        default_storage.delete(part.stored_name)


def _merge(job: Job, out: IO[bytes]) -> int:
    parts = job.reduce_parts.filter(number__lt=job.parts).order_by("number")
    with ExitStack() as stack:
        return merge_parts([stack.enter_context(open_reduced(part)) for part in parts], out)


@transaction.atomic
def _publish(part: ReducePart, answer_rows: int | None) -> bool:
    job = lock_job(part.job_id)
    if job is None or job.state != Job.State.REDUCING:
        return False
    if not still_held(part).update(
        stored_name=part.stored_name, checksum=part.checksum, counters=part.counters
    ):
        return False
    if answer_rows is not None:
        _finish(job, part.stored_name, answer_rows)
    elif not job.reduce_parts.filter(stored_name="").exists():
        ReducePart.objects.create(job=job, number=job.parts)
    return True


def _finish(job: Job, answer_name: str, rows: int) -> None:
    if job.counters:
        recount(job)
    counters = add_counters(
        [job.counters, *job.reduce_parts.order_by("number").values_list("counters", flat=True)]
    )
    skipped = list(skipped_records(job)) if job.skipped_count else []
    answer = {"answer_name": answer_name, "answer_rows": rows, "counters": counters, "skipped": skipped}
    move_job(job.pk, to=Job.State.DONE, answer_size=default_storage.size(answer_name), **answer)
    log.info("Job %s is done, with %s rows", job.pk, rows)
