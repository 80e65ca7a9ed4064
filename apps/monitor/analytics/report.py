"""Gathers what the analytics page shows, for one job or for many."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

from django.db.models import QuerySet, Sum
from django.db.models.functions import Coalesce

from apps.jobs.calibration import loads_of, reduce_times, this_installation
from apps.jobs.cost_model import CROWDS, in_words
from apps.jobs.forecast import estimate_job
from apps.jobs.models import Attempt, Job
from apps.jobs.samples import RESULTS, Run, latest_runs, timed
from apps.monitor.analytics import figures
from apps.monitor.analytics.charts import bars, damping_curve
from apps.volunteers.models import Visit

SAMPLE = 10_000
SHOWN_WORKERS = 30
SHOWN_KINDS = 20
FORECAST_JOBS = 5


def report_on(jobs: QuerySet[Job], *, by: str = "") -> dict[str, Any]:
    """`by` narrows the phases to "volunteers" or to the "server"."""
    runs = latest_runs(jobs, SAMPLE)
    results = [run for run in runs if run.outcome in RESULTS]
    sides = {
        "volunteers": [run for run in results if run.volunteer],
        "server": [run for run in results if not run.volunteer],
    }
    sums = {field: Sum(field, default=0) for field in ("entries_done", "done_by_volunteers", "bytes_served")}
    loads = loads_of(timed(sides["volunteers"]))
    installation = this_installation()
    prepared = jobs.filter(entries_total__gt=0).select_related("dataset").order_by("-pk")
    return {
        "ever": jobs.aggregate(**{f"all_{field}": total for field, total in sums.items()}),
        "tally": figures.tally(runs),
        "sampled": len(runs) == SAMPLE,
        "by": by if by in sides else "",
        "phases": _phases(sides.get(by, results), reduce_times(jobs)),
        **_workers(runs),
        **_visits(runs),
        "loads": loads,
        "damping_chart": damping_curve(loads, installation) if loads else None,
        "installation": installation,
        "uplink_mbit": installation.uplink * 8 / 1e6,
        "downlink_mbit": installation.downlink * 8 / 1e6,
        "crowds": CROWDS,
        "forecasts": [_forecast(job) for job in prepared[:FORECAST_JOBS]],
    }


def _phases(results: Sequence[Run], reduces: Sequence[tuple[int, float]]) -> list[dict[str, Any]]:
    times = {phase: figures.phase_times(results, phase) for phase in Attempt.PHASES}
    times["reduce"] = [1000 * seconds for _, seconds in reduces]
    phases = []
    for name, values in times.items():
        if spread := figures.distribution(values):
            counts = {"Jobs" if name == "reduce" else "Attempts": spread.histogram.values()}
            chart = bars(f"Histogram of {name} time", spread.histogram, counts, xLabel="ms", height=150)
            phases.append({"name": name, "spread": spread, "chart": chart})
    return phases


def _workers(runs: Sequence[Run]) -> dict[str, Any]:
    workers = figures.workers_of(runs)
    if not workers:
        return {}
    shown = sorted(workers[:SHOWN_WORKERS], key=lambda worker: sum(worker.phases.values()))
    stacks = {phase: [worker.phases[phase] for worker in shown] for phase in Attempt.PHASES}
    cohorts = figures.cohorts(workers)
    spreads = [worker.spread_percent for worker in workers if worker.spread_percent is not None]
    return {
        "workers": workers[:SHOWN_WORKERS],
        "worker_count": len(workers),
        "usual_spread": median(spreads) if spreads else None,
        "stack_chart": bars("Phases by worker", (worker.name for worker in shown), stacks, yLabel="ms"),
        "cohort_chart": bars(
            "Speed cohorts", cohorts, {"Workers": cohorts.values()}, xLabel="relative time", yLabel="workers"
        ),
    }


def _visits(runs: Sequence[Run]) -> dict[str, Any]:
    visits = Visit.objects.filter(pk__in={run.visit for run in runs if run.visit})
    fields = ("pk", "browser", "browser_version", "system", "started_at", "until")
    rows = list(visits.annotate(until=Coalesce("ended_at", "seen_at")).values_list(*fields, named=True))
    if not rows:
        return {}
    lengths = [max((row.until - row.started_at).total_seconds(), 0) for row in rows]
    kinds = {
        "browser": figures.kinds_of(runs, {row.pk: (row.browser, row.browser_version) for row in rows}),
        "system": figures.kinds_of(runs, {row.pk: (row.system, None) for row in rows}),
    }
    return {
        "visits": {"count": len(rows), "median": in_words(median(lengths)), "mean": in_words(fmean(lengths))},
        "kinds": {name: found[:SHOWN_KINDS] for name, found in kinds.items()},
    }


def _forecast(job: Job) -> dict[str, Any]:
    estimate = estimate_job(job)
    took = None
    if job.state == Job.State.DONE and job.started_at and job.finished_at:
        took = in_words((job.finished_at - job.started_at).total_seconds())
    times = [(in_words(forecast.seconds), forecast) for forecast in (estimate.server, *estimate.crowds)]
    return {"job": job, "advice": estimate.advice, "took": took, "times": times}
