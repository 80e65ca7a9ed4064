"""An answer file as the output options ask for it. It needs no Django, so `barnraise try` shares it."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from barnraise import limits
from barnraise.errors import Refusal
from barnraise.ranking import BLOCK_BYTES, Order, Row, has_rank, ordered_offsets, parse_lines, read_lines
from barnraise.spreadsheets import safe_cell

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Output:
    top: int | None = None
    by: str | None = None
    csv: bool = False

    def __post_init__(self) -> None:
        if self.by is not None and self.top is None:
            raise Refusal("--by names the field that --top ranks by, so give --top N too.")


def render_answer(file: IO[bytes], output: Output) -> Iterator[bytes]:
    """Any refusal is raised by this call, before the first byte is sent."""
    if output.top is not None:
        batches = _top_lines(file, output.top, output.by)
    elif output.csv:
        batches = partial(read_lines, file)
    else:
        file.seek(0)
        return iter(partial(file.read, BLOCK_BYTES), b"")
    if not output.csv:
        return map(b"".join, batches())
    columns = _find_columns(chain.from_iterable(map(parse_lines, batches())))
    tables = (map(columns.cells, parse_lines(lines)) for lines in batches())
    return map(_to_csv, chain([[columns.header()]], tables))


def as_text(item: object) -> str:
    """A key or value as a person reads it: a string as it is, anything else as JSON."""
    return _encode(item if isinstance(item, str) else _to_json(item)).decode()


def _top_lines(file: IO[bytes], top: int, by: str | None) -> Callable[[], Iterator[list[bytes]]]:
    offsets = ordered_offsets(file, Order(sort="value", by=by, descending=True), first=top)
    for line in offsets.lines(file, 0, 1):
        _require_rank(json.loads(line)["value"], by)

    def batches() -> Iterator[list[bytes]]:
        lines = offsets.lines(file, 0, top)
        return iter(lambda: list(islice(lines, 256)), [])

    return batches


def _require_rank(best: object, by: str | None) -> None:
    if has_rank(best, by):
        return
    problem = "The values are not numbers or text" if by is None else f"No value has a field “{by}” to rank"
    if isinstance(best, dict):
        remedy = f"Give --by one of: {', '.join(islice(best, 20))}."
    elif isinstance(best, list):
        remedy = "Give --by a position in the array, from 0."
    else:
        remedy = "Leave out --top." if by is None else "Leave out --by."
    raise Refusal(f"{problem}, so --top cannot order them. {remedy}")


@dataclass(frozen=True)
class _Columns:
    key_width: int
    fields: list[str]
    plain_values: bool

    def header(self) -> list[object]:
        keys = ["key"] if self.key_width == 1 else [f"key_{n + 1}" for n in range(self.key_width)]
        names = keys + ["value"] * self.plain_values
        taken = {*names, *self.fields}
        fields = []
        for field in self.fields:
            name = field
            if field in names:
                while name in taken:
                    name = f"value.{name}"
            fields.append(safe_cell(name))
        return [*names, *fields]

    def cells(self, row: Row) -> list[object]:
        key, value = row["key"], row["value"]
        items = key if type(key) is list else [key]
        items += [None] * (self.key_width - len(items))
        is_object = type(value) is dict
        if self.plain_values:
            items.append(None if is_object else value)
        if self.fields:
            items += map(value.get, self.fields) if is_object else [None] * len(self.fields)
        return list(map(_cell, items))


def _find_columns(rows: Iterable[Row]) -> _Columns:
    key_width, plain_values = 1, False
    fields: dict[str, Any] = {}
    for row in rows:
        key, value = row["key"], row["value"]
        if type(key) is list:
            key_width = max(key_width, len(key))
        if type(value) is dict:
            fields |= dict.fromkeys(value)
        else:
            plain_values = True
        if key_width + len(fields) > limits.CSV_COLUMNS:
            raise Refusal(
                f"As CSV this answer would have over {limits.CSV_COLUMNS:,} columns. "
                "Take it as JSON Lines, or move what varies from the value's fields into the key."
            )
    return _Columns(key_width, list(fields), plain_values or not fields)


def _cell(item: object) -> object:
    if type(item) is str:
        return safe_cell(item)
    return item if item is None or type(item) in (int, float) else _to_json(item)


def _to_csv(table: Iterable[list[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return _encode(text.getvalue())


def _encode(text: str) -> bytes:
    # JavaScript strings may hold half a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="backslashreplace")
