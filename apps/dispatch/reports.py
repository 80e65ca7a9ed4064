"""How an attempt ended, as its worker tells it."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from io import BytesIO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from isal.isal_zlib import crc32

from apps.jobs.models import Attempt, Job
from apps.sandbox.outputs import read_part, summarize
from barnraise import limits


@dataclass(frozen=True)
class Result:
    """The fields that a map output gives its attempt."""

    digest: str
    output: bytes | None
    output_name: str
    checksums: list[int] | None
    counters: dict[str, float]
    skipped_count: int


@dataclass(frozen=True)
class Report:
    """A returned attempt with no `result` has had it uploaded."""

    attempt: Attempt
    outcome: Attempt.Outcome
    result: Result | None = None
    timings: Mapping[str, float] = field(default_factory=dict)
    error: str = ""


def needs_vetting(attempt: Attempt) -> bool:
    """Whether a stranger's output may be accepted unmatched. Elsewhere junk differs from the second run."""
    return attempt.by == Attempt.By.ANONYMOUS and attempt.job.verify == Job.Verify.SPOT_CHECK


def keep_output(attempt: Attempt, output: bytes) -> Result:
    """Raises BadOutput. A small output stays in the result; a large one is written to storage."""
    summary = summarize(output)
    name, checksums = "", None
    if len(output) > limits.INLINE_OUTPUT_BYTES:
        # A part is reduced without reading the others, so the digest of the whole cannot vouch for it.
        checksums = [crc32(read_part(BytesIO(output), part)) for part in range(attempt.job.parts)]
        # A name of its own, so that a repeated upload cannot overwrite the one that was digested.
        name = default_storage.save(f"{attempt.job.scratch_folder}/{uuid.uuid4().hex}", ContentFile(output))
    digest = hashlib.sha256(output).hexdigest()
    return Result(digest, None if name else output, name, checksums, summary.counters, len(summary.skipped))
