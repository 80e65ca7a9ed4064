"""The hybrid rule: when the server computes a job, and when it leaves the job to volunteers."""

from datetime import datetime, timedelta

from apps.jobs.access import admits_volunteers
from apps.jobs.models import Job

PATIENCE = timedelta(seconds=3)


def volunteers_are_helping(job: Job, *, now: datetime) -> bool:
    """Only results that the server need not compute again count, so a lone stranger holds nothing up."""
    patience = max(PATIENCE, timedelta(milliseconds=3 * job.entry_ms))
    return job.helped_at is not None and now - job.helped_at < patience


def server_takes_stragglers(job: Job) -> bool:
    return job.server != Job.Server.CHECKS_ONLY or job.hurried or not admits_volunteers(job)


def server_scans(job: Job, *, now: datetime) -> bool:
    if job.server == Job.Server.ALWAYS or job.hurried or not admits_volunteers(job):
        return True
    return job.server == Job.Server.FALLBACK and not volunteers_are_helping(job, now=now)
