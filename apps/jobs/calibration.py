"""Fits the cost model's constants to what this installation has done."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from statistics import median
from typing import Any

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.utils import timezone

from apps.jobs.cost_model import Installation
from apps.jobs.models import Attempt, Job, ServerWorker
from apps.jobs.samples import LEAST_MS, Run, grouped, latest_runs, timed, usual_ms
from apps.jobs.schedule import shared_ms
from barnraise.limits import MIB

SAMPLE = 3000
REFIT_SECONDS = 10
FEWEST_RUNS = 5
# A smaller download measures the link's delay, and not its rate.
LEAST_DOWNLOAD = MIB // 4
BREAK_SECONDS = 5
SHORTEST_LOAD_SECONDS = 1


@dataclass(frozen=True)
class Load:
    """What was achieved while about this many volunteers worked at once. Rates are per second."""

    volunteers: float
    seconds: float
    entries: float
    work: float  # Seconds of tw + tr, at each job's median cost, so that a queue cannot pass for work.
    served: float


def this_installation() -> Installation:
    return _fitted_in(int(time.monotonic() / REFIT_SECONDS))


@lru_cache(maxsize=1)
def _fitted_in(period: int) -> Installation:
    alive = ServerWorker.alive(now=timezone.now())
    cores = alive.aggregate(cores=Sum("cores"))["cores"] or settings.CORES
    assumed = Installation(cores=cores, uplink=settings.UPLINK_MBIT * 1e6 / 8)
    # Apart, so that one large job on the server cannot push all that is known of volunteers out.
    helped = latest_runs(Job.objects.filter(done_by_volunteers__gt=0), SAMPLE)
    unhelped = latest_runs(Job.objects.filter(done_by_volunteers=0), SAMPLE // 10)
    jobs = (
        Job.objects.filter(pk__in={run.job for run in helped}).select_related("dataset").defer("code", "log")
    )
    on_server = {job.pk: job.record_ms + shared_ms(job.dataset) for job in jobs}
    return fit(assumed, helped + unhelped, reduce_times(Job.objects.all()), on_server)


def reduce_times(jobs: QuerySet[Job]) -> list[tuple[int, float]]:
    """For the latest finished jobs: the size of map's output, and the seconds from last result to answer."""
    accepted = Attempt.objects.filter(job=OuterRef("pk"), outcome=Attempt.Outcome.ACCEPTED)
    last = Subquery(accepted.order_by("-finished_at").values("finished_at")[:1])
    done = jobs.filter(state=Job.State.DONE).order_by("-pk").annotate(last=last)
    rows = done.values_list("output_bytes", "last", "finished_at")[:20]
    return [
        (size, (end - start).total_seconds()) for size, start, end in rows if start and end and end > start
    ]


def fit(
    assumed: Installation,
    runs: Sequence[Run],
    reduces: Sequence[tuple[int, float]],
    on_server: Mapping[int, float],
) -> Installation:
    """`on_server` has, for each job, the milliseconds that a record costs a core of the server."""
    by_server = [run for run in timed(runs) if run.volunteer is None]
    by_volunteers = [run for run in timed(runs) if run.volunteer is not None]
    batches = grouped(by_server, lambda run: (run.host, run.leased)).values()
    compared = [run for run in by_volunteers if on_server.get(run.job)]
    downloads = [
        run for run in by_volunteers if run.served >= LEAST_DOWNLOAD and (run.request or 0) >= LEAST_MS
    ]
    found: dict[str, Any] = {}
    if len(batches) >= FEWEST_RUNS:
        found["entry_seconds"] = median(map(_overhead_each, batches))
    if len(compared) >= FEWEST_RUNS:
        found["slowdown"] = _usual(compared, lambda run: run.compute_ms / run.records / on_server[run.job])
    if len(downloads) >= FEWEST_RUNS:
        found["downlink"] = _usual(downloads, lambda run: run.served / run.transfer_ms * 1000)
    if small := [seconds for size, seconds in reduces if size < MIB]:
        found["finish_seconds"] = median(small)
    if large := [size / seconds for size, seconds in reduces if size >= 8 * MIB]:
        found["reduce_rate"] = median(large)
    if loads := loads_of(by_volunteers):
        found |= fit_damping(loads)
        found["largest_crowd"] = round(loads[-1].volunteers)
        if (fastest := max(load.served for load in loads)) > assumed.uplink:
            found["uplink"] = fastest
    return replace(assumed, **found, measured=frozenset(found))


def _usual(runs: Sequence[Run], measure: Callable[[Run], float]) -> float:
    """One vote a volunteer, however many results they sent."""
    return median(median(map(measure, own)) for own in grouped(runs, lambda run: run.volunteer).values())


def _overhead_each(batch: Sequence[Run]) -> float:
    """A server worker leases several entries at one moment, and computes them one after another."""
    idle = max(run.wall_seconds for run in batch) - sum(run.compute_ms for run in batch) / 1000
    return max(idle, 0) / len(batch)


def fit_damping(loads: Sequence[Load]) -> dict[str, float]:
    """W / throughput is a straight line in W under this D(W). The median slope resists outliers."""
    points = [(load.volunteers - 1, load.volunteers / load.work) for load in loads]
    slopes = [(y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in combinations(points, 2)]
    slope = max(median(slopes), 0) if slopes else 0
    lone = median(y - slope * x for x, y in points)
    if not slopes or lone <= 0:
        return {"pace": 1 / median(y for _, y in points)}
    return {"pace": 1 / lone, "contention": slope / lone}


def loads_of(runs: Sequence[Run]) -> list[Load]:
    """Throughput in bands of 1, 2, 3-4, 5-8... volunteers. Each run is spread over its lease."""
    runs = [run for run in runs if run.wall_seconds * 1000 >= LEAST_MS]
    usual = usual_ms(runs, lambda run: run.compute_ms + run.transfer_ms)
    changes = [(moment, step, 0.0, 0.0, 0.0) for moment, step in _comings_and_goings(runs)]
    for run in runs:
        rate = 1 / run.wall_seconds
        work, served = rate * usual[run.job] * run.records / 1000, rate * run.served
        changes.append((run.leased, 0, rate, work, served))
        changes.append((run.leased + run.wall_seconds, 0, -rate, -work, -served))
    bands: dict[int, list[float]] = {}
    crowd, before, entries, work, served = 0, 0.0, 0.0, 0.0, 0.0
    for moment, step, more_entries, more_work, more_served in sorted(changes):
        if crowd > 0:
            sums = bands.setdefault((crowd - 1).bit_length(), [0.0] * 5)
            for index, level in enumerate((1, crowd, entries, work, served)):
                sums[index] += level * (moment - before)
        crowd, before = crowd + step, moment
        entries, work, served = entries + more_entries, work + more_work, served + more_served
    return [
        Load(crowds / seconds, seconds, entries / seconds, work / seconds, served / seconds)
        for _, (seconds, crowds, entries, work, served) in sorted(bands.items())
        if seconds >= SHORTEST_LOAD_SECONDS and round(entries) >= 2 and work > 0
    ]


def _comings_and_goings(runs: Sequence[Run]) -> Iterator[tuple[float, int]]:
    """A volunteer who waits briefly for the next lease still counts: that wait is the damping."""
    for own in grouped(sorted(runs, key=lambda run: run.leased), lambda run: run.visit).values():
        until = own[0].leased
        yield until, 1
        for run in own:
            if run.leased > until + BREAK_SECONDS:
                yield from ((until, -1), (run.leased, 1))
            until = max(until, run.leased + run.wall_seconds)
        yield until, -1
