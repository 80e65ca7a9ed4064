"""The top of a CSV file: where its header is, what parts its cells, and what its columns are called."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from apps.datasets.reading.sources import Unreadable
from apps.datasets.reading.text import Lines, count_lines
from barnraise import limits

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
SAMPLE_ROWS = 50
SAMPLE_BYTES = 64 * limits.KIB
EXCEL_HINT = re.compile(rb'"?sep=([^"\r\n])"?\r?\n')
QUOTED = re.compile(r'"[^"]*"?')
HEADER_REMEDY = "If the header is on a later line, say which with --header-line."


def is_blank(row: list[str]) -> bool:
    """Spreadsheets save an empty row as delimiters alone."""
    return not any(row) or (len(row) == 1 and row[0].isspace())


def from_header(stretches: Iterator[Lines], header_line: int) -> tuple[bytes, Iterator[Lines]]:
    """A sample that begins at the header's line, and all lines from there on."""
    top: list[Lines] = []
    size = last_line = 0
    for data, first, total in stretches:
        last_line = first + total - 1
        if last_line < header_line:
            continue
        if first < header_line:
            data = data.split(b"\n", header_line - first)[-1]
        top.append(Lines(data, max(first, header_line), count_lines(data)))
        size += len(data)
        if size >= SAMPLE_BYTES:
            break
    if last_line and not top:
        raise Unreadable(f"--header-line is {header_line}, but the file ends with line {last_line}.")
    sample = b"".join(lines.data for lines in top)
    return sample[: sample.find(b"\n", SAMPLE_BYTES) + 1 or None], chain(top, stretches)


def find_delimiter(sample: bytes, usual: str, line: int) -> str:
    """The delimiter that the first rows leave no doubt about."""
    tables = {delimiter: _rows(sample.decode(), delimiter) for delimiter in DELIMITERS}
    in_header = {d: rows for d, rows in tables.items() if rows and len(rows[0]) > 1}
    fitting = [d for d, rows in in_header.items() if _is_even(rows)]
    if len(fitting) > 1:
        readings = " or by ".join(DELIMITERS[delimiter] for delimiter in fitting)
        raise Unreadable(f"the cells may be parted by {readings}. Say which with --delimiter.", line)
    if in_header:
        # Where none fits, reading on with the likeliest finds the row that is at fault.
        return fitting[0] if fitting else max(in_header, key=lambda d: len(in_header[d][0]))
    for delimiter, rows in tables.items():
        if delimiter != usual and 2 * sum(len(row) > 1 for row in rows[1:]) > len(rows):
            raise Unreadable(
                f"this line has one cell, but the rows below are parted by {DELIMITERS[delimiter]}. "
                f"{HEADER_REMEDY} If there is just one column, say so with --delimiter {usual!r}.",
                line,
            )
    return usual


def is_spaced(sample: bytes, delimiter: str) -> bool:
    """Whether a space follows every delimiter that no quote does. Then it is layout and not data."""
    after = re.findall(f"{re.escape(delimiter)}(?=([^\r\n]))", QUOTED.sub('""', sample.decode()))
    return set(after) - {'"'} == {" "}


def _rows(text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=delimiter, strict=True)
    # The sample may end inside a quoted cell, and a real fault is reported when its row is read.
    with suppress(csv.Error):
        for row in islice((row for row in reader if not is_blank(row)), SAMPLE_ROWS):
            rows.append(row)
    return rows


def _is_even(rows: list[list[str]]) -> bool:
    return len({len(row) for row in rows}) == 1


def column_names(header: list[str], line: int) -> list[str]:
    """The header's names without the spaces round them, and without nameless columns at its end."""
    if sum(len(name.encode()) + 3 for name in header) > limits.CSV_HEADER_BYTES:
        limit = limits.CSV_HEADER_BYTES // limits.KIB
        raise Unreadable(f"the header is longer than the limit of {limit} KiB. Leave columns out.", line)
    if any("\0" in name for name in header):
        raise Unreadable("the header holds a NUL. Remove it, or name the file's --encoding.", line)
    names = [name.strip() for name in header]
    while names and not names[-1]:
        names.pop()
    for name, times in Counter(names).items():
        if times > 1:
            first = names.index(name)
            both = f"columns {first + 1} and {names.index(name, first + 1) + 1}"
            fault = f"are both called “{name[:80]}”" if name else "have no name"
            raise Unreadable(f"{both} {fault}. Give each column a name of its own. {HEADER_REMEDY}", line)
    return names
