"""The one forecast, applied to jobs: Try's estimate, "time left" and "finish by"."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from apps.datasets.models import Audience
from apps.jobs.calibration import this_installation
from apps.jobs.cost_model import CROWDS, Forecast, Work, in_words, on_server, with_volunteers
from apps.jobs.models import Attempt, Job
from apps.jobs.schedule import entry_size, shared_ms
from apps.sandbox.trial import Trial

WINDOW_SECONDS = 20
WINDOW_RESULTS = 2000
FEWEST_RESULTS = 6
SAFETY = 1.2


@dataclass(frozen=True)
class Estimate:
    """A whole job on the server alone, and with 10, 100 and 1,000 volunteers."""

    server: Forecast
    crowds: list[Forecast]
    open_to_volunteers: bool

    @property
    def worthwhile(self) -> Forecast | None:
        """The smallest crowd that saves a third of the time, and at least ten seconds."""
        goal = min(self.server.seconds * 2 / 3, self.server.seconds - 10)
        return next((crowd for crowd in self.crowds if crowd.seconds <= goal), None)

    @property
    def advice(self) -> str:
        alone = f"On the server alone: {in_words(self.server.seconds)}."
        if crowd := self.worthwhile:
            gain = f"with {crowd.volunteers:,} of them, {in_words(crowd.seconds)}"
            if self.open_to_volunteers:
                return f"{alone} Volunteers will pay off: {gain}."
            return f"{alone} Volunteers would pay off ({gain}), but the audience keeps them out."
        best = min(self.crowds, key=lambda crowd: crowd.seconds)
        why = "the job is too short" if self.server.seconds < 15 else f"{best.limit} would hold them back"
        return f"{alone} Volunteers will not pay off: {why}."


def estimate_trial(job: Job, trial: Trial) -> Estimate:
    """For a job that may be unsaved."""
    return _estimate(job, work_of_trial(job, trial))


def work_of_trial(job: Job, trial: Trial) -> Work:
    records, chunks = job.dataset.records, job.dataset.chunk_count
    seconds = (trial.record_ms + shared_ms(job.dataset)) * records / 1000
    most = entry_size(trial, job.dataset)
    entries = chunks * math.ceil(records / max(chunks, 1) / most) if most else chunks
    output = trial.output_bytes * records / max(trial.records, 1)
    return replace(work_of(job), entries=entries, core_seconds=seconds, output_bytes=output)


def estimate_job(job: Job) -> Estimate:
    """For a job that has had its preflight."""
    return _estimate(job, work_of(job))


def _estimate(job: Job, work: Work) -> Estimate:
    installation = this_installation()
    crowds = [with_volunteers(work, installation, size) for size in CROWDS]
    return Estimate(on_server(work, installation), crowds, job.audience != Audience.SERVER)


def work_of(job: Job, share: float = 1) -> Work:
    """That share of the job's map work, and all of its reduce."""
    return Work(
        entries=round(job.entries_total * share),
        chunks=math.ceil(job.dataset.chunk_count * share),
        core_seconds=(job.record_ms + shared_ms(job.dataset)) * job.dataset.records / 1000 * share,
        stored_bytes=job.dataset.stored_size * share,
        output_bytes=job.output_bytes,
        verify=None if job.audience == Audience.TRUSTED else job.verify,
        server_helps=job.server == Job.Server.ALWAYS or job.hurried,
    )


def seconds_left(job: Job, *, now: datetime) -> float | None:
    """None when there is no telling: the job is not under way, or nobody is there to compute it."""
    if job.state not in (Job.State.SCHEDULED, Job.State.RUNNING, Job.State.REDUCING):
        return None
    installation = this_installation()
    work = work_of(job, 1 - job.entries_done / max(job.entries_total, 1))
    wait = max((job.start_at - now).total_seconds(), 0) if job.start_at else 0
    if job.state == Job.State.REDUCING or not work.entries:
        return wait + installation.overhead(work)
    if rate := _entries_a_second(job, now):
        # The model's W * D(W) / (tw + tr), read off the job itself.
        return installation.overhead(work) + work.entries / rate
    holding = job.attempts.filter(outcome=Attempt.Outcome.OPEN, volunteer__isnull=False)
    volunteers = holding.values("volunteer").distinct().count()
    alone = on_server(work, installation)
    if not volunteers:
        return None if job.server == Job.Server.CHECKS_ONLY and not job.hurried else wait + alone.seconds
    if job.server == Job.Server.FALLBACK and not job.helped_at:
        # The server does not yield to volunteers until they have spared it some work.
        work = replace(work, server_helps=True)
    return with_volunteers(work, installation, volunteers).seconds


def would_miss(job: Job, *, now: datetime) -> bool:
    """Whether the job, going on as it does, risks ending after its `finish_by`."""
    if job.finish_by is None:
        return False
    left = seconds_left(job, now=now)
    return left is None or left * SAFETY > (job.finish_by - now).total_seconds()


def _entries_a_second(job: Job, now: datetime) -> float | None:
    window = timedelta(seconds=max(WINDOW_SECONDS, 5 * job.entry_ms / 1000))
    recent = job.attempts.filter(outcome=Attempt.Outcome.ACCEPTED, finished_at__range=(now - window, now))
    moments = list(recent.order_by("-finished_at").values_list("finished_at", flat=True)[:WINDOW_RESULTS])
    if len(moments) < FEWEST_RESULTS or moments[-1] is None:
        return None
    span = (now - moments[-1]).total_seconds()
    # Workers that start together finish together, so one round of results is a burst and not a rate.
    return (len(moments) - 1) / span if span >= max(0.5, 2 * job.entry_ms / 1000) else None
