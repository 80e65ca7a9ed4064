"""The commands that take a job's id."""

import json
import sys
from typing import Annotated

import typer

from barnraise.cli import options as o
from barnraise.cli.client import Client, Json
from barnraise.cli.following import (
    ENDED,
    await_end,
    leaving_it_running,
    print_answer,
    require_done,
    time_left,
    wait_briefly,
)
from barnraise.cli.progress import in_bytes
from barnraise.cli.terminal import harmless, one_line, say, write_line, write_table
from barnraise.rows import Output

commands = typer.Typer()

JobId = Annotated[int, typer.Argument(metavar="JOB", min=0, help="The job's id.")]
AnyJob = Annotated[int | None, typer.Argument(metavar="JOB", min=0, help="Without it, all your jobs.")]
Watch = Annotated[bool, typer.Option("--watch", help="Draw the job's grid until it ends.")]

WATCH_SECONDS = 0.5


@commands.command()
def status(job: AnyJob = None, as_json: o.AsJson = False, watch: Watch = False) -> None:
    """Show a job's progress, or list your jobs."""
    client = Client()
    if watch:
        require_done(_watch(client, _job_to_watch(client) if job is None else job, as_json))
    elif job is not None:
        found = client.get(f"jobs/{job}/")
        write_line(json.dumps(found) if as_json else describe_job(found))
    elif as_json:
        write_line(json.dumps(list(client.list("jobs/"))))
    elif jobs := list(client.list("jobs/")):
        rows = [[j["id"], j["state"], _share(j), j["audience"], j["dataset"], j["name"]] for j in jobs]
        write_table(["ID", "STATE", "CHUNKS", "AUDIENCE", "DATASET", "NAME"], rows)
    else:
        say("No jobs yet. Start one with `barnraise run JOB.js FILE`.")


@commands.command()
def result(job: JobId, top: o.Top = None, by: o.By = None, csv: o.Csv = False) -> None:
    """Wait for a job, and print its answer."""
    output, client = Output(top, by, csv), Client()
    with leaving_it_running(job):
        ended = await_end(client, job)
    print_answer(client, ended, output)


@commands.command()
def cancel(job: JobId) -> None:
    """End a job without an answer."""
    _move(job, "cancel")


@commands.command()
def pause(job: JobId) -> None:
    """Hand out no more of a job until it is resumed."""
    _move(job, "pause")


@commands.command()
def resume(job: JobId) -> None:
    """Go on with a paused job."""
    _move(job, "resume")


@commands.command()
def retry(job: JobId) -> None:
    """Start a failed or cancelled job again."""
    _move(job, "retry")


@commands.command()
def delete(job: JobId) -> None:
    """Delete a job and its answer. Its dataset stays."""
    Client().send("DELETE", f"jobs/{job}/")
    say(f"Deleted job {job}.")


def describe_job(job: Json) -> str:
    by = job["computed_by"]
    facts = {
        "State": job["state"],
        "Waiting": job["waiting"],
        "Chunks": _share(job),
        "Time left": job["seconds_left"] is not None and job["state"] not in ENDED and time_left(job),
        "Computed by": f"volunteers {by['volunteers']:,}, server {by['server']:,}",
        "Served": in_bytes(job["bytes_served"]),
        "Audience": job["audience"],
        "Dataset": str(job["dataset"]),
        "Counters": ", ".join(f"{name} {count:,.15g}" for name, count in sorted(job["counters"].items())),
        "Skipped": job["skipped_count"] and f"{job['skipped_count']:,}",
        "Answer rows": job["state"] == "done" and f"{job['answer_rows']:,}",
    }
    lines = [f"{label:<12} {one_line(fact)}" for label, fact in facts.items() if fact]
    error = [harmless(job["error"])] if job["error"] else []
    return "\n".join([f"Job {job['id']}: {one_line(job['name'])}", *lines, *error])


def _share(job: Json) -> str:
    return f"{job['chunks']['done']:,}/{job['chunks']['total']:,}"


def _move(job: int, move: str) -> None:
    moved = Client().post(f"jobs/{job}/{move}/")
    say(f"Job {job} is {moved['state']}.")


def _job_to_watch(client: Client) -> int:
    newest = client.get("jobs/?limit=1")["results"]
    if not newest:
        raise typer.BadParameter("there is no job to watch yet.")
    return int(newest[0]["id"])


def _watch(client: Client, job_id: int, as_json: bool) -> Json:
    from barnraise.cli.grid import live_grid, plain_grid

    job = client.get(f"jobs/{job_id}/")
    with live_grid() if sys.stdout.isatty() and not as_json else plain_grid() as draw:
        while True:
            cells = client.get(f"jobs/{job_id}/grid/")["cells"]
            if as_json:
                write_line(json.dumps(job | {"cells": cells}))
            else:
                draw(describe_job(job), cells)
            if job["state"] in ENDED:
                return job
            job = wait_briefly(client, job_id, WATCH_SECONDS)
