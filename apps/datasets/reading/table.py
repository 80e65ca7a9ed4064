"""CSV, parsed once into a JSON array a row, so that workers need no CSV parser."""

import csv
import io
from collections.abc import Iterator
from itertools import chain

import orjson

from apps.datasets.reading.header import (
    EXCEL_HINT,
    HEADER_REMEDY,
    column_names,
    find_delimiter,
    from_header,
    is_blank,
    is_spaced,
)
from apps.datasets.reading.options import ReadOptions
from apps.datasets.reading.plain_rows import as_arrays
from apps.datasets.reading.sources import Unreadable
from apps.datasets.reading.text import Batch, Lines, too_long, without_cr
from barnraise import limits

csv.field_size_limit(limits.RECORD_BYTES)

QUOTE_REMEDY = 'Close the quote; a quote inside a quoted cell is written twice ("").'


def read_csv(stretches: Iterator[Lines], options: ReadOptions, *, usual_delimiter: str) -> Iterator[Batch]:
    sample, stretches = from_header(stretches, options.header_line)
    delimiter = options.delimiter
    if hint := EXCEL_HINT.match(sample):
        delimiter = delimiter or hint[1].decode()
        sample, stretches = from_header(stretches, options.header_line + 1)
    delimiter = delimiter or find_delimiter(sample, usual_delimiter, options.header_line)
    table = Table(stretches, delimiter, spaced=is_spaced(sample, delimiter), pad_rows=options.pad_rows)
    for lines in stretches:
        if batch := table.plain(lines):
            yield batch
        else:
            yield from table.parsed(lines)


class Table:
    def __init__(self, stretches: Iterator[Lines], delimiter: str, *, spaced: bool, pad_rows: bool) -> None:
        self.stretches = stretches
        self.delimiter = delimiter
        self.spaced = spaced
        self.pad_rows = pad_rows
        self.header_line = 0
        self.columns: list[str] = []
        self.header_cells = 0

    def plain(self, lines: Lines) -> Batch | None:
        """A shortcut for the usual stretch, several times as fast as the parser."""
        if not self.columns or self.spaced or not self.delimiter.isascii():
            return None
        data = without_cr(lines.data)
        if not data.strip(b"\n"):
            return Batch(data, lines.first, 0, self.columns)
        stored = as_arrays(data, self.delimiter.encode(), width=len(self.columns), rows=lines.total)
        return Batch(stored, lines.first, lines.total, self.columns) if stored else None

    def parsed(self, lines: Lines) -> Iterator[Batch]:
        """The rows of `lines`, and of as many stretches after it as a quoted line break reaches into."""
        first = lines.first
        available = lines.total
        row_size = done = 0
        ran_on = False

        def following() -> Iterator[str]:
            nonlocal available, row_size, ran_on
            for more in self.stretches:
                available += more.total
                row_size = row_size + len(more.data) if ran_on else 0
                ran_on = True
                if row_size > limits.RECORD_BYTES:
                    raise too_long(first + done, f"A quote may be open. {QUOTE_REMEDY}")
                yield from _text_lines(more)

        texts = chain(_text_lines(lines), following())
        reader = csv.reader(texts, delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True)
        # Not a list: each of orjson's results holds on to kilobytes, however short it is.
        stored = bytearray()
        stored_from = padding = 0
        full = self._full_width()
        try:
            for row in reader:
                if len(row) == full and any(row):
                    stored += orjson.dumps(row)
                elif cells := self._fitted(row, first + done):
                    stored += orjson.dumps(cells)
                else:
                    padding += 1
                    full = self._full_width()
                stored += b"\n"
                done += 1
                if breaks := reader.line_num - done:
                    stored += b"\n" * breaks
                    padding += breaks
                    done += breaks
                if ran_on or done == available:
                    yield Batch(
                        bytes(stored), first + stored_from, done - stored_from - padding, self.columns
                    )
                    if done == available:
                        return
                    stored, stored_from, padding, ran_on = bytearray(), done, 0, False
        except csv.Error as error:
            fault = _misquoted(str(error), first + done, first + reader.line_num - 1)
            raise (fault if self.columns else Unreadable(f"{fault} {HEADER_REMEDY}", fault.line)) from error

    def _full_width(self) -> int | None:
        """The length at which a row with any text needs no closer look. A lone cell may still be blank."""
        return len(self.columns) if len(self.columns) > 1 else None

    def _fitted(self, row: list[str], line: int) -> list[str] | None:
        """A cell for each column, or None for the header and for a blank row."""
        if is_blank(row):
            return None
        if not self.columns:
            self.columns, self.header_line, self.header_cells = column_names(row, line), line, len(row)
            return None
        width = len(self.columns)
        if width <= len(row) <= self.header_cells and not any(row[width:]):
            return row[:width]
        if len(row) < width and self.pad_rows:
            return row + [""] * (width - len(row))
        if len(row) < width:
            remedy = "Mend or remove the row, or fill short rows with empty cells with --pad-rows."
        else:
            remedy = f"Put quotes round a cell that holds {self.delimiter!r}, or name the right --delimiter."
        # One name above rows of several cells is most often a title.
        remedies = [HEADER_REMEDY, remedy] if width <= 1 else [remedy, HEADER_REMEDY]
        raise Unreadable(
            f"this row has {_some(len(row), 'cell')}, but the header on line {self.header_line} names "
            f"{_some(width, 'column')}. {' '.join(remedies)}",
            line,
        )


def _text_lines(lines: Lines) -> Iterator[str]:
    return map(bytes.decode, io.BytesIO(lines.data))


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _misquoted(complaint: str, line: int, noticed_at: int) -> Unreadable:
    if "field limit" in complaint:
        return too_long(line, f"A quote may be open. {QUOTE_REMEDY}")
    if "new-line" in complaint:
        return Unreadable("a cell holds a carriage return. Put quotes round it, or remove it.", noticed_at)
    if "end of data" in complaint:
        return Unreadable(f"a quote opens in this row and is never closed. {QUOTE_REMEDY}", line)
    where = "" if noticed_at == line else f" on line {noticed_at}"
    return Unreadable(
        f"a quote opens in this row, and text follows the quote that closes it{where}. {QUOTE_REMEDY} "
        "If the cells are parted by something else, name it with --delimiter.",
        line,
    )
