"""Why a job is waiting, in plain words."""

from datetime import datetime

from apps.datasets.models import Dataset
from apps.dispatch.fairness import serving_order
from apps.dispatch.roster import Roster
from apps.dispatch.yielding import server_scans, volunteers_are_helping
from apps.jobs.access import admits_volunteers, running_jobs
from apps.jobs.cost_model import CONFIRMING_CROWD
from apps.jobs.models import Attempt, Job, ServerWorker
from apps.jobs.schedule import ride_together

State = Job.State


def why_waiting(job: Job, *, now: datetime) -> str:
    if job.state in Job.ENDED:
        return ""
    if job.state == State.PAUSED:
        return "The job is paused. Resume it to go on."
    if not ServerWorker.alive(now=now).exists():
        return "No server worker is alive, so nothing can be prepared, checked or reduced. Start one."
    if job.state == State.SCHEDULED:
        return f"The job starts at {job.start_at:%Y-%m-%d %H:%M} UTC."
    if job.state == State.PREPARING:
        partitioning = job.dataset.state == Dataset.State.PARTITIONING
        return "The dataset is being partitioned." if partitioning else "The job is being tried on a sample."
    return _why_running_waits(job, now) if job.state == State.RUNNING else ""


def _why_running_waits(job: Job, now: datetime) -> str:
    networks = len(Roster().networks_for(job, now=now)) if admits_volunteers(job) else 0
    if not networks and not server_scans(job, now=now) and not volunteers_are_helping(job, now=now):
        return "No volunteer who may run this job is online, and the server only checks it."
    if not job.attempts.filter(outcome=Attempt.Outcome.OPEN).exists() and (ahead := _jobs_ahead(job, now)):
        return (
            f"{ahead} other job{'s go' if ahead > 1 else ' goes'} first: by priority, by a fair share "
            "between owners, or as smaller or earlier."
        )
    if job.hurried:
        return "The server has joined in, because the job might otherwise miss its time to finish by."
    if networks and not volunteers_are_helping(job, now=now) and job.done_by_volunteers:
        yields = " So it does not yield to them." if job.server == Job.Server.FALLBACK else ""
        if job.verify == Job.Verify.SPOT_CHECK:
            return (
                f"The server computes these volunteers' results again until they have proved right.{yields}"
            )
        if networks < CONFIRMING_CROWD:
            return (
                f"Anonymous volunteers confirm each other only from {CONFIRMING_CROWD} networks or more. "
                f"With {networks}, the server computes each of their results again.{yields}"
            )
    return ""


def _jobs_ahead(job: Job, now: datetime) -> int:
    order = serving_order(list(running_jobs()), now=now)
    ahead = order[: order.index(job)] if job in order else []
    return sum(not ride_together(job, other) for other in ahead)
