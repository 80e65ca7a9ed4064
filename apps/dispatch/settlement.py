"""Closing attempts. Every result, error and expiry comes through `settle`, so each is counted once."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from random import Random, SystemRandom

from django.core.files.storage import default_storage
from django.db import transaction

from apps.dispatch import locks
from apps.dispatch.dealing import can_serve
from apps.dispatch.leases import exclusions, standing_of
from apps.dispatch.redoing import hold_to_limits, redo
from apps.dispatch.reports import Report
from apps.dispatch.roster import Roster
from apps.dispatch.verification import Accept, after_failure, draw_partner, is_audited, is_excused, judge
from apps.jobs.bulk import save_rows
from apps.jobs.models import Attempt, Exclusion, Job, ScheduleEntry
from apps.jobs.states import fail_job, start_reduce
from apps.jobs.tally import TALLIED, count_in, learn_cost
from apps.volunteers.admission import current_access
from barnraise.errors import storable
from barnraise.hints import Task, wake_dispatchers, wake_workers

log = logging.getLogger(__name__)

By, Outcome, Needs, State = Attempt.By, Attempt.Outcome, ScheduleEntry.Needs, ScheduleEntry.State

ACCEPTING = (Job.State.RUNNING, Job.State.PAUSED)
PARTNER_WAIT = timedelta(seconds=10)
SERVER_DEATHS = 10
ENTRY_FIELDS = ("state", "needs", "partner_network", "partner_until")
ATTEMPT_FIELDS = (
    *(
        "by",
        "outcome",
        "error",
        "finished_at",
        "digest",
        "output",
        "output_name",
        "checksums",
        "counters",
        "skipped_count",
    ),
    *(f"{phase}_ms" for phase in Attempt.PHASES),
)
JOB_FIELDS = (
    *TALLIED,
    *("bytes_served", "bytes_saved", "record_ms", "observed_ms", "usage_ms", "usage_at", "helped_at"),
)


def settle(
    reports: Sequence[Report], *, now: datetime, roster: Roster | None = None, chance: Random | None = None
) -> None:
    """A report on an attempt that is no longer open changes nothing."""
    if reports:
        with transaction.atomic():
            Settlement(reports, now, roster or Roster(), chance or SystemRandom()).run()


class Settlement:
    """One batch of reports, with the rows that it touches locked."""

    def __init__(self, reports: Sequence[Report], now: datetime, roster: Roster, chance: Random) -> None:
        self.now, self.roster, self.chance = now, roster, chance
        self.reports: dict[int, Report] = {}
        for report in reports:
            self.reports.setdefault(report.attempt.pk, report)
        self.jobs = locks.lock_jobs({report.attempt.job_id for report in reports})
        self.entries = locks.lock_entries({report.attempt.entry_id for report in reports})
        self.attempts = locks.lock_attempts_at(list(self.entries))
        every = [attempt for attempts in self.attempts.values() for attempt in attempts]
        visits = {attempt.visit_id for attempt in every if attempt.visit_id and attempt.pk in self.reports}
        self.access = current_access(visits) if visits else {}
        self.excluded = exclusions(list(self.jobs), {attempt.volunteer_id for attempt in every})
        self.strangers = locks.lock_volunteers(
            {attempt.volunteer_id for attempt in every if attempt.volunteer_id and attempt.by == By.ANONYMOUS}
        )
        self.changed: dict[int, Attempt] = {}
        self.leaving: set[tuple[int, int]] = set()
        self.contradicted: dict[int, set[int]] = defaultdict(set)
        self.failures: dict[int, str] = {}
        self.partners: dict[tuple[int | None, int, int], str | None] = {}

    def run(self) -> None:
        for entry in self.entries.values():
            self._settle_entry(self.jobs[entry.job_id], entry, self.attempts[entry.pk])
        save_rows(list(self.entries.values()), ENTRY_FIELDS)
        save_rows(list(self.changed.values()), ATTEMPT_FIELDS)
        save_rows(list(self.strangers.values()), ["streak"])
        leaving = [Exclusion(job_id=job, volunteer_id=volunteer) for job, volunteer in self.leaving]
        Exclusion.objects.bulk_create(leaving, ignore_conflicts=True)
        for job in self.jobs.values():
            self._conclude(job)
        for attempt in self.changed.values():
            # Not left for tidying, or a stranger who uploads and gives back could fill the disk.
            if attempt.output_name and attempt.outcome not in Attempt.STANDING:
                transaction.on_commit(partial(_discard_output, attempt.output_name))
        waiting = {entry.needs for entry in self.entries.values() if entry.state == State.WAITING}
        if waiting - {Needs.SERVER}:
            wake_dispatchers()
        if waiting - {Needs.PARTNER}:
            wake_workers(Task.COMPUTE)

    def _settle_entry(self, job: Job, entry: ScheduleEntry, attempts: list[Attempt]) -> None:
        ended = [a for a in attempts if a.pk in self.reports and a.outcome == Outcome.OPEN]
        for attempt in ended:
            self._take_report(job, attempt, self.reports[attempt.pk])
        if not ended or entry.state in (State.DONE, State.FAILED):
            return
        if any(attempt.outcome == Outcome.RETURNED for attempt in ended):
            self._weigh(job, entry, attempts)
        elif failure := _server_failure(ended, attempts):
            entry.state = State.FAILED
            self.failures.setdefault(job.pk, failure)
        else:
            entry.needs = after_failure(attempts, needs=entry.needs)
        if entry.needs != Needs.PARTNER:
            entry.partner_network, entry.partner_until = "", None
        over = entry.state in (State.DONE, State.FAILED)
        for attempt in attempts:
            if attempt.outcome == Outcome.OPEN and (
                over or not can_serve(attempt.by, needs=entry.needs, as_partner=attempt.as_partner)
            ):
                self._close(job, attempt, Outcome.UNNEEDED)
        if not over:
            entry.state = State.LEASED if any(a.outcome == Outcome.OPEN for a in attempts) else State.WAITING

    def _take_report(self, job: Job, attempt: Attempt, report: Report) -> None:
        outcome, error = report.outcome, report.error
        if job.state not in ACCEPTING:
            outcome = Outcome.UNNEEDED
        elif outcome == Outcome.RETURNED and not self._still_counts(job, attempt):
            outcome = Outcome.ABANDONED
        elif outcome == Outcome.RETURNED and not (attempt.digest or report.result):
            outcome, error = Outcome.ERRED, "The result was announced, but never uploaded."
        self._close(job, attempt, outcome)
        attempt.error = storable(error)
        if outcome == Outcome.ERRED and attempt.volunteer_id:
            self.leaving.add((job.pk, attempt.volunteer_id))
        if outcome == Outcome.RETURNED:
            if report.result and not attempt.digest:
                vars(attempt).update(vars(report.result))
            # Timings come from strangers, and no phase can have taken longer than the lease.
            longest = max((self.now - attempt.leased_at).total_seconds() * 1000, 0)
            for phase, ms in report.timings.items():
                setattr(attempt, f"{phase}_ms", min(ms, longest))

    def _still_counts(self, job: Job, attempt: Attempt) -> bool:
        if attempt.visit_id is None:
            return True
        standing = standing_of(job, self.access.get(attempt.visit_id))
        if standing == By.ANONYMOUS:
            attempt.by = standing
        return standing is not None and (job.pk, attempt.volunteer_id) not in self.excluded

    def _close(self, job: Job, attempt: Attempt, outcome: str) -> None:
        attempt.outcome, attempt.finished_at = outcome, self.now
        job.bytes_served += attempt.bytes_served
        job.bytes_saved += attempt.bytes_saved
        self.changed[attempt.pk] = attempt

    def _weigh(self, job: Job, entry: ScheduleEntry, attempts: list[Attempt]) -> None:
        votes = [attempt for attempt in attempts if attempt.outcome == Outcome.RETURNED]
        votes.sort(key=lambda vote: (vote.finished_at, vote.pk))
        first = self.strangers.get(votes[0].volunteer_id or 0)
        excused = is_excused(job, streak=first.streak if first else 0, chance=self.chance)
        verdict = judge(votes, needs=entry.needs, excused=excused, audited=is_audited(self.chance))
        if isinstance(verdict, Accept):
            entry.state, entry.needs = State.DONE, Needs.ANYONE
            self._accept(job, votes, verdict)
        elif verdict == Needs.PARTNER:
            self._ask_partner(job, entry, votes)
        else:
            entry.needs = verdict

    def _ask_partner(self, job: Job, entry: ScheduleEntry, votes: list[Attempt]) -> None:
        # Results that came together on one download get one partner, who then needs only one download too.
        networks = self.roster.networks_for(job, now=self.now)
        lease = (votes[0].visit_id, entry.chunk_id, entry.start)
        if len(votes) > 1 or self.partners.get(lease) not in networks:
            self.partners[lease] = draw_partner(votes, networks, self.chance)
        if partner := self.partners[lease]:
            entry.needs, entry.partner_network = Needs.PARTNER, partner
            entry.partner_until = self.now + PARTNER_WAIT + timedelta(milliseconds=3 * job.entry_ms)
            job.helped_at = self.now
        else:
            entry.needs = Needs.TRUSTED

    def _accept(self, job: Job, votes: list[Attempt], verdict: Accept) -> None:
        for vote in votes:
            right = vote.digest == verdict.vote.digest
            vote.outcome = Outcome.CONFIRMED if right else Outcome.REJECTED
            self.changed[vote.pk] = vote
            if stranger := self.strangers.get(vote.volunteer_id or 0):
                # Redoing a liar's work would otherwise hand it back the record that it has just lost.
                earned = verdict.checked and (job.pk, stranger.pk) not in self.excluded
                stranger.streak = stranger.streak + earned if right else 0
            if right:
                learn_cost(job, vote)
            elif vote.volunteer_id:
                log.warning("The server contradicted volunteer %s on job %s", vote.volunteer_id, job.pk)
                self.leaving.add((job.pk, vote.volunteer_id))
                self.contradicted[job.pk].add(vote.volunteer_id)
        verdict.vote.outcome = Outcome.ACCEPTED
        count_in(job, verdict.vote)
        job.usage_ms, job.usage_at = job.usage(now=self.now) + max(job.entry_ms, 1), self.now
        if all(vote.by != By.SERVER for vote in votes):
            job.helped_at = self.now

    def _conclude(self, job: Job) -> None:
        if liars := self.contradicted.get(job.pk):
            redo(job, job.attempts.filter(volunteer__in=liars))
        failure = self.failures.get(job.pk) or (job.state in ACCEPTING and hold_to_limits(job))
        job.save(update_fields=JOB_FIELDS)
        if failure:
            fail_job(job.pk, failure)
        elif job.entries_done == job.entries_total:
            start_reduce(job)


def _discard_output(name: str) -> None:
    try:
        default_storage.delete(name)
    except Exception as error:
        log.warning("%s is left for tidying: %r", name, error)


def _server_failure(ended: Sequence[Attempt], attempts: Sequence[Attempt]) -> str:
    """Only the server's own run can fail a job."""
    own = [attempt for attempt in ended if attempt.by == By.SERVER]
    if erred := next((attempt for attempt in own if attempt.outcome == Outcome.ERRED), None):
        return erred.error
    deaths = sum(attempt.by == By.SERVER and attempt.outcome == Outcome.EXPIRED for attempt in attempts)
    if own and deaths >= SERVER_DEATHS:
        return f"A server worker died {deaths} times on one entry. See the server's log, then retry the job."
    return ""
