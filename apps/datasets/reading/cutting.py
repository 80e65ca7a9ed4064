"""Cutting files and ranges into chunks, in one pass and in constant memory. Knows no model."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from isal import isal_zlib

from apps.datasets.reading.jsonl import read_jsonl
from apps.datasets.reading.options import ReadOptions, ending_of
from apps.datasets.reading.sources import BLOCK_BYTES, Unreadable, file_names, read_path, unpack
from apps.datasets.reading.table import read_csv
from apps.datasets.reading.text import Batch, read_lines, without_cr
from apps.sandbox.work import GZIP_WINDOW, Piece
from barnraise import limits
from barnraise.errors import Refusal

# Packing takes three times as long as reading, so more threads would wait for the reader.
PACKERS = 3
RANGE_CHUNK_RECORDS = 1_000_000
RANGE_CHUNKS = 10_000

Packed = TypeVar("Packed")


class Source(NamedTuple):
    name: str
    blocks: Iterator[bytes]


class Cut(NamedTuple):
    """A chunk that is not packed yet."""

    number: int
    piece: Piece
    parts: list[bytes]

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))

    def packed(self) -> bytes:
        gzip = isal_zlib.compressobj(level=2, wbits=GZIP_WINDOW)
        return b"".join([gzip.compress(b"".join(self.parts)), gzip.flush()])


def cut_files(paths: Sequence[Path], options: ReadOptions) -> Iterator[tuple[Piece, bytes]]:
    paths = [Path(path) for path in paths]
    names = file_names(paths)
    sources = map(Source, names, map(read_path, paths))
    return pack_ahead(cut_sources(sources, options.settled(names)), lambda cut: (cut.piece, cut.packed()))


def cut_sources(sources: Iterable[Source], options: ReadOptions) -> Iterator[Cut]:
    number = first_record = 0
    for name, blocks in sources:
        try:
            for batches in _fill_chunks(_batches(name, blocks, options), options.chunk_size):
                if number == limits.ENTRIES:
                    raise Refusal(f"A dataset has at most {limits.ENTRIES:,} chunks. Raise --chunk-size.")
                records = sum(batch.records for batch in batches)
                piece = Piece(
                    options.format, name, batches[-1].columns, batches[0].first_line, first_record, records
                )
                yield Cut(number, piece, [batch.data for batch in batches])
                number += 1
                first_record += records
        except Unreadable as fault:
            raise fault.in_file(name) from fault


def _batches(name: str, blocks: Iterator[bytes], options: ReadOptions) -> Iterator[Batch]:
    stretches = read_lines(unpack(blocks), options.encoding, min(BLOCK_BYTES, options.chunk_size // 8))
    if options.format == "csv":
        return read_csv(stretches, options, usual_delimiter="\t" if ending_of(name) == ".tsv" else ",")
    if options.format == "jsonl":
        return read_jsonl(stretches, may_be_document=ending_of(name) == ".json")
    return (Batch(without_cr(data), first, total) for data, first, total in stretches)


def _fill_chunks(batches: Iterator[Batch], chunk_size: int) -> Iterator[list[Batch]]:
    """Runs of batches that fit a chunk. Each begins with a record, so padding alone makes no chunk."""
    run: list[Batch] = []
    size = 0
    for batch in batches:
        if run and size + len(batch.data) > chunk_size:
            yield run
            run, size = [], 0
        if run or batch.records:
            run.append(batch)
            size += len(batch.data)
    if run:
        yield run


def pack_ahead(cuts: Iterator[Cut], pack: Callable[[Cut], Packed]) -> Generator[Packed, None, None]:
    """`map(pack, cuts)` on threads, a few chunks ahead: ISA-L and storage both release the GIL."""
    pending: deque[Future[Packed]] = deque()
    with ThreadPoolExecutor(PACKERS) as packers:
        for cut in cuts:
            pending.append(packers.submit(pack, cut))
            if len(pending) > PACKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def range_pieces(n: int) -> Iterator[Piece]:
    """A range has no bytes to bound its chunks. A job whose records are costly narrows them itself."""
    if not 0 <= n <= limits.RANGE_RECORDS:
        raise Refusal(f"A range has from 0 to {limits.RANGE_RECORDS:,} records.")
    step = max(RANGE_CHUNK_RECORDS, -(-n // RANGE_CHUNKS))
    return (Piece("range", "", None, first + 1, first, min(step, n - first)) for first in range(0, n, step))
