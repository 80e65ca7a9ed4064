"""Which job is served first."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from apps.jobs.models import Job

DWARFED_BY = 4
TRIFLE_MS = 1000


def serving_order(jobs: Sequence[Job], *, now: datetime) -> list[Job]:
    """By priority; then the owner who has had least lately; then small before huge; then first come."""
    usage: dict[int, float] = defaultdict(float)
    smallest: dict[tuple[int, int], float] = defaultdict(lambda: math.inf)
    for job in jobs:
        usage[job.owner_id] += job.usage(now=now)
        smallest[job.owner_id, job.priority] = min(smallest[job.owner_id, job.priority], _work_left(job))

    def place(job: Job) -> tuple[int, float, bool, int]:
        huge = _work_left(job) > DWARFED_BY * smallest[job.owner_id, job.priority] + TRIFLE_MS
        return -job.priority, usage[job.owner_id], huge, job.pk

    return sorted(jobs, key=place)


def _work_left(job: Job) -> float:
    return job.entry_ms * (job.entries_total - job.entries_done)
