"""A bounded sample of attempts, so that statistics cost the same however many are stored."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from statistics import median
from typing import NamedTuple, TypeVar

from django.db.models import FloatField, Func, QuerySet

from apps.jobs.models import Attempt, Job

RESULTS = frozenset(
    {Attempt.Outcome.RETURNED.value, Attempt.Outcome.ACCEPTED.value, Attempt.Outcome.CONFIRMED.value}
)
# No clock is finer, and a stranger's smaller figure would divide to zero.
LEAST_MS = 0.001

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Run(NamedTuple):
    """One attempt. `leased` and `finished` are seconds since 1970; the phases are milliseconds."""

    job: int
    outcome: str
    volunteer: int | None
    visit: int | None
    host: str
    records: int
    served: int
    leased: float
    finished: float | None
    request: float | None
    init: float | None
    map: float | None
    group: float | None
    combine: float | None
    upload: float | None

    @property
    def compute_ms(self) -> float:
        """The model's tw."""
        return (self.init or 0) + (self.map or 0) + (self.group or 0) + (self.combine or 0)

    @property
    def transfer_ms(self) -> float:
        """The model's tr."""
        return (self.request or 0) + (self.upload or 0)

    @property
    def wall_seconds(self) -> float:
        return (self.finished or self.leased) - self.leased


class Epoch(Func):
    template = "date_part('epoch', %(expressions)s)"
    output_field = FloatField()


def latest_runs(jobs: QuerySet[Job], size: int) -> list[Run]:
    """The latest attempts of the newest of these jobs: the order in which an index holds them."""
    tried = jobs.filter(entries_total__gt=0).order_by("-pk").values_list("pk", flat=True)[:size]
    rows = Attempt.objects.filter(job_id__in=list(tried)).order_by("-job_id", "-pk")
    fields = ("job_id", "outcome", "volunteer_id", "visit_id", "host", "records", "bytes_served")
    phases = (f"{phase}_ms" for phase in Attempt.PHASES)
    return list(
        map(Run._make, rows.values_list(*fields, Epoch("leased_at"), Epoch("finished_at"), *phases)[:size])
    )


def timed(runs: Iterable[Run]) -> list[Run]:
    """Those whose timings count. A result that the server contradicted says nothing about speed."""
    return [run for run in runs if run.outcome in RESULTS and run.records and run.compute_ms >= LEAST_MS]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def usual_ms(runs: Iterable[Run], cost: Callable[[Run], float]) -> dict[int, float]:
    """For each job, the median cost of one record. It makes runs of different jobs comparable."""
    by_job = grouped(runs, lambda run: run.job)
    return {job: median(cost(run) / run.records for run in own) for job, own in by_job.items()}
