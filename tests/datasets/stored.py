"""Datasets in the database and in storage, for the tests that go beyond reading."""

import io
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from apps.datasets.chunks import piece_of, read_chunk
from apps.datasets.lifecycle import add_streams
from apps.datasets.partitioning import partition_next
from tests.datasets.records import numbered_records


def queued(owner, data, file="a.txt", **options):
    return add_streams(owner, [(file, io.BytesIO(data))], **options)


def partitioned(dataset, now=None):
    assert partition_next(now=now or timezone.now())
    dataset.refresh_from_db()
    return dataset


def stored_records(dataset):
    chunks = dataset.chunks.order_by("number")
    return [record for chunk in chunks for _, record in numbered_records(piece_of(chunk), read_chunk(chunk))]


def stored_files():
    root = Path(settings.MEDIA_ROOT)
    return {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()}
