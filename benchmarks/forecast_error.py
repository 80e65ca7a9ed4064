"""The forecast against real runs: Try's estimate beforehand, and "time left" at half way."""

import time

from benchmarks.bench import Bench
from benchmarks.browser_rows import chromium
from tests.browser.volunteering import volunteer
from tests.stack import Stack

HEAVY_JOB = """
function map(n, emit) {
  let x = n + 1;
  for (let i = 0; i < 1e6; i++) { x ^= x << 13; x ^= x >>> 17; x ^= x << 5; }
  emit(x & 7, 1);
}
function combine(a, b) { return a + b; }
"""


def run_one(label: str, core_seconds: float, volunteers: int) -> None:
    """Runs inside the server's Django, where the forecast is."""
    from django.contrib.auth.models import User
    from django.utils import timezone

    from apps.datasets.lifecycle import create_range
    from apps.jobs.calibration import this_installation
    from apps.jobs.cost_model import on_server, with_volunteers
    from apps.jobs.forecast import seconds_left, work_of_trial
    from apps.jobs.lifecycle import submit_job
    from apps.jobs.models import Job
    from apps.jobs.preflight import try_job

    owner = User.objects.get(username="admin")
    audience, server = ("trusted", "checks-only") if volunteers else ("server", "fallback")
    job = Job(owner=owner, name=label, code=HEAVY_JOB, audience=audience, server=server)
    job.dataset = create_range(owner, 1000, audience=audience)
    job.dataset = create_range(
        owner, int(1000 * core_seconds / try_job(job, {}).record_ms), audience=audience
    )
    work, here = work_of_trial(job, try_job(job, {})), this_installation()
    before = (with_volunteers(work, here, volunteers) if volunteers else on_server(work, here)).seconds

    submit_job(job)
    half_way = None
    while job.state not in Job.ENDED:
        time.sleep(0.1)
        job.refresh_from_db()
        if not half_way and job.state == Job.State.RUNNING and 2 * job.entries_done >= job.entries_total:
            now = timezone.now()
            half_way = (now, left) if (left := seconds_left(job, now=now)) else None
    assert job.state == Job.State.DONE and job.started_at and job.finished_at, job.error
    took = (job.finished_at - job.started_at).total_seconds()
    measured = f"took {took:.1f} s; Try said {before:.1f} s (**{before / took - 1:+.0%}**)"
    if half_way:
        really = (job.finished_at - half_way[0]).total_seconds()
        measured += f"; at half way it said {half_way[1]:.1f} s, and {really:.1f} s were left"
    print(measured)


def forecast(bench: Bench) -> None:
    # A home of its own, since the forecast learns from every job that a home has run.
    with Stack(bench.scratch / "forecast") as stack, chromium() as browser:

        def report(*arguments: object) -> None:
            measured = stack.shell(f"from benchmarks.forecast_error import run_one; run_one{arguments}")
            bench.report(f"Forecast: {arguments[0]}", measured.strip())

        report("the server alone", 23, 0)
        with volunteer(browser, stack, trusted=True, effort=100):
            report("one volunteer, constants assumed", 11, 1)
            report("one volunteer, constants fitted", 23, 1)
