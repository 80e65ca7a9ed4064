"""Trying a job on a sample: what it costs, what it gives, and whether it keeps the rules."""

import io
import json
import math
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
FEW_RECORDS = 500
DEAR_MS = 2000
REDUCE_SECONDS = 3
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
    # The share of those `records` in the map output of their whole chunks, as far as it can be foreseen.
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

    def map(self, run: Run, most: int, *, witnessed: bool = False) -> "_Sample":
        sample = {"most": most, "witnessed": witnessed}
        return _Sample(self, *run.map(self.piece, self.chunk, self.start, self.stop, sample=sample))


@dataclass(frozen=True)
class _Sample:
    cut: _Cut
    output: bytes
    facts: Facts

    def busy_ms(self, *, whole_chunks: bool) -> float:
        timings: dict[str, float] = self.facts["timings"]
        # An init reads the whole chunk, however few of its records were then mapped.
        init_share: float = self.facts["covered"] / self.cut.piece.records if whole_chunks else 0
        return timings["map"] + timings["group"] + timings["combine"] + timings["init"] * init_share


def _cuts(samples: Sequence[tuple[Piece, bytes]], *, whole_chunks: bool) -> list[_Cut]:
    cuts = [_Cut(piece, chunk, 0, piece.records) for piece, chunk in samples if piece.records]
    if len(cuts) == 1 and cuts[0].stop > 1 and not whole_chunks:
        half = cuts[0].stop // 2
        return [replace(cuts[0], stop=half), replace(cuts[0], start=half)]
    return cuts


def _map_samples(run: Run, cuts: Sequence[_Cut], seconds: float) -> list[_Sample]:
    run.haste = {"enoughMs": 1000 * seconds / 2 / max(len(cuts), 1)}
    samples = []
    for cut in cuts:
        samples.append(cut.map(run, SAMPLE_RECORDS // len(cuts), witnessed=True))
        if _is_dear(samples[-1]):
            break
    run.haste = {}
    return samples


def _is_dear(sample: _Sample) -> bool:
    """Whether a single record took so long that trying more would hold the job up."""
    return bool(sample.facts["timings"]["map"] > DEAR_MS * max(sample.facts["taken"], 1))


def _repeat(run: Run, sample: _Sample) -> _Sample:
    """Map the same records again, now with warm code."""
    if _is_dear(sample):
        return sample
    again = sample.cut.map(run, sample.facts["taken"])
    if again.output != sample.output:
        raise JobError(DIFFERS)
    return again


def _thinning(run: Run, sample: _Sample) -> float:
    """How much less output a record makes in a whole chunk than in the sample, where fewer keys repeat.

    Output grows as a power of the records, and the sample's first half gives the exponent.
    """
    taken, scale = sample.facts["taken"], sample.cut.piece.records / max(sample.facts["covered"], 1)
    if taken < FEW_RECORDS or scale <= 2:
        return 1
    half = sample.cut.map(run, taken // 2)
    exponent = min(max(math.log2(len(sample.output) / len(half.output)), 0), 1)
    return float(scale ** (exponent - 1))


def _reduce(run: Run, samples: Sequence[_Sample]) -> tuple[list[dict[str, Any]], dict[str, float], str]:
    """The first rows, what reduce counted, and its error."""
    answer = io.BytesIO()
    try:
        reduced = reduce_segments(run, [read_part(io.BytesIO(each.output), 0) for each in samples], answer)
        answer.seek(0)
        return [json.loads(line) for line in islice(answer, SHOWN_ROWS)], reduced.counters, ""
    except JobError as error:
        run.log += error.log
        return [], {}, str(error)
    except ValueError as error:
        raise JobError("The job has broken the runtime by altering JavaScript's built-ins.") from error


def _try(run: Run, chunks: Sequence[tuple[Piece, bytes]], seconds: float) -> Trial:
    samples = _map_samples(run, _cuts(chunks, whole_chunks=run.whole_chunks), seconds)
    log = run.log
    # Long enough for the clock to show another millisecond.
    time.sleep(0.002)
    repeats = [_repeat(run, sample) for sample in reversed(samples)]
    thinning = _thinning(run, samples[0]) if samples else 1
    run.haste = {"enoughMs": 1000 * seconds / 2}
    run.ask("regroup")
    run.log = log
    run.haste["seconds"] = min(REDUCE_SECONDS, limits.RECORD_SECONDS)
    rows, reduce_counters, reduce_error = _reduce(run, samples)
    summaries = [summarize(sample.output) for sample in samples]
    records = sum(sample.facts["covered"] for sample in samples)
    return Trial(
        records=records,
        record_ms=sum(each.busy_ms(whole_chunks=run.whole_chunks) for each in repeats) / max(records, 1),
        output_bytes=math.ceil(sum(len(sample.output) for sample in samples) * thinning),
        rows=rows,
        log=run.log,
        counters=add_counters([*(summary.counters for summary in summaries), reduce_counters]),
        whole_chunks=run.whole_chunks,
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
