"""Reading map output.

Its first line lists the byte length of each block that follows: one with the counters and skipped records,
then one for each reduce part. The runtime alone reads a part.
"""

import io
import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import IO, Any

from apps.sandbox.pool import Run, warm_sandbox
from apps.sandbox.work import JobError, Program
from barnraise import limits

MOST_PARTS = 64
LENGTHS_BYTES = 12 * (MOST_PARTS + 2)
SUMMARY_BYTES = 16 * limits.MIB
# The runtime allows a little less. Counters go into the database, where bulk would slow all dispatch.
COUNTER_NAME_LENGTH = 256
NO_JOB = Program("function map() {}", key="validation")


class BadOutput(Exception):
    """The bytes are not something that the runtime could have written."""


@dataclass(frozen=True)
class Summary:
    counters: dict[str, float]
    skipped: list[str]


def _parse(text: bytes) -> Any:
    try:
        return json.loads(text.decode())
    except (ValueError, RecursionError) as error:
        raise BadOutput("The output's heading is not JSON.") from error


def _read_lengths(file: IO[bytes]) -> list[int]:
    lengths = _parse(file.readline(LENGTHS_BYTES))
    if not (isinstance(lengths, list) and len(lengths) >= 2):
        raise BadOutput("The output does not start with the lengths of its parts.")
    if not all(type(length) is int and 0 <= length <= limits.OUTPUT_BYTES for length in lengths):
        raise BadOutput("The output states an impossible length.")
    return lengths


def _is_storable(text: object) -> bool:
    return isinstance(text, str) and "\0" not in text and text.encode(errors="replace").decode() == text


def _is_count(count: Any) -> bool:
    return type(count) in (int, float) and abs(count) <= sys.float_info.max


def summarize(output: bytes) -> Summary:
    file = io.BytesIO(output)
    lengths = _read_lengths(file)
    if file.tell() + sum(lengths) != len(output) or lengths[0] > SUMMARY_BYTES:
        raise BadOutput("The output is not as long as it says.")
    match _parse(file.read(lengths[0])):
        case {"counters": dict(counters), "skipped": list(skipped)} if (
            len(counters) <= limits.COUNTERS
            and all(len(name) <= COUNTER_NAME_LENGTH for name in counters)
            and len(skipped) <= limits.SKIPPED_RECORDS
            and all(map(_is_storable, [*counters, *skipped]))
            and all(map(_is_count, counters.values()))
        ):
            return Summary(counters, skipped)
    raise BadOutput("The output's counters or skipped records are malformed.")


def read_part(file: IO[bytes], part: int) -> bytes:
    """One reduce part of the output in `file`, without reading the others."""
    file.seek(0)
    lengths = _read_lengths(file)
    if part + 1 >= len(lengths):
        raise BadOutput("The output has too few parts.")
    file.seek(file.tell() + sum(lengths[: part + 1]))
    segment = file.read(lengths[part + 1])
    if len(segment) != lengths[part + 1]:
        raise BadOutput("The output is cut short.")
    return segment


def validate(output: bytes, parts: int) -> None:
    """Check all of a stranger's output. It is parsed in the sandbox, where memory is capped."""
    summarize(output)
    file = io.BytesIO(output)
    if len(_read_lengths(file)) != parts + 1:
        raise BadOutput(f"The output does not have {parts} parts.")

    def check_parts(run: Run) -> None:
        for part in range(parts):
            if segment := read_part(file, part):
                if segment.find(b"\n") != len(segment) - 1:
                    raise BadOutput("A part of the output is not one line.")
                run.ask("validate", segment, part=part, parts=parts)

    try:
        warm_sandbox().run(NO_JOB, check_parts, careful=True)
    except JobError as error:
        raise BadOutput(f"The output is malformed. {str(error).splitlines()[0]}") from error


def add_counters(tallies: Iterable[Mapping[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for tally in tallies:
        for name, count in tally.items():
            totals[name] = totals.get(name, 0) + count
    return totals
