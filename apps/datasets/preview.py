"""The first records of a dataset, as `map` will get them."""

import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from isal import igzip

from apps.datasets.chunks import read_chunk
from apps.datasets.models import Chunk, Dataset
from apps.datasets.reading.sources import BAD_GZIP, unpack
from apps.datasets.uploads import read_upload
from barnraise.errors import Refusal

PREVIEW_RECORDS = 20


class Previewed(NamedTuple):
    file: str
    line: int
    record: object


def preview_of(dataset: Dataset, count: int = PREVIEW_RECORDS) -> list[Previewed]:
    if dataset.state != Dataset.State.READY:
        return []
    chunks = dataset.chunks.order_by("number")[:count]
    try:
        return list(islice((record for chunk in chunks for record in records_of(chunk)), count))
    except BAD_GZIP as error:
        raise Refusal("A stored chunk is damaged. Restore a backup, or add the dataset again.") from error
    except RecursionError as error:
        raise Refusal("The first records are nested too deeply to be shown.") from error


def first_lines(dataset: Dataset, count: int = 12) -> list[str]:
    """The top of the upload as it came, if it is text, for an owner who has to pick read options."""
    try:
        head = next(unpack(read_upload(dataset.files.all()[0])), b"")
    except Refusal:
        return []
    return [] if b"\0" in head else [line.decode(errors="replace") for line in head.splitlines()[:count]]


def records_of(chunk: Chunk) -> Iterator[Previewed]:
    format = chunk.dataset.format
    if format == Dataset.Format.RANGE:
        for offset in range(chunk.records):
            yield Previewed(chunk.file, chunk.first_line + offset, chunk.first_record + offset)
        return
    with igzip.open(io.BytesIO(read_chunk(chunk))) as lines:
        for number, line in enumerate(lines, chunk.first_line):
            text = line[:-1].decode()
            if format == Dataset.Format.LINES:
                yield Previewed(chunk.file, number, text)
            elif text:
                value = json.loads(text)
                record = dict(zip(chunk.columns, value, strict=True)) if chunk.columns else value
                yield Previewed(chunk.file, number, record)
