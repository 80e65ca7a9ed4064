"""`barnraise run`: send the data, submit the job, wait, and print the answer."""

import sys
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from barnraise.cli import options as o
from barnraise.cli.client import Client, Json, Rejected
from barnraise.cli.following import await_end, leaving_it_running, print_answer
from barnraise.cli.terminal import say, write_line
from barnraise.cli.uploading import Upload, await_partitioning, upload_files
from barnraise.errors import Refusal
from barnraise.rows import Output

commands = typer.Typer()


class ServerRole(StrEnum):
    FALLBACK = "fallback"
    ALWAYS = "always"
    CHECKS_ONLY = "checks-only"


class Verify(StrEnum):
    CONFIRM = "confirm"
    SPOT_CHECK = "spot-check"


def parse_time(text: str) -> str:
    try:
        return datetime.fromisoformat(text).astimezone().isoformat()
    except (ValueError, OverflowError):
        raise typer.BadParameter("write 2030-01-31T22:00 for local time, or add Z or +01:00.") from None


DatasetId = Annotated[int | None, typer.Option("--dataset", metavar="ID", help="A dataset added before.")]
Detach = Annotated[bool, typer.Option("--detach", help="Print the job's id and do not wait.")]
ServerOption = Annotated[ServerRole | None, o.option("Run", "--server", None, "When the server computes.")]
VerifyOption = Annotated[Verify | None, o.option("Run", "--verify", None, "How strangers' work is checked.")]
Name = Annotated[str | None, o.option("Run", "--name", "TEXT", "By default, the job file's name.")]
Purpose = Annotated[str | None, o.option("Run", "--purpose", "TEXT", "What volunteers are told.")]
Priority = Annotated[int | None, o.option("Run", "--priority", "N", "Higher goes first.")]
StartAt = Annotated[str | None, o.option("Run", "--start-at", "TIME", "Not before then.", parser=parse_time)]
FinishBy = Annotated[
    str | None, o.option("Run", "--finish-by", "TIME", "The server joins in to meet it.", parser=parse_time)
]


@commands.command()
def run(
    job_file: o.JobFile,
    files: o.Files = None,
    dataset: DatasetId = None,
    records: o.Range = None,
    detach: Detach = False,
    params: o.Params = None,
    side_files: o.SideFiles = None,
    seed: o.Seed = 0,
    skip_bad: o.SkipBad = 0,
    audience: o.AudienceOption = None,
    trusted_group: o.TrustedGroup = None,
    server: ServerOption = None,
    verify: VerifyOption = None,
    name: Name = None,
    purpose: Purpose = None,
    priority: Priority = None,
    start_at: StartAt = None,
    finish_by: FinishBy = None,
    format: o.FormatOption = None,
    encoding: o.Encoding = None,
    delimiter: o.Delimiter = None,
    header_line: o.HeaderLine = None,
    pad_rows: o.PadRows = False,
    chunk_size: o.ChunkSize = None,
    top: o.Top = None,
    by: o.By = None,
    csv: o.Csv = False,
) -> None:
    """Run a job on files, a dataset or a range, and print its answer."""
    o.require_one_source(**{"FILE...": files or None, "--dataset": dataset, "--range": records})
    reading = o.read_options(format, encoding, delimiter, header_line, pad_rows, chunk_size)
    if reading and not files:
        raise typer.BadParameter(f"{o.as_flags(reading)} can only be given with files.")
    output = Output(top, by, csv)
    if detach and output != Output():
        raise typer.BadParameter("--detach prints no answer. Give the output options to `barnraise result`.")
    who = o.given(audience=audience, trusted_group=trusted_group)
    fields = who | o.given(
        code=o.read_code(job_file),
        params=o.parse_params(params),
        seed=seed,
        skip_bad=skip_bad,
        name=name or job_file.stem[:200],
        purpose=purpose,
        server=server,
        verify=verify,
        priority=priority,
        start_at=start_at,
        finish_by=finish_by,
    )
    attached = o.read_side_files(side_files)

    client = Client()
    upload = None
    if files:
        upload = upload_files(client, files, who | reading)
    elif records is not None:
        upload = Upload(client.post("datasets/", who | {"range": records}))
    job = _submit(client, fields | {"dataset": upload.dataset["id"] if upload else dataset}, attached, upload)
    with leaving_it_running(job["id"]):
        _announce(job)
        # The next line of a script may overwrite the files, so even --detach waits while they are read.
        # Otherwise the wait is only for its progress bar.
        if upload and (upload.in_place if detach else sys.stderr.isatty()):
            await_partitioning(client, upload.dataset)
        if detach:
            write_line(str(job["id"]))
            return
        job = await_end(client, job["id"])
    print_answer(client, job, output)


def _submit(client: Client, fields: Json, side_files: dict[str, bytes], upload: Upload | None) -> Json:
    try:
        if side_files:
            return client.post_files("jobs/", fields, "side_files", side_files)
        return client.post("jobs/", fields)
    except Rejected as refusal:
        if upload is None or await_partitioning(client, upload.dataset)["state"] != "ready":
            raise
        raise Refusal(
            f"{refusal}\nThe data is on the server: use --dataset {fields['dataset']} for the next try."
        ) from None


def _announce(job: Json) -> None:
    kept_out = {
        "server": " Its audience is “server”, so volunteers are kept out; --audience lets them in.",
        "trusted": f" Its audience is “trusted”, so only volunteers in “{job['trusted_group']}” take part.",
    }
    say(f"Job {job['id']} on dataset {job['dataset']}.{kept_out.get(job['audience'], '')}")
