"""What an owner can do to a job. The admin, the API and the command line all come here."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.datasets.access import datasets_open_to
from apps.datasets.leftovers import discard
from apps.datasets.models import Audience, Dataset, is_wider
from apps.jobs.models import Attempt, Job, ScheduleEntry
from apps.jobs.programs import side_files_of, store_side_files
from apps.jobs.states import COMES_FROM, LIVE, STOPPED, advance, lock_job, move_job
from apps.jobs.tally import passed_limit, recount
from barnraise import limits
from barnraise.errors import Refusal, storable
from barnraise.hints import Task, wake_workers

State = Job.State
AMENDABLE = {"name", "purpose", "priority", "server", "start_at", "finish_by"}
CLONED = (
    *("dataset", "name", "purpose", "code", "params", "seed", "skip_bad", "audience", "trusted_group"),
    *("server", "verify", "priority", "entry_records"),
)


def submit_job(job: Job, side_files: Mapping[str, bytes] = MappingProxyType({})) -> Job:
    job.audience = job.audience or Audience.SERVER
    job.trusted_group_id = job.trusted_group_id or job.dataset.trusted_group_id
    check_program(job, side_files)
    _check_dataset(job)
    _check_running(job)
    with transaction.atomic():
        job.save()
        store_side_files(job, side_files)
        wake_workers(Task.PREPARE)
    return job


def check_program(job: Job, side_files: Mapping[str, bytes]) -> None:
    params = job.params
    if not isinstance(params, dict) or not all(isinstance(value, str) for value in params.values()):
        raise Refusal("Parameters are names with text values.")
    if any(text != storable(text) for text in (job.code, *params, *params.values(), *side_files)):
        raise Refusal("The code, a parameter or a side file's name holds a NUL or half a surrogate pair.")
    for what, size, limit in (
        ("The code is", len(job.code.encode()), limits.CODE_BYTES),
        ("The parameters are", len(json.dumps(params, ensure_ascii=False).encode()), limits.PARAMS_BYTES),
    ):
        if size > limit:
            raise Refusal(f"{what} over the limit of {limit // limits.KIB} KiB. Put data in a side file.")
    if sum(map(len, side_files.values())) > limits.SIDE_FILES_BYTES:
        most = limits.SIDE_FILES_BYTES // limits.MIB
        raise Refusal(f"The side files are over the limit of {most} MiB. Make the larger table the dataset.")
    if not all(0 < len(name) <= 200 for name in side_files):
        raise Refusal("A side file's name has 1 to 200 characters.")
    if job.skip_bad > limits.SKIPPED_RECORDS:
        raise Refusal(f"At most {limits.SKIPPED_RECORDS:,} records can be skipped. Filter the rest in map.")


def _check_open_to_owner(job: Job) -> None:
    if not datasets_open_to(job.owner).filter(pk=job.dataset_id).exists():
        raise Refusal("The dataset is neither yours nor shared with you.")


def _check_dataset(job: Job) -> None:
    dataset = job.dataset
    _check_open_to_owner(job)
    if dataset.state == Dataset.State.UPLOADING:
        raise Refusal("The dataset's upload is not finished. Finish it first.")
    if dataset.state == Dataset.State.FAILED:
        raise Refusal(dataset.error)
    if is_wider(job.audience, than=dataset.audience):
        raise Refusal(
            f"The job's audience ({job.audience}) is wider than its dataset's ({dataset.audience}). "
            "Narrow the job's, or widen the dataset's."
        )


def _check_running(job: Job) -> None:
    if job.server == Job.Server.CHECKS_ONLY and job.audience == Audience.SERVER:
        raise Refusal(
            "With the audience server and checks-only, nobody would compute the job. "
            "Let volunteers in, or let the server compute."
        )
    if job.start_at and job.finish_by and job.finish_by <= job.start_at:
        raise Refusal("The time to finish by must come after the time to start.")


@contextmanager
def _holding(job: Job, allowed: Collection[State], verb: str) -> Iterator[Job]:
    """The job under its lock, if its state allows the action. The caller's copy is refreshed afterwards."""
    with transaction.atomic():
        current = lock_job(job.pk)
        if current is None:
            raise Refusal(f"Job {job.pk} has been deleted.")
        if current.state not in allowed:
            raise Refusal(f"Job {job.pk} is in the state {current.state}, so it cannot be {verb}.")
        yield current
        job.refresh_from_db()


def pause_job(job: Job) -> None:
    """No more of it is leased. What is being computed is still accepted."""
    with _holding(job, COMES_FROM[State.PAUSED], "paused"):
        move_job(job.pk, to=State.PAUSED)


def resume_job(job: Job) -> None:
    with _holding(job, {State.PAUSED}, "resumed") as current:
        advance(current, now=timezone.now())


def cancel_job(job: Job) -> None:
    with _holding(job, LIVE, "cancelled"):
        move_job(job.pk, to=State.CANCELLED)


def retry_job(job: Job) -> None:
    """Go on with a failed or cancelled job. Results that are still in storage are kept."""
    with _holding(job, STOPPED, "retried") as current:
        _check_open_to_owner(current)
        results = current.attempts.filter(outcome__in=Attempt.STANDING, output=None)
        gone = [
            entry_id
            for entry_id, name in results.values_list("entry_id", "output_name")
            if not name or not default_storage.exists(name)
        ]
        again = current.entries.filter(Q(pk__in=gone) | Q(state=ScheduleEntry.State.FAILED))
        spoilt = current.attempts.filter(
            entry__in=again, outcome__in=[*Attempt.STANDING, Attempt.Outcome.OPEN]
        )
        spoilt.update(outcome=Attempt.Outcome.UNNEEDED)
        again.update(state=ScheduleEntry.State.WAITING, needs=ScheduleEntry.Needs.ANYONE, partner_network="")
        current.reduce_parts.all().delete()
        recount(current)
        if failure := passed_limit(current):
            raise Refusal(f"A retry of job {job.pk} would fail in the same way. {failure}")
        current.error, current.tidied = "", False
        current.save()
        advance(current, now=timezone.now())


def clone_job(job: Job, owner: User) -> Job:
    """Run it again from the start, cut into the same ranges so that even float sums come out the same."""
    return submit_job(Job(owner=owner, **{name: getattr(job, name) for name in CLONED}), side_files_of(job))


def amend_job(job: Job, **fields: Any) -> None:
    if fixed := sorted(fields.keys() - AMENDABLE):
        raise Refusal(f"A submitted job's {fixed[0]} cannot change. Clone the job instead.")
    with _holding(job, list(State), "changed") as current:
        for name, value in fields.items():
            setattr(current, name, value)
        _check_running(current)
        current.hurried &= "finish_by" not in fields
        current.save()
        if current.state == State.SCHEDULED:
            advance(current, now=timezone.now())


def delete_job(job: Job) -> None:
    # Cancelled first, in a transaction of its own, so that no lease is being granted while the rows go.
    move_job(job.pk, to=State.CANCELLED)
    with transaction.atomic():
        if lock_job(job.pk) is None:
            return
        # Django's cascade would load every entry into memory to find its attempts.
        for rows in (job.attempts.all(), job.entries.all()):
            rows._raw_delete(rows.db)
        Job.objects.filter(pk=job.pk).delete()
        discard(job.folder)
