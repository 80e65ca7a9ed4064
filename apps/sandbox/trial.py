"""Trying a job on a sample: what it costs, what it gives, and whether it keeps the rules."""

import io
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from apps.sandbox.child import Facts
from apps.sandbox.outputs import add_counters, read_part, summarize
from apps.sandbox.pool import Run, inflate, warm_sandbox
from apps.sandbox.shuffle import reduce_segments
from apps.sandbox.work import JobError, Piece, Program
from barnraise import limits

SAMPLE_RECORDS = 6000
SHOWN_ROWS = 100
ENTRY_OUTPUT_BYTES = limits.OUTPUT_BYTES // 8
DIFFERS = (
    "The job gave different output for the same records in two runs. map must not depend on the clock, or on "
    "globals that it changes: no worker sees all of the records. Keep totals with combine or context.count."
)


@dataclass(frozen=True)
class Trial:
    records: int
    record_ms: float
    # The map output of those `records`.
    output_bytes: int
    # The first rows of the sample's answer.
    rows: list[dict[str, Any]]
    log: str
    counters: dict[str, float]
    # The job has an init, so its chunks cannot be split.
    whole_chunks: bool
    # A reduce may rightly fail on a sample, which lacks most values.
    reduce_error: str
    skipped: list[str] = field(default_factory=list)

    @property
    def most_records(self) -> int:
        """How many records an entry can have, with its output well within the limit."""
        return max(1, ENTRY_OUTPUT_BYTES * max(self.records, 1) // max(self.output_bytes, 1))


@dataclass(frozen=True)
class _Cut:
    piece: Piece
    chunk: bytes
    start: int
    stop: int

    def map(self, run: Run, most: int, ms: float | None = None) -> tuple[bytes, Facts]:
        sample = {"most": most, "ms": ms, "witnessed": ms is not None}
        return run.map(self.piece, self.chunk, self.start, self.stop, sample=sample)


def _cuts(samples: Sequence[tuple[Piece, bytes]], *, whole_chunks: bool) -> list[_Cut]:
    cuts = [_Cut(piece, chunk, 0, piece.records) for piece, chunk in samples if piece.records]
    if len(cuts) == 1 and cuts[0].stop > 1 and not whole_chunks:
        half = cuts[0].stop // 2
        return [replace(cuts[0], stop=half), replace(cuts[0], start=half)]
    return cuts


def _try(run: Run, samples: Sequence[tuple[Piece, bytes]], seconds: float) -> Trial:
    whole_chunks = run.whole_chunks
    cuts = _cuts(samples, whole_chunks=whole_chunks)
    first = [cut.map(run, SAMPLE_RECORDS // len(cuts), 500 * seconds / len(cuts)) for cut in cuts]
    log = run.log
    # Long enough for the clock to show another millisecond.
    time.sleep(0.002)
    busy_ms = 0.0
    for cut, (output, facts) in reversed(list(zip(cuts, first, strict=True))):
        again, warm = cut.map(run, facts["taken"])
        if again != output:
            raise JobError(DIFFERS)
        timings = warm["timings"]
        # An init reads the whole chunk, however few of its records were then mapped.
        init_share = facts["covered"] / cut.piece.records if whole_chunks else 0
        busy_ms += timings["map"] + timings["group"] + timings["combine"] + timings["init"] * init_share
    run.ask("regroup")
    run.log = log

    outputs = [output for output, _ in first]
    summaries = [summarize(output) for output in outputs]
    tallies = [summary.counters for summary in summaries]
    answer = io.BytesIO()
    reduce_error = ""
    try:
        tallies.append(reduce_segments(run, [read_part(io.BytesIO(o), 0) for o in outputs], answer).counters)
    except JobError as error:
        reduce_error = str(error)
        run.log += error.log
    answer.seek(0)
    records = sum(facts["covered"] for _, facts in first)
    return Trial(
        records=records,
        record_ms=busy_ms / max(records, 1),
        output_bytes=sum(map(len, outputs)),
        rows=[json.loads(line) for line in islice(answer, SHOWN_ROWS)],
        log=run.log,
        counters=add_counters(tallies),
        whole_chunks=whole_chunks,
        reduce_error=reduce_error,
        skipped=[message for summary in summaries for message in summary.skipped],
    )


def run_trial(program: Program, samples: Sequence[tuple[Piece, bytes]], *, seconds: float) -> Trial:
    """Map some records of each sample twice, for about `seconds` at most, and reduce them.

    Raises JobError if the job throws, if its combine is not associative, or if the two runs differ.
    """
    inflated = [(piece, inflate(piece, packed)) for piece, packed in samples]
    # With no key it gets globals of its own, and leaves nothing behind for the real run.
    alone = replace(program, key="", parts=1)
    return warm_sandbox().run(alone, lambda run: _try(run, inflated, seconds), careful=True)
