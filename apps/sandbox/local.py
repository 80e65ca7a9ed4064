"""A whole job in this process, with no server: the trial, the maps, the reduce and the merge."""

import io
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import IO
from uuid import uuid4

from apps.sandbox.outputs import MOST_PARTS, add_counters, read_part, summarize
from apps.sandbox.pool import warm_sandbox
from apps.sandbox.shuffle import merge_parts, reduce_part
from apps.sandbox.trial import Trial, run_trial
from apps.sandbox.work import JobError, Mapped, Piece, Program

CORES = min(os.cpu_count() or 1, MOST_PARTS)
TRIAL_CHUNKS = 2
TRIAL_SECONDS = 0.2
ENTRY_MS = 500

Chunk = tuple[Piece, bytes]


@dataclass
class Outcome:
    records: int = 0
    rows: int = 0
    counters: dict[str, float] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


def _map_entry(program: Program, chunk: Chunk, start: int, stop: int) -> tuple[int, Mapped]:
    [result] = warm_sandbox().map(*chunk, [(program, start, stop)])
    if isinstance(result, JobError):
        raise result
    return stop - start, result


def _map_all(
    program: Program, chunks: Iterable[Chunk], trial: Trial, threads: ThreadPoolExecutor
) -> Iterator[tuple[int, Mapped]]:
    """Each entry's records and output, in input order, computed a few entries ahead."""
    # A power of two, so that a small change in the measured cost seldom changes how floats are summed.
    most = 1 << int(ENTRY_MS / max(trial.record_ms, 1e-6)).bit_length()
    pending: deque[Future[tuple[int, Mapped]]] = deque()
    for chunk in chunks:
        records = chunk[0].records
        step = max(records, 1) if trial.whole_chunks else min(most, trial.most_records)
        for start in range(0, records, step):
            pending.append(threads.submit(_map_entry, program, chunk, start, min(start + step, records)))
            if len(pending) > 2 * CORES:
                yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _lines_of(file: IO[bytes]) -> Iterable[bytes]:
    file.seek(0)
    return file


def run_locally(
    program: Program,
    chunks: Iterable[Chunk],
    out: IO[bytes],
    *,
    on_progress: Callable[[int], object] = int,
    on_log: Callable[[str], object] = str,
) -> Outcome:
    """Write the job's answer to `out`. `on_progress` hears how many records are mapped. Raises JobError."""
    chunks = iter(chunks)
    first = list(islice(chunks, TRIAL_CHUNKS))
    trial = run_trial(program, first, seconds=TRIAL_SECONDS)
    program = replace(program, key=uuid4().hex, parts=CORES if len(first) > 1 else 1)
    outcome = Outcome()
    with ExitStack() as stack:
        inputs = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(program.parts)]
        parts = (
            [stack.enter_context(tempfile.TemporaryFile()) for _ in inputs] if program.parts > 1 else [out]
        )
        threads = ThreadPoolExecutor(CORES)
        # After a failure or Ctrl-C, work in hand is ended rather than waited for.
        stack.callback(threads.shutdown)
        stack.callback(warm_sandbox().interrupt, program.key)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)

        for records, mapped in _map_all(program, chain(first, chunks), trial, threads):
            on_log(mapped.log)
            summary = summarize(mapped.output)
            outcome.records += records
            outcome.counters = add_counters([outcome.counters, summary.counters])
            outcome.skipped += summary.skipped
            if len(outcome.skipped) > program.skip_bad:
                raise JobError(
                    f"There are more bad records than the {program.skip_bad} that may be skipped. "
                    f"The next one is {outcome.skipped[program.skip_bad]}"
                )
            for number, file in enumerate(inputs):
                file.write(read_part(io.BytesIO(mapped.output), number))
            on_progress(outcome.records)

        readers = [partial(_lines_of, file) for file in inputs]
        for reduced in threads.map(partial(reduce_part, program), readers, parts):
            on_log(reduced.log)
            outcome.rows += reduced.rows
            outcome.counters = add_counters([outcome.counters, reduced.counters])
        if program.parts > 1:
            for part in parts:
                part.seek(0)
            merge_parts(parts, out)
    return outcome
