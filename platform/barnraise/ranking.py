"""Searching and ordering an answer file's rows in flat memory. An order is a list of byte offsets."""

import heapq
import json
import os
import sqlite3
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, compress, islice
from operator import itemgetter
from typing import IO, Any, Literal

from barnraise.spreadsheets import PLAIN_NUMBER

BLOCK_BYTES = 256 * 1024
# Up to this many rows are picked with a heap, which is several times quicker than sorting them all.
FEW_ROWS = 10_000
OFFSET_BYTES = 8

Row = dict[str, Any]
# Numbers rank above text, and text above anything else. Code point order is UTF-8's byte order.
Rank = tuple[int, float | bytes]
NO_RANK: Rank = (0, 0)


@dataclass(frozen=True)
class Order:
    search: str = ""
    sort: Literal["key", "value"] = "key"
    by: str | None = None
    descending: bool = False


class Offsets:
    """Where the rows of an order begin, kept in a nameless file. Threads may share it."""

    def __init__(self, offsets: Iterator[int], *, backwards: bool = False) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        while batch := array("Q", islice(offsets, 65_536)):
            self._file.write(batch)
        self._file.flush()
        self._backwards = backwards
        self.kept = self._file.tell() // OFFSET_BYTES
        self.total = self.kept

    def lines(self, file: IO[bytes], start: int, stop: int) -> Iterator[bytes]:
        for number in range(start, min(stop, self.kept)):
            place = self.kept - 1 - number if self._backwards else number
            file.seek(array("Q", os.pread(self._file.fileno(), OFFSET_BYTES, place * OFFSET_BYTES))[0])
            yield file.readline()


def read_lines(file: IO[bytes]) -> Iterator[list[bytes]]:
    file.seek(0)
    return iter(partial(file.readlines, BLOCK_BYTES), [])


def parse_lines(lines: list[bytes]) -> list[Row]:
    # Not orjson: it refuses the lone surrogates that JavaScript can write.
    rows: list[Row] = json.loads(b"[%b]" % b",".join(lines))
    return rows


def has_rank(value: object, by: str | None) -> bool:
    return _rank(value, by) != NO_RANK


def ordered_offsets(file: IO[bytes], order: Order, *, first: int | None = None) -> Offsets:
    """The matching rows in order; equal values stay in key order. It may keep only the `first` ones."""
    batches = _matches(file, order.search)
    if order.sort == "key":
        return Offsets(chain.from_iterable(offsets for offsets, _ in batches), backwards=order.descending)

    total = 0

    def ranked() -> Iterator[tuple[Rank, int]]:
        nonlocal total
        for offsets, lines in batches:
            total += len(lines)
            yield from zip(
                [_rank(row["value"], order.by) for row in parse_lines(lines)], offsets, strict=True
            )

    if first is None or first > FEW_ROWS:
        return Offsets(_sort_on_disk(ranked(), order.descending))
    pick = heapq.nlargest if order.descending else heapq.nsmallest
    picked = Offsets(offset for _, offset in pick(first, ranked(), key=itemgetter(0)))
    picked.total = total
    return picked


def _matches(file: IO[bytes], search: str) -> Iterator[tuple[list[int], list[bytes]]]:
    # Either spelling may be meant: `a"b` as the table shows a string, or `"a":1` as it shows an object.
    needles = {search.casefold(), json.dumps(search, ensure_ascii=False)[1:-1].casefold()}
    end = 0
    for lines in read_lines(file):
        offsets = list(accumulate(map(len, lines), initial=end))
        end = offsets.pop()
        if not search:
            yield offsets, lines
            continue
        text = b"".join(lines).decode().casefold()
        if any(needle in text for needle in needles):
            # The frame round each row is not the user's text: a search for "key" must not match them all.
            texts = f"\n{text}".replace('\n{"key":', "\n").replace(',"value":', "\0").split("}\n")[:-1]
            found = list(
                map(any, zip(*([needle in row for row in texts] for needle in needles), strict=True))
            )
            yield list(compress(offsets, found)), list(compress(lines, found))


def _rank(value: object, by: str | None) -> Rank:
    if by is not None:
        if type(value) is dict:
            value = value.get(by)
        elif type(value) is list and by.isdecimal() and int(by) < len(value):
            value = value[int(by)]
        else:
            return NO_RANK
    if isinstance(value, (int, float)):
        return 2, float(value)
    if isinstance(value, str):
        # CSV cells are strings, and nobody who asks for the largest wants "9" before "10".
        if PLAIN_NUMBER.fullmatch(value):
            return 2, float(value)
        return 1, value[:256].encode(errors="surrogatepass")
    return NO_RANK


def _sort_on_disk(ranked: Iterable[tuple[Rank, int]], descending: bool) -> Iterator[int]:
    direction = "DESC" if descending else "ASC"
    # SQLite's nameless database lives in a temporary file, and its sorter spills there too.
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE rows (kind, size, place)")
        database.executemany("INSERT INTO rows VALUES (?, ?, ?)", ((*rank, place) for rank, place in ranked))
        query = f"SELECT place FROM rows ORDER BY kind {direction}, size {direction}, place"
        yield from map(itemgetter(0), database.execute(query))
