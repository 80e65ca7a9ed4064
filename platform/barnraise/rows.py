"""An answer file as the output options ask for it. It needs no Django, so `barnraise try` shares it."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO

from barnraise.columns import find_columns, to_json
from barnraise.errors import Refusal
from barnraise.ranking import BLOCK_BYTES, Order, has_rank, ordered_offsets, parse_lines, read_lines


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
    columns = find_columns(map(parse_lines, batches()))
    tables = map(columns.cells, map(parse_lines, batches()))
    return map(_to_csv, chain([[columns.header()]], tables))


def as_text(item: object) -> str:
    """A key or value as a person reads it: a string as it is, anything else as JSON."""
    return _encode(item if isinstance(item, str) else to_json(item)).decode()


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


def _to_csv(table: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(table)
    return _encode(text.getvalue())


def _encode(text: str) -> bytes:
    # JavaScript strings may hold half a surrogate pair, which UTF-8 cannot.
    return text.encode(errors="backslashreplace")
