"""Results too large for the socket."""

import math
import threading
from collections.abc import Callable
from io import BytesIO

from django.core.files.storage import default_storage
from isal import igzip

from apps.datasets.reading.sources import BAD_GZIP
from apps.dispatch.reports import keep_output, needs_vetting
from apps.jobs.models import Attempt
from apps.sandbox.outputs import BadOutput, validate
from barnraise import limits
from barnraise.errors import Refusal, refusing_when_full

# Each may hold a whole unpacked result in memory.
UNPACKING = threading.BoundedSemaphore(2)


class AttemptOver(Refusal):
    """Through no fault of the result."""


def take_upload(attempt_id: int, read_packed: Callable[[], bytes]) -> None:
    """An attempt's result is written once. The report on the socket then puts it forward."""
    unanswered = Attempt.objects.filter(pk=attempt_id, outcome=Attempt.Outcome.OPEN, digest="")
    with UNPACKING, refusing_when_full():
        # Only now: a request keeps its connection, so those that wait their turn would drain the pool.
        attempt = unanswered.select_related("job__dataset").first()
        if attempt is None:
            raise AttemptOver("This attempt has its result already, or has ended.")
        try:
            output = _unpack(read_packed(), _most_bytes(attempt))
            if needs_vetting(attempt):
                validate(output, attempt.job.parts)
            result = keep_output(attempt, output)
        except BadOutput as error:
            raise Refusal(str(error)) from error
    if not unanswered.update(**vars(result)) and result.output_name:
        default_storage.delete(result.output_name)


def _most_bytes(attempt: Attempt) -> int:
    """Junk packs a thousandfold, so a stranger gets only the room that the entry could plausibly need."""
    if attempt.by != Attempt.By.ANONYMOUS:
        return limits.OUTPUT_BYTES
    job = attempt.job
    expected = max(job.output_bytes, job.dataset.size) * attempt.records // job.dataset.records
    mebibytes = 1 + math.ceil(limits.STRANGERS_OUTPUT_LEEWAY * expected / limits.MIB)
    return min(mebibytes * limits.MIB, limits.OUTPUT_BYTES)


def _unpack(packed: bytes, most: int) -> bytes:
    try:
        output: bytes = igzip.open(BytesIO(packed)).read(most + 1)
    except BAD_GZIP as error:
        raise Refusal("The result is not whole gzip.") from error
    if len(output) > most:
        raise Refusal(f"The result unpacks to more than the limit of {most // limits.MIB} MiB.")
    return output
