"""What a dataset's admin page shows above its form."""

import json
from itertools import groupby
from typing import Any, NamedTuple

from apps.datasets.models import Dataset
from apps.datasets.preview import first_lines, preview_of
from apps.datasets.uploads import received_size
from barnraise.errors import Refusal

SHOWN_CHARACTERS = 500
SHOWN_COLUMNS = 200
SHOWN_FILES = 10


class RecordTable(NamedTuple):
    """One file's first records. Heads and cells are written as a job's code would write them."""

    file: str
    heads: list[str]
    rows: list[tuple[int, list[str]]]


def page_of(dataset: Dataset) -> dict[str, Any]:
    page: dict[str, Any] = {
        "title": dataset.name,
        "subtitle": None,
        "files": dataset.files.all()[:SHOWN_FILES],
        "more_files": max(dataset.files.count() - SHOWN_FILES, 0),
    }
    if dataset.state == Dataset.State.UPLOADING:
        page["received"] = received_size(dataset)
    if dataset.can_retry:
        page["first_lines"] = [_shortened(line) for line in first_lines(dataset)]
    if first_chunk := dataset.chunks.filter(number=0).first():
        page["columns"] = len(first_chunk.columns or ())
    try:
        page["preview"] = _tables(dataset)
    except Refusal as refusal:
        page["preview_problem"] = str(refusal)
    return page


def _tables(dataset: Dataset) -> list[RecordTable]:
    shown = [(file, line, _cells(dataset, record)) for file, line, record in preview_of(dataset)]
    return [
        RecordTable(file, heads, [(line, list(cells.values())) for _, line, cells in rows])
        for (file, heads), rows in groupby(shown, lambda row: (row[0], list(row[2])))
    ]


def _cells(dataset: Dataset, record: Any) -> dict[str, str]:
    if dataset.format != Dataset.Format.CSV:
        return {"record": _as_code(record)}
    return {
        f"record.{name}" if name.isidentifier() else f"record[{_as_code(name)}]": _as_code(record[name])
        for name in list(record)[:SHOWN_COLUMNS]
    }


def _as_code(record: object) -> str:
    # A JSON record may hold half a surrogate pair, which UTF-8 cannot.
    return _shortened(json.dumps(record, ensure_ascii=False)).encode(errors="backslashreplace").decode()


def _shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
