"""The run on a sample that every job has first: it finds faults early, and measures what a record costs."""

import logging
from collections.abc import Mapping
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.datasets.chunks import piece_of, read_chunk, sample_chunks
from apps.datasets.models import Dataset
from apps.jobs.lifecycle import check_program
from apps.jobs.models import Job
from apps.jobs.programs import side_files_of
from apps.jobs.schedule import cut_entries, entry_size
from apps.jobs.states import advance, fail_job, lock_job
from apps.sandbox.shuffle import choose_parts
from apps.sandbox.trial import Trial, run_trial
from apps.sandbox.work import CorruptChunk, JobError, Program
from barnraise.claims import claim_next, refuse_if_hopeless
from barnraise.errors import Refusal, storable

log = logging.getLogger(__name__)

SAMPLED_CHUNKS = 2
SAMPLE_SECONDS = 0.5


def try_job(job: Job, side_files: Mapping[str, bytes]) -> Trial:
    """The job may be unsaved."""
    check_program(job, side_files)
    if job.dataset.state != Dataset.State.READY:
        raise Refusal(job.dataset.error or "The dataset is not ready yet.")
    samples = [(piece_of(chunk), read_chunk(chunk)) for chunk in sample_chunks(job.dataset, SAMPLED_CHUNKS)]
    program = Program(job.code, job.params, job.seed, job.skip_bad, side_files)
    try:
        return run_trial(program, samples, seconds=SAMPLE_SECONDS)
    except CorruptChunk as error:
        raise Refusal(f"{error} Restore it from a backup, or add the dataset again.") from error


def unprepared_jobs() -> QuerySet[Job]:
    settled = [Dataset.State.READY, Dataset.State.FAILED]
    jobs = Job.objects.filter(state=Job.State.PREPARING, dataset__state__in=settled)
    return jobs.select_related("dataset").order_by("-priority", "pk")


def prepare_next(*, now: datetime) -> bool:
    with claim_next(unprepared_jobs(), now=now) as job:
        if job is None:
            return False
        try:
            refuse_if_hopeless(job, "The run on a sample")
            _schedule(job.pk, try_job(job, side_files_of(job)))
        except (JobError, Refusal) as error:
            if isinstance(error, JobError):
                Job.objects.filter(pk=job.pk).update(log=storable(error.log))
            fail_job(job.pk, str(error))
    return True


@transaction.atomic
def _schedule(job_id: int, trial: Trial) -> None:
    job = lock_job(job_id)
    if job is None or job.parts or job.state != Job.State.PREPARING:
        return
    job.entry_records = job.entry_records or entry_size(trial, job.dataset)
    job.record_ms = job.observed_ms = trial.record_ms
    job.output_bytes = min(trial.output_bytes * job.dataset.records // max(trial.records, 1), 2**62)
    job.parts = choose_parts(job.output_bytes, settings.CORES)
    job.log = storable(trial.log)
    job.entries_total = cut_entries(job)
    job.save()
    advance(job, now=timezone.now())
    log.info("Job %s is prepared, with %s entries", job.pk, job.entries_total)
