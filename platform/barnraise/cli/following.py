"""Waiting for a job, and printing its answer."""

import time
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from urllib.parse import urlencode

from barnraise.cli.client import Client, Json, NotFound, Rejected
from barnraise.cli.options import given
from barnraise.cli.progress import QUIET_SECONDS, progress_bar
from barnraise.cli.reports import report_extras
from barnraise.cli.terminal import if_interrupted, write_out
from barnraise.errors import Refusal
from barnraise.rows import Output

ENDED = {"done", "failed", "cancelled"}
LOG_WAIT_SECONDS = 5


def wait_briefly(client: Client, job_id: int, seconds: float) -> Json:
    """The job as soon as it ends, or as it stands after `seconds`."""
    if not client.reached:
        # A prompt first reply is what tells a server that restarts from one that was never there.
        return client.get(f"jobs/{job_id}/")
    began = time.monotonic()
    job = client.get(f"jobs/{job_id}/?wait={seconds}")
    if job["state"] not in ENDED:
        # A server that has lost Redis replies at once, and must not be asked in a tight loop.
        time.sleep(max(0, began + QUIET_SECONDS - time.monotonic()))
    return job


def leaving_it_running(job_id: int) -> AbstractContextManager[None]:
    return if_interrupted(
        f"Stopped waiting. Job {job_id} goes on: `barnraise result {job_id}` waits again, "
        f"and `barnraise cancel {job_id}` ends it."
    )


def await_end(client: Client, job_id: int) -> Json:
    with progress_bar() as bar:
        while True:
            job = wait_briefly(client, job_id, QUIET_SECONDS if bar.visible else LOG_WAIT_SECONDS)
            if job["state"] in ENDED:
                return job
            chunks = job["chunks"]
            bar.tell(job["waiting"])
            bar.show(job["state"].capitalize(), chunks["done"], chunks["total"], progress_note(job))


def progress_note(job: Json) -> str:
    note = f"{job['chunks']['done']:,}/{job['chunks']['total']:,} chunks" if job["chunks"]["total"] else ""
    return f"{note}, {time_left(job)} left" if job["seconds_left"] is not None else note


def time_left(job: Json) -> str:
    minutes, seconds = divmod(round(job["seconds_left"]), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def require_done(job: Json) -> None:
    if job["state"] == "failed":
        raise Refusal(f"Job {job['id']} failed. {job['error']}")
    if job["state"] == "cancelled":
        raise Refusal(f"Job {job['id']} was cancelled. `barnraise retry {job['id']}` starts it again.")


def print_answer(client: Client, job: Json, output: Output) -> None:
    if job["state"] == "failed":
        _blame_dataset(client, job)
    require_done(job)
    query = urlencode(given(**asdict(output)), errors="replace")
    try:
        write_out(client.download(f"jobs/{job['id']}/answer/?{query}"))
    except Rejected as refusal:
        raise Refusal(f"{refusal}\n`barnraise result {job['id']}` asks again without a new run.") from None
    report_extras(job["counters"], job["skipped"])


def _blame_dataset(client: Client, job: Json) -> None:
    number = job["dataset"]
    with suppress(NotFound):  # It may no longer be shared with this owner.
        if client.get(f"datasets/{number}/")["state"] == "failed":
            raise Refusal(
                f"Job {job['id']} failed. {job['error']}\nTo spare a second upload: "
                f"`barnraise dataset retry {number}` with other options, then `barnraise retry {job['id']}`."
            )
