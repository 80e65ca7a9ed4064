"""`barnraise try`: a whole job on this machine, with no server and no database."""

import tempfile

import typer

from apps.datasets.reading.cutting import cut_files, range_pieces
from apps.datasets.reading.options import ReadOptions
from apps.sandbox.local import run_locally
from apps.sandbox.pool import warm_sandbox
from apps.sandbox.work import JobError, Program, SandboxLost
from barnraise.cli import options as o
from barnraise.cli.progress import progress_bar
from barnraise.cli.reports import report_extras
from barnraise.cli.terminal import say, write_out
from barnraise.errors import Refusal
from barnraise.rows import Output, render_answer

commands = typer.Typer()


def _show_log(log: str) -> None:
    if log:
        say(log.removesuffix("\n"))


@commands.command("try")
def try_job(
    job_file: o.JobFile,
    files: o.Files = None,
    records: o.Range = None,
    params: o.Params = None,
    side_files: o.SideFiles = None,
    seed: o.Seed = 0,
    skip_bad: o.SkipBad = 0,
    format: o.FormatOption = None,
    encoding: o.Encoding = None,
    delimiter: o.Delimiter = None,
    header_line: o.HeaderLine = None,
    pad_rows: o.PadRows = False,
    chunk_size: o.ChunkSize = None,
    audience: o.AudienceOption = None,
    top: o.Top = None,
    by: o.By = None,
    csv: o.Csv = False,
) -> None:
    """Run a whole job here, with no server and no volunteers, and print its answer."""
    o.require_one_source(**{"FILE...": files or None, "--range": records})
    reading = o.read_options(format, encoding, delimiter, header_line, pad_rows, chunk_size)
    if reading and not files:
        raise typer.BadParameter(f"{o.as_flags(reading)} can only be given with files.")
    output = Output(top, by, csv)
    program = Program(
        o.read_code(job_file), o.parse_params(params), seed, skip_bad, o.read_side_files(side_files)
    )
    # Deno starts while the first chunks are cut.
    warm_sandbox()
    if files:
        chunks = cut_files(files, ReadOptions(**reading))
    else:
        chunks = ((piece, b"") for piece in range_pieces(records or 0))
    with tempfile.TemporaryFile() as answer:
        try:
            with progress_bar() as bar:
                outcome = run_locally(
                    program,
                    chunks,
                    answer,
                    on_progress=lambda done: bar.show("Mapping", done, records or 0, f"{done:,} records"),
                    on_log=_show_log,
                )
        except JobError as error:
            _show_log(error.log)
            raise Refusal(str(error)) from error
        except SandboxLost as error:
            raise Refusal(str(error)) from error
        except OSError as error:
            raise Refusal(
                f"{error.strerror}. The job's working files go to {tempfile.gettempdir()}; "
                "set TMPDIR to use another place."
            ) from error
        report_extras(outcome.counters, outcome.skipped)
        answer.seek(0)
        write_out(render_answer(answer, output))
