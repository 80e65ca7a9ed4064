"""One volunteer's socket as the server sees it. It touches neither the network nor the database."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from apps.dispatch.briefs import Brief, lease_brief
from apps.dispatch.pace import Pace
from apps.dispatch.protocol import Erred, Hello, Junk, Message, Released, Returned, Slots
from apps.dispatch.reports import Report, keep_output
from apps.dispatch.workers import Lease, Want, Worker
from apps.jobs.models import Attempt
from apps.sandbox.outputs import BadOutput
from apps.volunteers.models import Visit
from barnraise import limits

Outcome = Attempt.Outcome

SILENCE = timedelta(seconds=6)
IDLE_SILENCE = timedelta(seconds=45)
DEAD_SILENCE = timedelta(seconds=150)
REST = timedelta(minutes=5)
AFTER_RELEASE = timedelta(seconds=1)
QUIET = 5


@dataclass(eq=False)
class Held:
    lease: Lease
    rounds: int  # How many leases its slot had to get through, this one included.
    open: int
    faultless: bool = True


class Seat:
    def __init__(self, visit: Visit, *, slots: int, now: datetime) -> None:
        self.visit_id, self.volunteer_id = visit.pk, visit.volunteer_id
        self.worker = Worker(visit_id=visit.pk, volunteer_id=visit.volunteer_id, network=visit.network)
        self.slots = slots
        self.pace = Pace()
        self.held: dict[int, tuple[Attempt, Held]] = {}
        self.jobs: set[int] = set()
        self.reports: list[Report] = []
        self.outbox: list[Brief] = []
        self.stirred = True  # It has something to settle, or may have room for more.
        self.gone = False
        self.new_rest: datetime | None = None
        self._idle_until = visit.volunteer.rests_until or now
        self._heard_at = now
        self._silent = False
        self._last_chunk: int | None = None
        self.chatter = 0

    @property
    def available(self) -> bool:
        return self.slots > 0 and not self._silent and not self.gone

    def hear(self, message: Message, *, now: datetime) -> None:
        """Raises Junk."""
        self.stirred |= self._silent
        self._heard_at, self._silent = now, False
        match message:
            case Returned(attempt) if attempt in self.held:
                return self._take_result(message, now)
            case Erred(attempt, text) if attempt in self.held:
                return self._take_error(self.held[attempt][0], text, now)
            case Released(attempts):
                self._end_all([pk for pk in set(attempts) if pk in self.held], Outcome.ABANDONED, now)
                self._idle_until = max(self._idle_until, now + AFTER_RELEASE)
                self._last_chunk = None
            case Slots(slots):
                self.stirred |= slots > self.slots
                self.slots = slots
            case Hello():
                raise Junk("A socket says hello once.")
        # Answers to leases are bounded by the leases, so only the rest is counted.
        self.chatter += 1
        if self.chatter > limits.MESSAGES_PER_SECOND:
            raise Junk(f"The limit is {limits.MESSAGES_PER_SECOND} messages a second.")
        return None

    def want(self, *, now: datetime) -> Want | None:
        if not self.available or now < self._idle_until:
            return None
        return self.pace.want(self.worker, slots=self.slots, held=self._leases(), last_chunk=self._last_chunk)

    def hand(self, leases: Iterable[Lease], briefs: Mapping[int, Brief], *, now: datetime) -> None:
        for lease in leases:
            new_jobs = {attempt.job_id for attempt in lease.attempts} - self.jobs
            # While the lease was being granted the socket may have closed, or erred and left one of its jobs.
            if self.gone or not new_jobs <= briefs.keys():
                self.reports += [Report(attempt, Outcome.ABANDONED) for attempt in lease.attempts]
                self.stirred = True
                continue
            if not self.held:
                self._heard_at = now
            rounds = math.ceil((self._leases() + 1) / max(self.slots, 1))
            held = Held(lease, rounds, open=len(lease.attempts))
            self.held |= {attempt.pk: (attempt, held) for attempt in lease.attempts}
            self.outbox += [briefs[job_id] for job_id in sorted(new_jobs)]
            self.outbox.append(lease_brief(lease))
            self.jobs |= new_jobs
            self._last_chunk = lease.chunk.pk

    def tick(self, *, now: datetime) -> None:
        """Once a second."""
        self.chatter = 0
        self.stirred = True
        silence = now - self._heard_at
        self._silent |= silence > (SILENCE if self.held else IDLE_SILENCE)
        late = [pk for pk, (attempt, _) in self.held.items() if self._silent or _is_late(attempt, now)]
        if late:
            self._revoke(late, Outcome.EXPIRED, now)
            self.pace.lose()
            self._rest_if_behind(now)
        if silence > DEAD_SILENCE:
            self.refuse("The socket has been silent for too long.", retry=True, now=now)

    def withdraw(self, *, attempts: Collection[int], jobs: Collection[int], now: datetime) -> None:
        """Take back attempts that were closed elsewhere, and jobs that are over."""
        ended = [pk for pk, (attempt, _) in self.held.items() if pk in attempts or attempt.job_id in jobs]
        self._revoke(ended, Outcome.ABANDONED, now)
        for job_id in sorted(self.jobs.intersection(jobs)):
            self.jobs.remove(job_id)
            self.outbox.append({"type": "forget", "job": job_id})

    def refuse(self, reason: str, *, retry: bool, now: datetime) -> None:
        if not self.gone:
            self.outbox.append(refusal(reason, retry=retry))
            self.leave(now=now)

    def leave(self, *, now: datetime) -> None:
        self.gone = self.stirred = True
        self._end_all(list(self.held), Outcome.ABANDONED, now)

    def _leases(self) -> int:
        return len({held for _, held in self.held.values()})

    def _take_result(self, message: Returned, now: datetime) -> None:
        attempt = self.held[message.attempt][0]
        try:
            result = None if message.output is None else keep_output(attempt, message.output)
        except BadOutput as error:
            return self._take_error(attempt, str(error), now)
        return self._end(Report(attempt, Outcome.RETURNED, result, message.timings), now)

    def _take_error(self, attempt: Attempt, message: str, now: datetime) -> None:
        self._end(Report(attempt, Outcome.ERRED, error=message), now)
        self.withdraw(attempts=(), jobs=[attempt.job_id], now=now)

    def _revoke(self, attempt_ids: list[int], outcome: Attempt.Outcome, now: datetime) -> None:
        if attempt_ids:
            self.outbox.append({"type": "revoke", "attempts": attempt_ids})
            self._end_all(attempt_ids, outcome, now)

    def _end_all(self, attempt_ids: Iterable[int], outcome: Attempt.Outcome, now: datetime) -> None:
        for attempt_id in attempt_ids:
            self._end(Report(self.held[attempt_id][0], outcome), now)

    def _end(self, report: Report, now: datetime) -> None:
        attempt, held = self.held.pop(report.attempt.pk)
        self.reports.append(report)
        held.open -= 1
        held.faultless &= report.outcome == Outcome.RETURNED
        # The results of one lease are settled together, or at the next tick, so that they share a partner.
        self.stirred |= not held.open or not held.faultless
        if not held.open and held.faultless:
            took_ms = (now - attempt.leased_at).total_seconds() * 1000 / held.rounds
            self.pace.finish(took_ms=took_ms, reference_ms=held.lease.reference_ms)
            self._rest_if_behind(now)

    def _rest_if_behind(self, now: datetime) -> None:
        if self.pace.needs_rest:
            self._idle_until = self.new_rest = now + REST
            self.pace = Pace()


def hush_networks(seats: Collection[Seat], *, now: datetime) -> None:
    """Before each tick. Of a network that says too much, only the noisy sockets are sent away."""
    said: Counter[str] = Counter()
    for seat in seats:
        said[seat.worker.network] += seat.chatter
    most = limits.NETWORK_MESSAGES_PER_SECOND
    for seat in seats:
        if said[seat.worker.network] > most and seat.chatter > QUIET:
            seat.refuse(f"The limit for one network is {most:,} messages a second.", retry=True, now=now)


def refusal(reason: str, *, retry: bool) -> Brief:
    return {"type": "refused", "reason": reason, "retry": retry}


def _is_late(attempt: Attempt, now: datetime) -> bool:
    return attempt.deadline is not None and now > attempt.deadline
