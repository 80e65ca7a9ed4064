"""How an attempt ended, as its worker tells it."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from apps.jobs.models import Attempt, Job
from apps.jobs.tally import add_counters
from apps.sandbox.outputs import summarize, validate
from barnraise import limits


@dataclass(frozen=True)
class Result:
    """The fields that a map output gives its attempt."""

    digest: str
    output: bytes | None
    output_name: str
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


def keep_output(attempt: Attempt, output: bytes) -> Result:
    """Raises BadOutput. A small output stays in the result; a large one is written to storage."""
    job = attempt.job
    summary = summarize(output)
    # What a second run must match needs no reading here: junk will simply differ from it.
    will_be_matched = attempt.by == Attempt.By.ANONYMOUS and job.verify == Job.Verify.CONFIRM
    if attempt.by != Attempt.By.SERVER and not will_be_matched:
        validate(output, job.parts)
    counters: dict[str, float] = {}
    add_counters(counters, summary.counters)
    name = ""
    if len(output) > limits.INLINE_OUTPUT_BYTES:
        # A name of its own, so that a repeated upload cannot overwrite the one that was digested.
        name = default_storage.save(f"{job.scratch_folder}/{uuid.uuid4().hex}", ContentFile(output))
    digest = hashlib.sha256(output).hexdigest()
    return Result(digest, None if name else output, name, counters, len(summary.skipped))
