"""Rows of an answer as a table for a page: a column for the key, and one for each field of the values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.text import Truncator

from barnraise.ranking import Row
from barnraise.rows import as_text

MOST_FIELDS = 12
CELL_CHARACTERS = 400


class Column(NamedTuple):
    field: str | None
    numeric: bool


class Shown(NamedTuple):
    text: str
    numeric: bool


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[tuple[str, list[Shown]]]


def is_number(item: object) -> bool:
    return type(item) in (int, float)


def value_in(row: Row, field: str | None) -> Any:
    if field is None:
        return row["value"]
    return row["value"].get(field, "") if isinstance(row["value"], dict) else ""


def tabulate(rows: Sequence[Row]) -> Table:
    fields: list[str | None] = []
    if all(isinstance(row["value"], dict) for row in rows):
        fields = list(dict.fromkeys(field for row in rows for field in row["value"]))
    if not 0 < len(fields) <= MOST_FIELDS:
        fields = [None]
    columns = [Column(field, _holds_numbers([value_in(row, field) for row in rows])) for field in fields]
    return Table(
        columns,
        [
            (brief(row["key"]), [Shown(show(value_in(row, field)), numeric) for field, numeric in columns])
            for row in rows
        ],
    )


def brief(item: object) -> str:
    return Truncator(as_text(item)[: CELL_CHARACTERS + 1]).chars(CELL_CHARACTERS)


def show(value: object) -> str:
    return f"{value:,}" if is_number(value) else brief(value)


def _holds_numbers(values: list[object]) -> bool:
    return any(map(is_number, values)) and all(is_number(value) or value in ("", None) for value in values)
