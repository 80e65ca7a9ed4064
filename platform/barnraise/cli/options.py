"""Arguments and options that several commands share."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from barnraise import limits
from barnraise.errors import Refusal


class Format(StrEnum):
    LINES = "lines"
    CSV = "csv"
    JSONL = "jsonl"


class Audience(StrEnum):
    SERVER = "server"
    TRUSTED = "trusted"
    PUBLIC = "public"


def option(panel: str, name: str, metavar: str | None, help: str, **settings: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=f"{panel} options", **settings)


JobFile = Annotated[
    Path, typer.Argument(metavar="JOB.js", exists=True, dir_okay=False, help="The job's JavaScript.")
]
Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="Data files, plain or gzip."),
]
Range = Annotated[int | None, typer.Option("--range", metavar="N", min=0, help="The records 0 to N-1.")]

Params = Annotated[list[str] | None, option("Job", "--param", "K=V", "Sets context.params.K. Repeatable.")]
SideFiles = Annotated[
    list[Path] | None,
    option(
        "Job", "--side-file", "F", "A file for context.text or context.bytes.", exists=True, dir_okay=False
    ),
]
Seed = Annotated[int, option("Job", "--seed", "N", "Seeds Math.random.", min=-(2**31), max=2**31 - 1)]
SkipBad = Annotated[
    int, option("Job", "--skip-bad", "N", "Skip up to N bad records.", min=0, max=limits.SKIPPED_RECORDS)
]

FormatOption = Annotated[Format | None, option("Dataset", "--format", None, "By default, by file ending.")]
Encoding = Annotated[str | None, option("Dataset", "--encoding", "NAME", "By default, UTF-8.")]
Delimiter = Annotated[str | None, option("Dataset", "--delimiter", "C", "What separates a CSV row's cells.")]
HeaderLine = Annotated[int | None, option("Dataset", "--header-line", "N", "The CSV header's line.", min=1)]
PadRows = Annotated[bool, option("Dataset", "--pad-rows", None, "Fill short CSV rows with empty cells.")]
ChunkSize = Annotated[int | None, option("Dataset", "--chunk-size", "BYTES", "By default, 4 MiB.", min=1)]
AudienceOption = Annotated[
    Audience | None, option("Dataset", "--audience", None, "Who may see it. By default, the server only.")
]
TrustedGroup = Annotated[str | None, option("Dataset", "--trusted-group", "NAME", "Who counts as trusted.")]

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Top = Annotated[int | None, option("Output", "--top", "N", "The N largest values, largest first.", min=1)]
By = Annotated[str | None, option("Output", "--by", "FIELD", "The value's field that --top ranks by.")]
Csv = Annotated[bool, option("Output", "--csv", None, "CSV: a column a key element and value field.")]


def require_one_source(**sources: object) -> None:
    """Pass each source of records under its name in the usage line, as None if it was not given."""
    if sum(source is not None for source in sources.values()) != 1:
        raise typer.BadParameter(f"give exactly one of: {', '.join(sources)}.")


def parse_params(pairs: Sequence[str] | None) -> dict[str, str]:
    params = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise typer.BadParameter(f"write K=V, not {pair!r}.", param_hint="--param")
        params[name] = value
    return params


def read_code(path: Path) -> str:
    with path.open("rb") as file:
        code = file.read(limits.CODE_BYTES + 1)
    if len(code) > limits.CODE_BYTES:
        raise Refusal(
            f"{path} is over {limits.CODE_BYTES // limits.KIB} KiB, the limit for a job's code. "
            "Name the job before its data, and pass tables with --side-file."
        )
    try:
        return code.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Name the job first, and save it as UTF-8.") from None


def read_side_files(paths: Sequence[Path] | None) -> dict[str, bytes]:
    paths = paths or ()
    if sum(path.stat().st_size for path in paths) > limits.SIDE_FILES_BYTES:
        raise Refusal(
            f"The side files are over {limits.SIDE_FILES_BYTES // limits.MIB} MiB together. "
            "Every worker downloads them, so keep only what the job looks up."
        )
    side_files = {path.name: path.read_bytes() for path in paths}
    if len(side_files) < len(paths):
        raise Refusal("Two side files have the same name, which is how a job asks for them. Rename one.")
    return side_files


def given(**options: object) -> dict[str, Any]:
    """The options that the user set; the others keep the defaults of whoever receives them."""
    return {name: value for name, value in options.items() if value is not None}


def read_options(
    format: Format | None,
    encoding: str | None,
    delimiter: str | None,
    header_line: int | None,
    pad_rows: bool,
    chunk_size: int | None,
) -> dict[str, Any]:
    return given(
        format=format,
        encoding=encoding,
        delimiter=delimiter,
        header_line=header_line,
        pad_rows=pad_rows or None,
        chunk_size=chunk_size,
    )


def as_flags(names: Iterable[str]) -> str:
    return ", ".join(f"--{name.replace('_', '-')}" for name in names)
