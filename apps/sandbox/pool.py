"""This process's warm Deno children, and what is done when one of them dies."""

import functools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from isal import isal_zlib

from apps.sandbox.child import Child, ChildDied, Facts, SlowBatch
from apps.sandbox.work import GZIP_WINDOW, CorruptChunk, JobError, Mapped, Piece, Program, SandboxLost
from barnraise import limits

T = TypeVar("T")

IDLE_CHILDREN = os.cpu_count() or 1
UNEXPLAINED_DEATHS = 3
# Unlike the heap, buffers run out with an error that the job sees.
REFUSED_MEMORY = re.compile(r"RangeError: .*(allocation failed|[Oo]ut of memory|Unable to grow)")


@dataclass
class Run:
    """One try at some work: a child with the program loaded."""

    child: Child
    program: Program
    careful: bool
    log: str = ""
    whole_chunks: bool = False
    # The work took much memory, which the child would hold on to while idle.
    swollen: bool = False
    # For a trial: "enoughMs" for each order, and fewer "seconds" for one call.
    haste: dict[str, Any] = field(default_factory=dict)

    def ask(self, op: str, body: bytes = b"", **details: Any) -> Facts:
        facts = self.child.ask(op, self.program.key, body, careful=self.careful, **self.haste, **details)
        self.log = (self.log + facts["log"])[: limits.LOG_LENGTH]
        return facts

    def map(self, piece: Piece, chunk: bytes, start: int, stop: int, **trial: Any) -> tuple[bytes, Facts]:
        outputs: list[bytes] = []
        self.child.hold(chunk)
        request = {"piece": piece.as_json(), "start": start, "stop": stop, **trial}
        facts = self.ask("map", write=outputs.append, request=request)
        return outputs[0], facts


def inflate(piece: Piece, packed: bytes) -> bytes:
    if piece.format == "range":
        return b""
    try:
        # gzip ends with the inflated size, which spares growing the buffer. A damaged one is only a bad hint.
        size = min(int.from_bytes(packed[-4:], "little"), 4 * limits.RECORD_BYTES)
        return isal_zlib.decompress(packed, GZIP_WINDOW, size + 1)
    except isal_zlib.IsalError as error:  # type: ignore[misc]  # The stubs take it for an instance.
        raise CorruptChunk(f"The chunk from line {piece.first_line} of {piece.file} is damaged.") from error


class Sandbox:
    """Safe to share between threads: each piece of work borrows a child, or starts one."""

    def __init__(self) -> None:
        self._idle = [Child()]
        self._busy: dict[Child, str] = {}
        self._slow: set[str] = set()
        self._interrupted: set[str] = set()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def interrupt(self, key: str) -> None:
        """End what other threads do for the program with this key, now or later. They get SandboxLost."""
        # Noted first, for a thread that is between two children just now.
        self._interrupted.add(key)
        for child, busy_with in list(self._busy.items()):
            if busy_with == key and self._busy.pop(child, None) is not None:
                child.kill()

    def map(
        self, piece: Piece, packed: bytes, tasks: Sequence[tuple[Program, int, int]]
    ) -> Iterator[Mapped | JobError]:
        """Map each program over its range [start, stop) of one chunk, which is inflated and decoded once."""
        chunk = inflate(piece, packed)

        def map_range(start: int, stop: int, run: Run) -> Mapped:
            output, facts = run.map(piece, chunk, start, stop)
            timings = facts["timings"]
            timings["init"] += facts["decodeMs"] / len(tasks)
            return Mapped(output, timings, run.log)

        for program, start, stop in tasks:
            try:
                yield self.run(program, functools.partial(map_range, start, stop))
            except JobError as error:
                yield error

    def run(self, program: Program, work: Callable[[Run], T], *, careful: bool = False) -> T:
        """Do `work`, from its start again if need be. Raises JobError or SandboxLost.

        A child that runs out of memory may have been filled by other jobs, so the work is tried alone in a
        new one. If that dies too, a traced run finds the place.
        """
        careful = careful or program.key in self._slow
        exhaustions = deaths = 0
        while True:
            child = Child() if exhaustions else self._borrow()
            self._busy[child] = program.key
            run = Run(child, program, careful or exhaustions > 0)
            try:
                if program.key in self._interrupted:
                    raise SandboxLost("The work was interrupted.")
                loaded = child.load(program, traced=exhaustions == 2)
                run.log, run.whole_chunks = loaded["log"], loaded["wholeChunks"]
                return work(run)
            except SlowBatch:
                careful = True
                self._slow |= {program.key} - {""}
            except JobError as error:
                if exhaustions or not REFUSED_MEMORY.match(str(error)):
                    error.log = run.log + error.log
                    raise
                exhaustions = 1
                child.close()
            except ChildDied as death:
                exhaustions += death.exhausted
                deaths += not death.exhausted
                if exhaustions == 3:
                    raise JobError(_out_of_memory(child.place), run.log) from death
                if deaths == UNEXPLAINED_DEATHS or child not in self._busy:
                    raise SandboxLost(str(death)) from death
            finally:
                interrupted = self._busy.pop(child, None) is None
                self._put_back(child, keep=exhaustions < 2 and not run.swollen, replace=not interrupted)

    def _put_back(self, child: Child, *, keep: bool, replace: bool) -> None:
        if keep and child.usable and len(self._idle) < IDLE_CHILDREN:
            self._idle.append(child)
            return
        child.close()
        if replace and not self._idle:
            self._idle.append(Child())

    def _borrow(self) -> Child:
        try:
            while not (child := self._idle.pop()).usable:
                child.close()
        except IndexError:
            return Child()
        return child


def _out_of_memory(place: str) -> str:
    limit = limits.JOB_MEMORY_BYTES // limits.MIB
    advice = "Look for something that grows without end."
    return f"The job ran out of memory: it may use {limit} MiB. {advice}{place}"


@functools.cache
def _sandbox_of(pid: int) -> Sandbox:
    return Sandbox()


def warm_sandbox() -> Sandbox:
    """This process's sandbox. A forked process gets its own."""
    return _sandbox_of(os.getpid())
