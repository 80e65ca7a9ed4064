"""Granting and renewing leases. Browsers and Celery workers get their work from the same function."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Least

from apps.datasets.models import Chunk
from apps.dispatch.dealing import Hand, deal
from apps.dispatch.fairness import serving_order
from apps.dispatch.locks import update_free
from apps.dispatch.workers import Lease, Want, reference_ms
from apps.jobs.access import admits_volunteers, is_trusted, may_run, running_jobs
from apps.jobs.bulk import insert_rows
from apps.jobs.models import Attempt, Exclusion, Job, ScheduleEntry
from apps.volunteers.admission import Access, current_access
from barnraise.claims import TERM

GRACE_SECONDS = 10


def grant(wants: Sequence[Want], *, now: datetime) -> dict[Want, list[Lease]]:
    """Serve a batch of volunteers, or one server process, in one transaction."""
    jobs = serving_order(list(running_jobs()), now=now) if wants else []
    if not (hands := _hands(wants, jobs)):
        return {}
    with transaction.atomic():
        deal(hands, jobs, now=now)
        chunks = Chunk.objects.in_bulk({bundle[0].chunk_id for hand in hands for bundle in hand.bundles})
        granted = {hand.want: _leases(hand, chunks, now) for hand in hands if hand.bundles}
        insert_rows(
            [attempt for leases in granted.values() for lease in leases for attempt in lease.attempts]
        )
    return granted


def renew(attempt_ids: Collection[int], *, until: datetime) -> None:
    """Never past an attempt's deadline. One that is locked is being settled, and needs no more time."""
    with transaction.atomic():
        held = Attempt.objects.filter(pk__in=attempt_ids, outcome=Attempt.Outcome.OPEN)
        update_free(held, expires_at=Least("deadline", Value(until)))


def standing_of(job: Job, access: Access | None) -> Attempt.By | None:
    """As whom a visitor may run a job, if at all. It is asked at every lease, and again at acceptance."""
    if access is None or not may_run(job, access):
        return None
    return Attempt.By.TRUSTED if is_trusted(job, access) else Attempt.By.ANONYMOUS


def exclusions(job_ids: Collection[int], volunteer_ids: Collection[int | None]) -> set[tuple[int, int]]:
    excluded = Exclusion.objects.filter(job__in=job_ids, volunteer__in=set(volunteer_ids) - {None})
    return set(excluded.values_list("job", "volunteer"))


def _hands(wants: Sequence[Want], jobs: Sequence[Job]) -> list[Hand]:
    if jobs and wants[0].worker.is_server:
        return [Hand(want, dict.fromkeys(jobs, Attempt.By.SERVER)) for want in wants]
    if not (jobs := [job for job in jobs if admits_volunteers(job)]):
        return []
    access = current_access(want.worker.visit_id for want in wants if want.worker.visit_id)
    excluded = exclusions([job.pk for job in jobs], [want.worker.volunteer_id for want in wants])
    hands = []
    for want in wants:
        its_access, volunteer_id = access.get(want.worker.visit_id or 0), want.worker.volunteer_id
        allowed = [job for job in jobs if (job.pk, volunteer_id) not in excluded]
        if standing := {job: by for job in allowed if (by := standing_of(job, its_access))}:
            hands.append(Hand(want, standing))
    return hands


def _leases(hand: Hand, chunks: dict[int, Chunk], now: datetime) -> list[Lease]:
    leases, last_chunk = [], hand.want.last_chunk
    for entries in hand.bundles:
        chunk = chunks[entries[0].chunk_id]
        chunk.dataset = entries[0].job.dataset
        download = 0 if hand.want.worker.is_server or chunk.pk == last_chunk else chunk.stored_size
        last_chunk = chunk.pk
        work = sum(entry.job.record_ms * (entry.stop - entry.start) for entry in entries)
        reference = reference_ms(work_ms=work, download=download)
        seconds = hand.want.patience and GRACE_SECONDS + hand.want.patience * reference / 1000
        attempts = [_attempt(hand, entry, now, seconds) for entry in entries]
        _share_download(attempts, download)
        leases.append(Lease(chunk, attempts, reference, seconds))
    return leases


def _attempt(hand: Hand, entry: ScheduleEntry, now: datetime, seconds: float | None) -> Attempt:
    worker = hand.want.worker
    return Attempt(
        job=entry.job,
        entry=entry,
        by=hand.standing[entry.job],
        volunteer_id=worker.volunteer_id,
        visit_id=worker.visit_id,
        network=worker.network,
        host=worker.host,
        as_partner=entry.needs == ScheduleEntry.Needs.PARTNER and entry.partner_network == worker.network,
        leased_at=now,
        expires_at=now + TERM,
        deadline=None if seconds is None else now + timedelta(seconds=seconds),
        records=entry.stop - entry.start,
    )


def _share_download(attempts: Sequence[Attempt], download: int) -> None:
    payers = list({attempt.job_id: attempt for attempt in attempts}.values())
    share, rest = divmod(download, len(payers))
    for place, attempt in enumerate(payers):
        attempt.bytes_served = share + (place < rest)
        attempt.bytes_saved = download - attempt.bytes_served
