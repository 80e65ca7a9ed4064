"""The first records of a dataset, as `map` will get them."""

import io
import json
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from isal import igzip

from apps.datasets.chunks import describe_loss, read_chunk
from apps.datasets.models import Chunk, Dataset
from apps.datasets.reading.sources import BAD_GZIP, unpack
from apps.datasets.uploads import read_upload
from barnraise.errors import Refusal

PREVIEW_RECORDS = 20
# Damage can spoil a line long before gzip's checksum is reached.
DAMAGE: tuple[type[Exception], ...] = (*BAD_GZIP, ValueError)


class Previewed(NamedTuple):
    file: str
    line: int
    record: object


def preview_of(dataset: Dataset, count: int = PREVIEW_RECORDS) -> list[Previewed]:
    if dataset.state != Dataset.State.READY:
        return []
    chunks = dataset.chunks.order_by("number")[:count]
    return list(islice((record for chunk in chunks for record in records_of(chunk)), count))


def first_lines(dataset: Dataset, count: int = 12) -> list[str]:
    """The top of the upload as it came, if it is text, for an owner who has to pick read options."""
    try:
        head = next(unpack(read_upload(dataset.files.all()[0])), b"")
    except Refusal:
        return []
    return [] if b"\0" in head else [line.decode(errors="replace") for line in head.splitlines()[:count]]


def records_of(chunk: Chunk, start: int = 0) -> Iterator[Previewed]:
    format = chunk.dataset.format
    if format == Dataset.Format.RANGE:
        for offset in range(start, chunk.records):
            yield Previewed(chunk.file, chunk.first_line + offset, chunk.first_record + offset)
        return
    try:
        with igzip.open(io.BytesIO(read_chunk(chunk))) as file:
            lines = enumerate(file, chunk.first_line)
            records = (pair for pair in lines if format == Dataset.Format.LINES or pair[1] != b"\n")
            for number, line in islice(records, start, None):
                yield Previewed(chunk.file, number, _record(chunk, line[:-1].decode()))
    except DAMAGE as error:
        raise Refusal(describe_loss(chunk)) from error
    except RecursionError as error:
        raise Refusal("The first records are nested too deeply to be shown.") from error


def _record(chunk: Chunk, text: str) -> object:
    if chunk.dataset.format == Dataset.Format.LINES:
        return text
    value = json.loads(text)
    return dict(zip(chunk.columns, value, strict=True)) if chunk.columns else value
