"""The statistics of a sample of attempts. Pure functions; docs/analytics.md defines each figure."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median, quantiles

from apps.jobs.models import Attempt
from apps.jobs.samples import RESULTS, Run, grouped, timed, usual_ms

FAILURES = frozenset({Attempt.Outcome.ERRED, Attempt.Outcome.EXPIRED, Attempt.Outcome.REJECTED})
BIN_WIDTHS = [step * 10.0**power for power in range(-1, 12) for step in (1, 2, 5)]
MOST_BINS = 16
COHORTS = {"under 0.5": 0.5, "0.5–0.8": 0.8, "0.8–1.25": 1.25, "1.25–2": 2, "2–4": 4, "over 4": math.inf}
FEWEST_FOR_SPREAD = 4


@dataclass(frozen=True)
class Tally:
    assigned: int
    completed: int
    failed: int
    given_back: int
    failure_percent: float | None
    served: int
    volunteers: int


@dataclass(frozen=True)
class Distribution:
    count: int
    mean: float
    median: float
    worst_twentieth: float
    histogram: dict[str, int]


@dataclass(frozen=True)
class Worker:
    name: str
    results: int
    phases: dict[str, float]
    relative_time: float
    spread_percent: float | None
    slow_percent: float


@dataclass(frozen=True)
class Kind:
    """All the volunteers with one browser, or one system."""

    family: str
    version: int | None
    tally: Tally
    relative_time: float | None


def tally(runs: Sequence[Run]) -> Tally:
    outcomes = Counter(run.outcome for run in runs)
    failed = sum(outcomes[outcome] for outcome in FAILURES)
    ended = len(runs) - outcomes[Attempt.Outcome.OPEN]
    return Tally(
        assigned=len(runs),
        completed=sum(outcomes[outcome] for outcome in RESULTS),
        failed=failed,
        given_back=outcomes[Attempt.Outcome.ABANDONED],
        failure_percent=100 * failed / ended if ended else None,
        served=sum(run.served for run in runs),
        volunteers=len({run.volunteer for run in runs} - {None}),
    )


def distribution(values: Sequence[float]) -> Distribution | None:
    """The slowest twentieth share one last bin, so that an absurd timing cannot flatten the others."""
    if not values:
        return None
    ordered = sorted(values)
    high = ordered[math.ceil(0.95 * len(ordered)) - 1]
    width = next(width for width in BIN_WIDTHS if high < width * MOST_BINS)
    last = int(high / width) + 1
    bins = Counter(min(int(value / width), last) for value in ordered)
    histogram = {f"{index * width:g}": bins[index] for index in range(last)}
    if bins[last]:
        histogram[f"≥{last * width:g}"] = bins[last]
    return Distribution(len(ordered), fmean(ordered), median(ordered), high, histogram)


def phase_times(runs: Sequence[Run], phase: str) -> list[float]:
    return [ms for run in runs if (ms := getattr(run, phase)) is not None]


def relative_times(runs: Sequence[Run]) -> Callable[[Sequence[Run]], list[float]]:
    """A measure of timed runs: computing time a record, where 1 is the median of that job among `runs`."""
    usual = usual_ms(timed(runs), lambda run: run.compute_ms)
    return lambda some: [run.compute_ms / run.records / usual[run.job] for run in some]


def workers_of(runs: Sequence[Run]) -> list[Worker]:
    """The busiest first."""
    measure = relative_times(runs)
    named = grouped(timed(runs), lambda run: f"#{run.volunteer}" if run.volunteer else run.host or "server")
    workers = []
    for name, own in named.items():
        times = measure(own)
        middle = median(times)
        spread = None
        if len(times) >= FEWEST_FOR_SPREAD:
            low, _, high = quantiles(times, n=4, method="inclusive")
            spread = 100 * (high - low) / middle
        phases = {phase: median(phase_times(own, phase) or [0]) for phase in Attempt.PHASES}
        slow = 100 * sum(time > 2 * middle for time in times) / len(times)
        workers.append(Worker(name, len(own), phases, middle, spread, slow))
    return sorted(workers, key=lambda worker: (-worker.results, worker.name))


def cohorts(workers: Sequence[Worker]) -> dict[str, int]:
    counts = Counter(bisect_right(list(COHORTS.values()), worker.relative_time) for worker in workers)
    return {name: counts[index] for index, name in enumerate(COHORTS)}


def kinds_of(runs: Sequence[Run], of_visit: Mapping[int | None, tuple[str, int | None]]) -> list[Kind]:
    """The most failures first. A volunteer who asked to be forgotten has no visit left, and is in no kind."""
    measure = relative_times(runs)
    known = grouped((run for run in runs if run.visit in of_visit), lambda run: of_visit[run.visit])
    kinds = []
    for (family, version), own in known.items():
        times = measure(timed(own))
        kinds.append(Kind(family, version, tally(own), median(times) if times else None))
    return sorted(kinds, key=lambda kind: (-kind.tally.failed, -kind.tally.assigned, kind.family))
