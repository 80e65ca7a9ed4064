"""An answer's rows as a table: a column for each key element and value field.

Rows come in batches and are handled a column at a time, which keeps most of the loops in C.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat, zip_longest
from typing import Any

from barnraise import limits
from barnraise.errors import Refusal
from barnraise.ranking import Row
from barnraise.spreadsheets import safe_cell

# The most cells that are made at once, however wide the table is.
BATCH_CELLS = 100_000
WRITTEN_AS_THEY_ARE = {int, float, type(None)}

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Columns:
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

    def cells(self, rows: list[Row]) -> Iterator[Sequence[object]]:
        step = BATCH_CELLS // (self.key_width + len(self.fields))
        for start in range(0, len(rows), step):
            yield from zip_longest(*map(_as_cells, self._columns(rows[start : start + step])))

    def _columns(self, rows: list[Row]) -> Iterator[Sequence[object]]:
        keys = list(zip_longest(*_keys(rows)))
        yield from keys
        yield from repeat([None] * len(rows), self.key_width - len(keys))
        if self.plain_values:
            yield [None if type(row["value"]) is dict else row["value"] for row in rows]
        objects = [row["value"] if type(row["value"]) is dict else {} for row in rows]
        for field in self.fields:
            yield list(map(dict.get, objects, repeat(field)))


def find_columns(batches: Iterable[list[Row]]) -> Columns:
    key_width, plain_values = 1, False
    fields: dict[str, None] = {}
    for rows in batches:
        objects = [row["value"] for row in rows if type(row["value"]) is dict]
        key_width = max(key_width, *map(len, _keys(rows)))
        plain_values |= len(objects) < len(rows)
        fields |= dict.fromkeys(chain.from_iterable(objects))
        if key_width + len(fields) > limits.CSV_COLUMNS:
            raise Refusal(
                f"As CSV this answer would have over {limits.CSV_COLUMNS:,} columns. "
                "Take it as JSON Lines, or move what varies from the value's fields into the key."
            )
    return Columns(key_width, list(fields), plain_values or not fields)


def _keys(rows: list[Row]) -> list[list[Any]]:
    return [row["key"] if type(row["key"]) is list else [row["key"]] for row in rows]


def _as_cells(column: Sequence[Any]) -> Iterable[object]:
    kinds = set(map(type, column))
    if kinds <= WRITTEN_AS_THEY_ARE:
        return column
    return map(safe_cell if kinds == {str} else _cell, column)


def _cell(item: object) -> object:
    if type(item) is str:
        return safe_cell(item)
    return item if type(item) in WRITTEN_AS_THEY_ARE else to_json(item)
