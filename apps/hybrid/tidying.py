"""Freeing what an ended job no longer needs."""

from datetime import datetime, timedelta
from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q

from apps.datasets.leftovers import discard
from apps.jobs.models import Job
from apps.jobs.states import STOPPED, lock_job
from barnraise.storage import delete_folder, list_folder

# Until then a retry goes on from where the job stopped.
KEEP_FOR_RETRY = timedelta(days=7)


def tidy_jobs(*, now: datetime, limit: int = 100) -> None:
    spent = Q(state=Job.State.DONE) | Q(state__in=STOPPED, finished_at__lt=now - KEEP_FOR_RETRY)
    untidy = Job.objects.filter(spent, tidied=False)
    for job_id in untidy.values_list("pk", flat=True)[:limit]:
        with transaction.atomic():
            if (job := lock_job(job_id)) and untidy.filter(pk=job_id).update(tidied=True):
                _tidy(job)


def _tidy(job: Job) -> None:
    job.attempts.exclude(output=None, output_name="").update(output=None, output_name="")
    job.reduce_parts.all().delete()
    if job.state == Job.State.DONE:
        discard(job.scratch_folder)
    else:
        # Now and under the lock: a retry would write there again.
        delete_folder(job.scratch_folder)
    for name in list_folder(job.answer_folder)[1]:
        if name != PurePosixPath(job.answer_name).name:
            default_storage.delete(f"{job.answer_folder}/{name}")
