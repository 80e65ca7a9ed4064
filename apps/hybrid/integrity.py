"""Reading intermediate results so that damage in storage stops the job and never reaches its answer."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from django.core.files.storage import default_storage
from isal.isal_zlib import crc32

from apps.jobs.models import Attempt, Job, ReducePart
from apps.jobs.tally import accepted_attempts, open_output
from apps.sandbox.outputs import BadOutput, read_part
from barnraise import limits


def checked_segments(job: Job, part: int) -> Iterator[bytes]:
    """One part of every entry's result, in input order."""
    count = 0
    attempts = accepted_attempts(job).only("job", "output", "output_name", "checksums")
    for attempt in attempts.iterator(chunk_size=500):
        with open_output(attempt) as file:
            segment = read_part(file, part)
        # Postgres keeps its own checksums of the results that are small enough to live there.
        if attempt.checksums and crc32(segment) != attempt.checksums[part]:
            raise BadOutput("A result differs from what was stored.")
        yield segment
        count += 1
    if count != job.entries_total:
        raise FileNotFoundError


def checksum_of(file: IO[bytes]) -> int:
    """Leaves the file at its start."""
    file.seek(0)
    checksum = 0
    while block := file.read(limits.MIB):
        checksum = crc32(block, checksum)
    file.seek(0)
    return checksum


def open_reduced(part: ReducePart) -> IO[bytes]:
    file = default_storage.open(part.stored_name)
    if checksum_of(file) != part.checksum:
        file.close()
        raise BadOutput("A reduced part differs from what was stored.")
    return file


def drop_damaged(job: Job) -> None:
    """Delete every result that has changed in storage, so that one retry computes them all again."""
    stored = job.attempts.filter(outcome__in=Attempt.STANDING).exclude(output_name="")
    for name, digest in stored.values_list("output_name", "digest"):
        with suppress(FileNotFoundError), default_storage.open(name) as file:
            if hashlib.sha256(file.read()).hexdigest() != digest:
                default_storage.delete(name)
