"""What the server sends a volunteer so that it can work: a job, and a lease."""

from typing import Any

from apps.datasets.chunks import piece_of
from apps.dispatch.links import file_link, result_link
from apps.dispatch.workers import Lease
from apps.jobs.models import Job
from apps.jobs.programs import program_of

SIDE_FILE_SECONDS = 600

Brief = dict[str, Any]


def job_briefs(job_ids: set[int]) -> dict[int, Brief]:
    jobs = Job.objects.filter(pk__in=job_ids).prefetch_related("side_files")
    return {job.pk: _job_brief(job) for job in jobs}


def _job_brief(job: Job) -> Brief:
    return {
        "type": "job",
        "id": job.pk,
        "name": job.name,
        "purpose": job.purpose,
        "program": program_of(job).as_json(),
        "sideFiles": [
            {
                "name": file.name,
                "url": file_link(file.stored_name, seconds=SIDE_FILE_SECONDS),
                "size": file.stored_size,
            }
            for file in job.side_files.all()
        ],
    }


def lease_brief(lease: Lease) -> Brief:
    chunk, seconds = lease.chunk, lease.seconds or 0
    return {
        "type": "lease",
        "chunk": chunk.pk,
        "url": file_link(chunk.stored_name, seconds=seconds) if chunk.stored_name else None,
        "size": chunk.stored_size,
        "piece": piece_of(chunk).as_json(),
        "seconds": seconds,
        "tasks": [
            {
                "attempt": attempt.pk,
                "job": attempt.job_id,
                "start": attempt.entry.start,
                "stop": attempt.entry.stop,
                "upload": result_link(attempt.pk, seconds=seconds),
            }
            for attempt in lease.attempts
        ],
    }
