"""The one pass that turns a dataset's uploaded files into chunks.

Any number of workers may try, and any may die. A pass writes to a folder of its own, and to the database
only in a transaction that has first proved, by updating the dataset's row, that its claim still holds.
"""

import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from time import monotonic

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.datasets.chunks import chunk_for
from apps.datasets.leftovers import discard
from apps.datasets.models import Chunk, Dataset, SourceFile
from apps.datasets.reading.cutting import Cut, Source, cut_sources, pack_ahead
from apps.datasets.uploads import read_upload, release_upload
from barnraise.claims import claim_next, refuse_if_hopeless, still_held
from barnraise.errors import Refusal, refusing_when_full
from barnraise.hints import Task, wake_workers
from barnraise.storage import delete_folder, make_durable

log = logging.getLogger(__name__)

REPORT_SECONDS = 0.5
FLUSHERS = 4


class ClaimLost(Exception):
    """The dataset was deleted, or another worker took it over."""


def unpartitioned() -> QuerySet[Dataset]:
    return Dataset.objects.filter(keeps_upload=True, state=Dataset.State.PARTITIONING)


def partition_next(*, now: datetime) -> bool:
    """Partition the dataset that has waited longest. False if none waits."""
    with claim_next(unpartitioned().order_by("active_at"), now=now) as dataset:
        if dataset is None:
            return False
        try:
            Pass(dataset).run()
        except ClaimLost:
            log.info("Stopped partitioning dataset %s, which was deleted or taken over", dataset.pk)
    return True


class Pass:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.unsaved: list[Chunk] = []
        self.read_size = 0
        self.totals = {"records": 0, "chunk_count": 0, "size": 0, "stored_size": 0}

    def run(self) -> None:
        dataset = self.dataset
        with self._holding(passes=dataset.passes + 1):
            if dataset.passes:
                self._drop_chunks()
        dataset.passes += 1
        try:
            refuse_if_hopeless(dataset, "Partitioning")
            with refusing_when_full():
                self._cut()
        except Refusal as refusal:
            # Space first: Postgres may be on the disk that has just filled up.
            delete_folder(dataset.chunk_folder)
            with self._ending(Dataset.State.FAILED, error=str(refusal)):
                self._drop_chunks()
            return
        with self._ending(Dataset.State.READY, **self.totals):
            Chunk.objects.bulk_create(self.unsaved)
            release_upload(dataset)

    def _cut(self) -> None:
        files = self.dataset.files.prefetch_related("pieces")
        sources = (Source(file.name, self._read(file)) for file in files)
        reported_at = monotonic()
        cuts, flushes = cut_sources(sources, self.dataset.read_options), deque[Future[None]]()
        # The upload is deleted once the dataset is ready, so by then its chunks must be on the disk itself.
        with ThreadPoolExecutor(FLUSHERS) as flusher, closing(pack_ahead(cuts, self._store)) as chunks:
            for chunk in chunks:
                flushes.append(flusher.submit(make_durable, chunk.stored_name))
                while flushes and flushes[0].done():
                    flushes.popleft().result()
                self.unsaved.append(chunk)
                self.totals["records"] += chunk.records
                self.totals["chunk_count"] += 1
                self.totals["size"] += chunk.size
                self.totals["stored_size"] += chunk.stored_size
                if monotonic() - reported_at > REPORT_SECONDS:
                    with self._holding():
                        Chunk.objects.bulk_create(self.unsaved)
                    self.unsaved, reported_at = [], monotonic()
        for flush in flushes:
            flush.result()

    def _read(self, file: SourceFile) -> Iterator[bytes]:
        for block in read_upload(file):
            self.read_size += len(block)
            yield block

    def _store(self, cut: Cut) -> Chunk:
        chunk = chunk_for(self.dataset, cut.number, cut.piece)
        packed = cut.packed()
        chunk.size, chunk.stored_size = cut.size, len(packed)
        name = f"{self.dataset.chunk_folder}/{cut.number}.gz"
        chunk.stored_name = default_storage.save(name, ContentFile(packed))
        return chunk

    def _drop_chunks(self) -> None:
        self.dataset.chunks.all().delete()
        discard(self.dataset.chunk_folder)

    @contextmanager
    def _holding(self, **fields: object) -> Iterator[None]:
        with transaction.atomic():
            if not still_held(self.dataset).update(read_size=self.read_size, **fields):
                raise ClaimLost
            yield

    @contextmanager
    def _ending(self, state: Dataset.State, **fields: object) -> Iterator[None]:
        with self._holding(state=state, active_at=timezone.now(), **fields):
            # First, so that waiting jobs start before the files are deleted.
            wake_workers(Task.PREPARE)
            yield
