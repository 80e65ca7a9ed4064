"""Choosing schedule entries for a batch of workers: checks first, then the shared scan, then stragglers."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from statistics import median

from django.conf import settings
from django.db.models import Count, Max, Q, QuerySet

from apps.dispatch.locks import free, lock_next_in_scan, lock_riders
from apps.dispatch.workers import Want
from apps.dispatch.yielding import server_scans, server_takes_stragglers
from apps.jobs.models import Attempt, Job, ScheduleEntry
from apps.jobs.schedule import ride_together, shared_ms, unscanned

By, Needs, State = Attempt.By, ScheduleEntry.Needs, ScheduleEntry.State

CHECKS_AT_ONCE = 1000
WIDEST_LEASE = 32
VOLUNTEERS_ON_AN_ENTRY = 3
# No lease holds more than this share of what is left of a job, so that its last leases end together.
LARGEST_SHARE = 1 / 20


@dataclass(eq=False)
class Hand:
    """What one worker may run, as whom, and the entries dealt to it so far: a list for each lease."""

    want: Want
    standing: dict[Job, Attempt.By]
    bundles: list[list[ScheduleEntry]] = field(default_factory=list)

    @property
    def room(self) -> int:
        # A server process works through its batch alone, so it takes one kind of work at a time.
        return 0 if self.want.batch_ms and self.bundles else self.want.leases - len(self.bundles)

    def leases_of(self, cost_ms: float, entries_left: int) -> int:
        """How many leases of that cost it should get now."""
        if self.want.batch_ms is None:
            return self.room
        fair = entries_left // (2 * settings.CORES)
        return min(self.room, max(min(int(self.want.batch_ms / max(cost_ms, 1)), fair), 1))


def deal(hands: Sequence[Hand], jobs: Sequence[Job], *, now: datetime) -> None:
    """Jobs come in serving order. Call it in a transaction; what it deals is marked as leased."""
    # The server takes each job's checks and stragglers in that job's turn. Strangers can pile up checks far
    # faster than it does them, and would otherwise decide which job it serves.
    on_server = hands[0].want.worker.is_server
    if not on_server:
        _deal_checks(hands, jobs)
    for lead in jobs:
        if not any(hand.room for hand in hands):
            return
        riders = [job for job in jobs if job != lead and ride_together(lead, job, on_server=on_server)]
        if on_server:
            _deal_checks(hands, [lead, *riders])
        parties = defaultdict(list)
        for hand in hands:
            if hand.room and _scans(hand, lead, now):
                parties[tuple(job for job in riders if _scans(hand, job, now))].append(hand)
        for party, its_hands in parties.items():
            _deal_scan(its_hands, lead, party)
        if on_server:
            _deal_stragglers(hands, lead, now)
    if not on_server:
        for job in jobs:
            _deal_stragglers(hands, job, now)


def can_serve(by: str, *, needs: str, as_partner: bool) -> bool:
    """Whether a result from such a worker would give an entry what it needs."""
    if by == By.ANONYMOUS:
        return needs == Needs.ANYONE or (needs == Needs.PARTNER and as_partner)
    return by == By.SERVER or needs != Needs.SERVER


def _scans(hand: Hand, job: Job, now: datetime) -> bool:
    return job in hand.standing and (not hand.want.worker.is_server or server_scans(job, now=now))


def _deal_checks(hands: Sequence[Hand], jobs: Sequence[Job]) -> None:
    by_id = {job.pk: job for job in jobs}
    kinds = {by for hand in hands for by in hand.standing.values()}
    wanted = Q(needs=Needs.PARTNER, partner_network__in={hand.want.worker.network for hand in hands} - {""})
    wanted |= Q(needs__in=[needs for needs in (Needs.TRUSTED, Needs.SERVER) if _any_serves(kinds, needs)])
    waiting = ScheduleEntry.objects.filter(wanted, job__in=jobs, state=State.WAITING).order_by("chunk_number")
    most = min(sum(hand.room for hand in hands) * len(jobs), CHECKS_AT_ONCE)
    # Checks that lie on the same records share a lease, as they did the first time.
    piles: dict[str, dict[tuple[int, int], list[ScheduleEntry]]] = defaultdict(lambda: defaultdict(list))
    # A network's checks must not crowd another's out of the batch, so only the server's are cut short.
    for entry in free(waiting)[: most if By.SERVER in kinds else CHECKS_AT_ONCE]:
        entry.job = by_id[entry.job_id]
        piles[entry.partner_network][entry.chunk_id, entry.start].append(entry)
    dealt: list[ScheduleEntry] = []
    for hand in hands:
        room, spent = hand.room, 0.0
        for pile in (entries for name in {hand.want.worker.network, ""} for entries in piles[name].values()):
            if len(hand.bundles) >= room or spent > (hand.want.batch_ms or math.inf):
                break
            if bundle := [entry for entry in pile if _may_check(hand, entry)]:
                pile[:] = [entry for entry in pile if entry not in bundle]
                hand.bundles.append(bundle)
                spent += _cost_ms([entry.job for entry in bundle])
                dealt += bundle
    _mark_leased(dealt)


def _any_serves(kinds: Iterable[str], needs: str) -> bool:
    return any(can_serve(by, needs=needs, as_partner=False) for by in kinds)


def _may_check(hand: Hand, entry: ScheduleEntry) -> bool:
    by = hand.standing.get(entry.job)
    return by is not None and can_serve(by, needs=entry.needs, as_partner=True)


def _cost_ms(party: Sequence[Job]) -> float:
    dataset = party[0].dataset
    shared = shared_ms(dataset) * dataset.records / max(dataset.chunk_count, 1)
    return shared + sum(job.entry_ms for job in party)


def _deal_scan(hands: Sequence[Hand], lead: Job, riders: Sequence[Job]) -> None:
    cost, left = _cost_ms([lead, *riders]), lead.entries_total - lead.entries_done
    widest = min(math.ceil(lead.entries_total / max(lead.dataset.chunk_count, 1)), int(left * LARGEST_SHARE))
    turns = []
    for hand in hands:
        width = max(min(int(hand.want.lease_ms / max(cost, 1)), widest, WIDEST_LEASE), 1)
        turns += [(turn, width, hand) for turn in range(hand.leases_of(cost * width, left // width))]
    # Everybody gets one lease before anybody gets a second.
    turns.sort(key=lambda turn: turn[0])
    entries = deque(lock_next_in_scan(lead, sum(width for _, width, _ in turns)))
    bundles = []
    for _, width, hand in turns:
        if not entries:
            break
        bundle = [entries.popleft()]
        while entries and len(bundle) < width and entries[0].chunk_id == bundle[0].chunk_id:
            bundle.append(entries.popleft())
        for entry in bundle:
            entry.job = lead
        hand.bundles.append(bundle)
        bundles.append(bundle)
    _add_riders(bundles, riders)
    _mark_leased([entry for bundle in bundles for entry in bundle])


def _add_riders(bundles: Sequence[list[ScheduleEntry]], riders: Sequence[Job]) -> None:
    """Each rider joins a lease with as many of its entries on that chunk as the leading job has there."""
    waiting: dict[tuple[int, int], deque[ScheduleEntry]] = defaultdict(deque)
    for entry in lock_riders(riders, Counter(entry.chunk_number for bundle in bundles for entry in bundle)):
        waiting[entry.job_id, entry.chunk_number].append(entry)
    for bundle in bundles:
        width = len(bundle)
        for rider in riders:
            entries = waiting[rider.pk, bundle[0].chunk_number]
            for _ in range(min(width, len(entries))):
                entries[0].job = rider
                bundle.append(entries.popleft())


def _deal_stragglers(hands: Sequence[Hand], job: Job, now: datetime) -> None:
    idle = [
        hand for hand in hands if hand.want.takes_stragglers and not hand.bundles and job in hand.standing
    ]
    if not idle or unscanned(job).exists():
        return
    # In a large crowd everybody waits on the server, so a lease is late only if it is later than the rest.
    usual_ms = max(job.entry_ms, median(hand.want.turnaround_ms for hand in idle))
    overdue_at = now - timedelta(seconds=1, milliseconds=2 * usual_ms)
    entries = _stragglers(job, for_server=idle[0].want.worker.is_server, leased_before=overdue_at)
    for hand, entry in zip(idle, free(entries)[: len(idle)], strict=False):
        entry.job = job
        hand.bundles.append([entry])


def _stragglers(job: Job, *, for_server: bool, leased_before: datetime) -> QuerySet[ScheduleEntry]:
    """Entries that volunteers have held for longer than it would take to compute them again."""
    holders = job.attempts.filter(outcome=Attempt.Outcome.OPEN).values("entry")
    overdue = holders.annotate(
        holders=Count("pk"), servers=Count("pk", filter=Q(by=By.SERVER)), latest=Max("leased_at")
    ).filter(servers=0, latest__lt=leased_before)
    entries = job.entries.filter(state=State.LEASED)
    if not for_server:
        overdue, entries = (
            overdue.filter(holders__lt=VOLUNTEERS_ON_AN_ENTRY),
            entries.filter(needs=Needs.ANYONE),
        )
    elif not server_takes_stragglers(job):
        entries = entries.exclude(needs=Needs.ANYONE)
    # Not a subquery: while Postgres takes a new job's rows for few, it would run that once for each entry.
    return entries.filter(pk__in=list(overdue.values_list("entry", flat=True)))


def _mark_leased(entries: Sequence[ScheduleEntry]) -> None:
    if entries:
        ScheduleEntry.objects.filter(pk__in=[entry.pk for entry in entries]).update(state=State.LEASED)
