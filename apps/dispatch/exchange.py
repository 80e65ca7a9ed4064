"""The database's part in serving a batch of sockets.

Each class is made from the seats, run in a thread, and then applied to them. So seats change only in the
event loop, and all their waiting messages share one transaction.
"""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from random import Random

from django.db import InterfaceError, OperationalError

from apps.dispatch.briefs import Brief, job_briefs
from apps.dispatch.leases import grant, renew
from apps.dispatch.reports import Report
from apps.dispatch.roster import Roster
from apps.dispatch.seat import Seat
from apps.dispatch.settlement import ACCEPTING, settle
from apps.dispatch.workers import Lease, Want
from apps.jobs.models import Attempt, Job
from apps.volunteers.admission import current_access
from apps.volunteers.models import Visit, Volunteer
from barnraise.claims import TERM

log = logging.getLogger(__name__)

DATABASE_AWAY = (OperationalError, InterfaceError)
RENEW_AFTER = timedelta(seconds=1)


class Exchange:
    """Reports in, leases out."""

    def __init__(self, seats: Sequence[Seat], *, now: datetime) -> None:
        self.now = now
        self.reported = {seat: len(seat.reports) for seat in seats}
        self.reports = [report for seat in seats for report in seat.reports]
        self.wants = {seat: want for seat in seats if (want := seat.want(now=now))}
        self.known = {want: set(seat.jobs) for seat, want in self.wants.items()}
        self.gone = [seat.visit_id for seat in seats if seat.gone]
        self.rests = {seat: seat.new_rest for seat in seats if seat.new_rest}
        self.granted: dict[Want, list[Lease]] = {}
        self.briefs: dict[int, Brief] = {}
        for seat in seats:
            seat.stirred = False

    def run(self, roster: Roster, chance: Random | None = None) -> None:
        if self.gone:
            Visit.objects.filter(pk__in=self.gone).update(ended_at=self.now, seen_at=self.now)
        for seat, until in self.rests.items():
            Volunteer.objects.filter(pk=seat.volunteer_id).update(rests_until=until)
        self._settle(self.reports, roster, chance)
        self.granted = grant(list(self.wants.values()), now=self.now)
        new_jobs = {
            attempt.job_id
            for want, leases in self.granted.items()
            for lease in leases
            for attempt in lease.attempts
            if attempt.job_id not in self.known[want]
        }
        self.briefs = job_briefs(new_jobs) if new_jobs else {}

    def apply(self, *, now: datetime) -> None:
        for seat, count in self.reported.items():
            del seat.reports[:count]
        for seat in self.rests:
            seat.new_rest = None
        for seat, want in self.wants.items():
            seat.hand(self.granted.get(want, ()), self.briefs, now=now)

    def _settle(self, reports: Sequence[Report], roster: Roster, chance: Random | None) -> None:
        try:
            settle(reports, now=self.now, roster=roster, chance=chance)
        except DATABASE_AWAY:
            raise
        except Exception:
            if len(reports) == 1:
                log.exception("Dropped the report on %s, whose lease will lapse", reports[0].attempt)
                return
            # One stranger's report must not cost the others theirs.
            for report in reports:
                self._settle([report], roster, chance)


class Upkeep:
    """Renews what seats hold, and finds what has ended elsewhere. A roll call also covers idle seats."""

    def __init__(self, seats: Collection[Seat], *, now: datetime, roll_call: bool) -> None:
        self.seats, self.now = list(seats), now
        held = (attempt for seat in seats for attempt, _ in seat.held.values())
        self.attempts = {attempt.pk for attempt in held if now - attempt.leased_at >= RENEW_AFTER}
        self.jobs = {job_id for seat in seats for job_id in seat.jobs}
        self.available = {seat.visit_id: seat.available for seat in seats if roll_call and not seat.gone}
        self.unwelcome: set[int] = set()

    def run(self) -> None:
        """Leaves in `attempts` and `jobs` those that are over."""
        if self.attempts:
            renew(self.attempts, until=self.now + TERM)
            still_open = Attempt.objects.filter(pk__in=self.attempts, outcome=Attempt.Outcome.OPEN)
            self.attempts -= set(still_open.values_list("pk", flat=True))
        self.jobs -= set(
            Job.objects.filter(pk__in=self.jobs, state__in=ACCEPTING).values_list("pk", flat=True)
        )
        for available in set(self.available.values()):
            visits = [pk for pk, its in self.available.items() if its == available]
            Visit.objects.filter(pk__in=visits).update(seen_at=self.now, available=available)
        if self.available:
            self.unwelcome = self.available.keys() - current_access(self.available)

    def apply(self, *, now: datetime) -> None:
        for seat in self.seats:
            seat.withdraw(attempts=self.attempts, jobs=self.jobs, now=now)
            if seat.visit_id in self.unwelcome:
                seat.refuse(
                    "Consent has lapsed, or this browser may no longer take part.", retry=False, now=now
                )
