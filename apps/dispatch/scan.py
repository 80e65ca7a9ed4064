"""A job's place in its dataset's cyclic scan, for the monitor."""

from dataclasses import dataclass

from apps.jobs.models import Job
from apps.jobs.schedule import next_chunk, riders_of


@dataclass(frozen=True)
class Scan:
    cursor: int | None
    riders: list[Job]


def describe_scan(job: Job) -> Scan:
    """Riders may belong to other owners, if the dataset is shared."""
    if job.state != Job.State.RUNNING:
        return Scan(None, [])
    return Scan(next_chunk(job), riders_of(job))
