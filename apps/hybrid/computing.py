"""The server as a worker: it takes leases as any volunteer does, and runs them in its sandbox."""

import socket
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache

from django.utils import timezone

from apps.datasets.chunks import describe_loss, piece_of, read_chunk
from apps.dispatch.leases import grant, renew
from apps.dispatch.reports import Report, keep_output
from apps.dispatch.settlement import settle
from apps.dispatch.workers import Lease, Want, Worker
from apps.jobs.models import Attempt, Job
from apps.jobs.programs import program_of
from apps.sandbox.pool import warm_sandbox
from apps.sandbox.work import CorruptChunk, JobError, Mapped, Program, SandboxLost
from barnraise.claims import renewing
from barnraise.errors import Refusal, refusing_when_full

Outcome = Attempt.Outcome

# Long enough that the two transactions round a batch cost little, and short enough that checks never starve.
BATCH_MS = 400
MOST_LEASES = 64
REPORT_SECONDS = 1


def compute_next(
    *, clock: Callable[[], datetime] = timezone.now, on_lease: Callable[[], None] = lambda: None
) -> bool:
    """Lease, run and report one batch, if there is one for the server."""
    worker = Worker(host=socket.gethostname())
    want = Want(worker, leases=MOST_LEASES, batch_ms=BATCH_MS, takes_stragglers=True)
    leases = grant([want], now=clock()).get(want)
    if not leases:
        return False
    on_lease()
    attempt_ids = [attempt.pk for lease in leases for attempt in lease.attempts]
    reports, reported_at = [], time.monotonic()
    with renewing(lambda until: renew(attempt_ids, until=until)):
        for report in _run(leases):
            reports.append(report)
            if report.outcome == Outcome.ERRED or time.monotonic() - reported_at > REPORT_SECONDS:
                settle(reports, now=clock())
                reports, reported_at = [], time.monotonic()
        settle(reports, now=clock())
    return True


def _run(leases: Sequence[Lease]) -> Iterator[Report]:
    failed: set[int] = set()
    # Records can cost far more than the sample did. Then the rest is better shared out again.
    give_back_at = time.monotonic() + 5 * BATCH_MS / 1000
    for lease in leases:
        overrun = time.monotonic() > give_back_at
        wanted = [] if overrun else [attempt for attempt in lease.attempts if attempt.job_id not in failed]
        yield from (Report(attempt, Outcome.ABANDONED) for attempt in lease.attempts if attempt not in wanted)
        for report in _run_lease(lease, wanted) if wanted else ():
            if report.outcome == Outcome.ERRED:
                failed.add(report.attempt.job_id)
            yield report


def _run_lease(lease: Lease, attempts: Sequence[Attempt]) -> Iterator[Report]:
    chunk, left = lease.chunk, list(attempts)
    try:
        started = time.monotonic()
        packed = read_chunk(chunk)
        request_ms = (time.monotonic() - started) * 1000 / len(attempts)
        tasks = [(_program(attempt.job), attempt.entry.start, attempt.entry.stop) for attempt in attempts]
        for outcome in warm_sandbox().map(piece_of(chunk), packed, tasks):
            report = _report(left[0], outcome, request_ms)
            del left[0]
            yield report
    except (SandboxLost, Job.DoesNotExist):
        # Only the job in hand can be to blame.
        yield Report(left[0], Outcome.EXPIRED)
        yield from (Report(attempt, Outcome.ABANDONED) for attempt in left[1:])
    except (Refusal, JobError) as error:
        yield from (Report(attempt, Outcome.ERRED, error=str(error)) for attempt in left)
    except CorruptChunk:
        yield from (Report(attempt, Outcome.ERRED, error=describe_loss(chunk)) for attempt in left)


def _report(attempt: Attempt, outcome: Mapped | JobError, request_ms: float) -> Report:
    if isinstance(outcome, JobError):
        return Report(attempt, Outcome.ERRED, error=str(outcome))
    started = time.monotonic()
    try:
        with refusing_when_full():
            result = keep_output(attempt, outcome.output)
    except Refusal as refusal:
        return Report(attempt, Outcome.ERRED, error=str(refusal))
    timings = {**outcome.timings, "request": request_ms, "upload": (time.monotonic() - started) * 1000}
    return Report(attempt, Outcome.RETURNED, result, timings)


def _program(job: Job) -> Program:
    return _stored_program(job.pk, job.created_at)


@lru_cache(maxsize=64)
def _stored_program(job_id: int, created_at: datetime) -> Program:
    return program_of(Job.objects.get(pk=job_id, created_at=created_at))
