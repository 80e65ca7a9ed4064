"""The forecast against real runs: Try's estimate beforehand, and "time left" at half way."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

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
    later = "–"
    if half_way:
        later = f"{half_way[1]:.1f} s, against {(job.finished_at - half_way[0]).total_seconds():.1f} s"
    print(f"| {label} | {took:.1f} s | {before:.1f} s ({before / took - 1:+.0%}) | {later} |")


def main() -> None:
    from playwright.sync_api import sync_playwright

    from tests.browser.volunteering import volunteer
    from tests.browsers import launch_chromium

    root = str(Path(__file__).parents[1])
    with TemporaryDirectory() as folder, Stack(Path(folder) / "home", env={"PYTHONPATH": root}) as stack:

        def report(*arguments: object) -> None:
            print(stack.shell(f"from benchmarks.forecast_error import run_one; run_one{arguments}"), end="")

        print("| Run | Took | Try's estimate | Time left at half way |\n|---|---|---|---|")
        report("Server alone", 23, 0)
        with sync_playwright() as play, volunteer(launch_chromium(play), stack, trusted=True, effort=100):
            report("One volunteer, constants assumed", 11, 1)
            report("One volunteer, constants fitted", 23, 1)


if __name__ == "__main__":
    main()
