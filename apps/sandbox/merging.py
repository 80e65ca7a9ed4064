"""Merging sorted files of ranked lines, in flat memory.

A ranked line is the runtime's sortable text for a key, a NUL, and a payload. Plain byte order is the
answer's order, so nothing here knows what a key is.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import IO

from barnraise import limits

BUFFER_BYTES = 8 * limits.MIB
SMALLEST_READ = 8 * limits.KIB


class _Source:
    def __init__(self, file: IO[bytes], read_size: int) -> None:
        self.file = file
        self.read_size = read_size
        self.lines: list[bytes] = []
        self.full_length = 0

    def top_up(self) -> None:
        # Sources that are all about full let each round take a good share of every one.
        if 2 * len(self.lines) <= self.full_length:
            more = self.file.readlines(self.read_size)
            self.lines += more
            self.full_length = len(more)

    def take_up_to(self, bound: bytes) -> list[bytes]:
        cut = bisect_right(self.lines, bound)
        taken, self.lines = self.lines[:cut], self.lines[cut:]
        return taken


def merged_payloads(files: Sequence[IO[bytes]]) -> Iterator[bytes]:
    """Blocks of whole lines without their ranks. Sorting a batch of sorted runs is a merge, at C's speed."""
    sources = [_Source(file, max(BUFFER_BYTES // len(files), SMALLEST_READ)) for file in files]
    while True:
        for source in sources:
            source.top_up()
        sources = [source for source in sources if source.lines]
        if not sources:
            return
        bound = min(source.lines[-1] for source in sources)
        batch: list[bytes] = []
        for source in sources:
            batch += source.take_up_to(bound)
        batch.sort()
        yield b"".join(b"\0".join(batch).split(b"\0")[1::2])
