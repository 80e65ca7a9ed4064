"""`barnraise dataset`: add, list, retry and delete."""

import json
from typing import Annotated

import typer

from barnraise.cli import options as o
from barnraise.cli.client import Client, Json, NotFound
from barnraise.cli.following import await_end, require_done
from barnraise.cli.progress import in_bytes
from barnraise.cli.terminal import if_interrupted, say, write_line, write_table
from barnraise.cli.uploading import await_partitioning, upload_files
from barnraise.errors import Refusal

commands = typer.Typer()
dataset_commands = typer.Typer(no_args_is_help=True)
commands.add_typer(dataset_commands, name="dataset", help="Add data once, for any number of jobs.")

DatasetId = Annotated[int, typer.Argument(metavar="ID", min=0)]
FromJob = Annotated[int | None, typer.Option("--from-job", metavar="JOB", min=0, help="That job's answer.")]
Name = Annotated[str | None, o.option("Dataset", "--name", "TEXT", "By default, after its files.")]


@dataset_commands.command()
def add(
    files: o.Files = None,
    from_job: FromJob = None,
    name: Name = None,
    audience: o.AudienceOption = None,
    trusted_group: o.TrustedGroup = None,
    format: o.FormatOption = None,
    encoding: o.Encoding = None,
    delimiter: o.Delimiter = None,
    header_line: o.HeaderLine = None,
    pad_rows: o.PadRows = False,
    chunk_size: o.ChunkSize = None,
) -> None:
    """Add files or a job's answer, wait for partitioning, and print the dataset's id."""
    o.require_one_source(**{"FILE...": files or None, "--from-job": from_job})
    options = o.read_options(format, encoding, delimiter, header_line, pad_rows, chunk_size)
    options |= o.given(name=name, audience=audience, trusted_group=trusted_group)
    client = Client()
    if from_job is None:
        dataset = upload_files(client, files or [], options).dataset
    else:
        require_done(await_end(client, from_job))
        dataset = client.post(f"jobs/{from_job}/answer-dataset/", options)
    _print_id_when_ready(client, dataset)


@dataset_commands.command("list")
def list_datasets(as_json: o.AsJson = False) -> None:
    """List your datasets, and those shared with you."""
    datasets = list(Client().list("datasets/"))
    if as_json:
        write_line(json.dumps(datasets))
    elif not datasets:
        say("No datasets yet. Add one with `barnraise dataset add FILE`.")
    else:
        rows = [
            [
                d["id"],
                d["state"],
                d["format"],
                d["audience"],
                f"{d['records']:,}",
                in_bytes(d["size"]),
                d["name"],
            ]
            for d in datasets
        ]
        write_table(["ID", "STATE", "FORMAT", "AUDIENCE", "RECORDS", "SIZE", "NAME"], rows)


@dataset_commands.command()
def retry(
    dataset: DatasetId,
    format: o.FormatOption = None,
    encoding: o.Encoding = None,
    delimiter: o.Delimiter = None,
    header_line: o.HeaderLine = None,
    pad_rows: o.PadRows = False,
    chunk_size: o.ChunkSize = None,
) -> None:
    """Read a failed dataset's files again with other options. Nothing is uploaded twice."""
    options = o.read_options(format, encoding, delimiter, header_line, pad_rows, chunk_size)
    client = Client()
    _print_id_when_ready(client, _change(client, dataset, "POST", "retry/", options))


@dataset_commands.command()
def delete(dataset: DatasetId) -> None:
    """Delete a dataset and free its storage."""
    _change(Client(), dataset, "DELETE")
    say(f"Deleted dataset {dataset}.")


def _change(client: Client, dataset: int, method: str, action: str = "", fields: Json | None = None) -> Json:
    try:
        return client.send(method, f"datasets/{dataset}/{action}", json.dumps(fields or {}).encode())
    except NotFound:
        raise Refusal(f"You own no dataset {dataset}. `barnraise dataset list` shows yours.") from None


def _print_id_when_ready(client: Client, dataset: Json) -> None:
    number = dataset["id"]
    with if_interrupted(f"Stopped waiting. The server is still reading the files into dataset {number}."):
        dataset = await_partitioning(client, dataset)
    if dataset["state"] == "failed":
        raise Refusal(f"{dataset['error']}\n`barnraise dataset retry {number}` takes other options.")
    write_line(str(number))
