"""Whether a result counts. docs/trust.md gives the reasons."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from apps.jobs.cost_model import AUDIT_SHARE, CONFIRMING_CROWD, PROBATION
from apps.jobs.models import Attempt, Job, ScheduleEntry

By, Needs, Outcome = Attempt.By, ScheduleEntry.Needs, Attempt.Outcome

STRIKES = 2
GIVEN_BACK = 5


@dataclass(frozen=True)
class Accept:
    vote: Attempt
    checked: bool


def judge(
    votes: Sequence[Attempt], *, needs: str, excused: bool, audited: bool
) -> Accept | ScheduleEntry.Needs:
    """Accept the first of the results that are right, or say whose result the entry needs next.

    `excused` is whether spot-checking lets the first go unchecked; `audited`, whether the lot fell on it.
    """
    if decisive := next((vote for vote in votes if vote.by == By.SERVER), None):
        return Accept(next(vote for vote in votes if vote.digest == decisive.digest), checked=True)
    if needs == Needs.SERVER or len({vote.digest for vote in votes}) > 1:
        return Needs.SERVER
    if any(vote.by == By.TRUSTED for vote in votes):
        return Accept(votes[0], checked=True)
    if needs == Needs.TRUSTED:
        return Needs.TRUSTED
    if needs == Needs.PARTNER and any(vote.as_partner for vote in votes[1:]):
        return Needs.SERVER if audited else Accept(votes[0], checked=True)
    return Accept(votes[0], checked=False) if excused else Needs.PARTNER


def after_failure(attempts: Sequence[Attempt], *, needs: str) -> str:
    """Whose result an entry needs, once an attempt at it has ended without one."""
    # A partner is never drawn twice, or a liar's accomplices could refuse until the lot fell on one of them.
    if needs == Needs.PARTNER and not any(a.as_partner and a.outcome == Outcome.OPEN for a in attempts):
        return Needs.SERVER
    strikes = sum(attempt.outcome in (Outcome.ERRED, Outcome.EXPIRED) for attempt in attempts)
    given_back = sum(attempt.outcome == Outcome.ABANDONED for attempt in attempts)
    return Needs.SERVER if strikes >= STRIKES or given_back >= GIVEN_BACK else needs


def is_excused(job: Job, *, streak: int, chance: Random) -> bool:
    return job.verify == Job.Verify.SPOT_CHECK and streak >= PROBATION and chance.random() >= 1 / streak


def is_audited(chance: Random) -> bool:
    return chance.random() < AUDIT_SHARE


def draw_partner(votes: Sequence[Attempt], networks: Collection[str], chance: Random) -> str | None:
    """One family only: a single machine often has both an IPv4 and an IPv6 address."""
    family = votes[0].network.partition(":")[0] + ":"
    others = {network for network in networks if network.startswith(family)} - {
        vote.network for vote in votes
    }
    return chance.choice(sorted(others)) if len(others) >= CONFIRMING_CROWD - 1 else None
