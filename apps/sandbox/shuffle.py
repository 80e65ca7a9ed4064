"""From map output to the answer: each part is reduced in input order, and the parts are merged."""

import math
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from apps.sandbox.merging import merged_payloads
from apps.sandbox.outputs import MOST_PARTS
from apps.sandbox.pool import Run, warm_sandbox
from apps.sandbox.work import Program
from barnraise import limits

ONE_PART_BYTES = 8 * limits.MIB
PART_BYTES = 32 * limits.MIB
BATCH_BYTES = 1 * limits.MIB
# By the runtime's estimate of its table's memory.
SPILL_WEIGHT = 192 * limits.MIB
SWOLLEN_WEIGHT = 64 * limits.MIB


@dataclass(frozen=True)
class Reduced:
    rows: int
    counters: dict[str, float]
    log: str = ""


def choose_parts(output_bytes: float, cores: int) -> int:
    """The parts to cut this much map output into: enough for every core, and too small to spill."""
    if output_bytes <= ONE_PART_BYTES:
        return 1
    cores = max(cores, 1)
    return min(cores * math.ceil(output_bytes / PART_BYTES / cores), MOST_PARTS)


def _batches(segments: Iterable[bytes]) -> Iterator[bytes]:
    batch: list[bytes] = []
    size = 0
    for segment in segments:
        batch.append(segment)
        size += len(segment)
        if size >= BATCH_BYTES:
            yield b"".join(batch)
            batch, size = [], 0
    yield b"".join(batch)


def reduce_segments(run: Run, segments: Iterable[bytes], out: IO[bytes]) -> Reduced:
    """The work of `reduce_part`, in a child that has the program loaded."""
    lines = "rows" if run.program.parts <= 1 else "ranked"
    with ExitStack() as stack:
        spills: list[IO[bytes]] = []

        def spill() -> None:
            spills.append(stack.enter_context(tempfile.TemporaryFile()))
            run.ask("drain", write=spills[-1].write, lines="run", keepLast=False)
            spills[-1].seek(0)

        for number, batch in enumerate(_batches(segments)):
            weight = run.ask("gather", batch, first=number == 0)["weight"]
            run.swollen |= weight > SWOLLEN_WEIGHT
            if weight > SPILL_WEIGHT:
                spill()
        rows = 0
        if spills:
            spill()
            for batch in merged_payloads(spills):
                run.ask("gather", batch, first=False)
                rows += run.ask("drain", write=out.write, lines=lines, keepLast=True)["rows"]
        facts = run.ask("drain", write=out.write, lines=lines, keepLast=False)
    return Reduced(rows + facts["rows"], facts["counters"], run.log)


def reduce_part(program: Program, segments: Callable[[], Iterable[bytes]], out: IO[bytes]) -> Reduced:
    """Reduce one part into `out`, sorted by key. With one part in all, that is the answer.

    `segments` yields that part of each entry's output, in input order, and is called again if the child dies.
    """
    start = out.tell()

    def work(run: Run) -> Reduced:
        out.seek(start)
        out.truncate()
        return reduce_segments(run, segments(), out)

    return warm_sandbox().run(program, work)


def merge_parts(files: Sequence[IO[bytes]], out: IO[bytes]) -> int:
    """Write the answer from the reduced parts of a job that has several, and count its rows."""
    rows = 0
    for block in merged_payloads(files):
        out.write(block)
        rows += block.count(b"\n")
    return rows
