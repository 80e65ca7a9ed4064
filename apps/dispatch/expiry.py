"""What nobody will report: the leases of a process that died, and volunteers who did not come."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q

from apps.dispatch.locks import update_free
from apps.dispatch.reports import Report
from apps.dispatch.roster import Roster, available_visits
from apps.dispatch.settlement import settle
from apps.jobs.models import Attempt, Job, ScheduleEntry
from apps.jobs.schedule import unscanned


def expire_leases(*, now: datetime, limit: int = 2000) -> int:
    lapsed = Attempt.objects.filter(outcome=Attempt.Outcome.OPEN, expires_at__lt=now)[:limit]
    reports = [Report(attempt, Attempt.Outcome.EXPIRED) for attempt in lapsed]
    settle(reports, now=now)
    return len(reports)


@transaction.atomic
def give_up_on_partners(*, now: datetime) -> int:
    asked = ScheduleEntry.objects.filter(
        job__state=Job.State.RUNNING, state=ScheduleEntry.State.WAITING, needs=ScheduleEntry.Needs.PARTNER
    )
    gone = ~Q(partner_network__in=available_visits(now=now).values("network"))
    late = asked.filter(Q(partner_until__lt=now) | gone)
    return update_free(late, needs=ScheduleEntry.Needs.TRUSTED, partner_network="", partner_until=None)


@transaction.atomic
def give_up_on_second_tries(job: Job, *, now: datetime) -> None:
    """With nobody left to err a second time, the owner would wait for ever to hear of a fault in the job."""
    if job.exclusions.exists() and not Roster().networks_for(job, now=now):
        erred = job.attempts.filter(
            outcome=Attempt.Outcome.ERRED, volunteer__in=job.exclusions.values("volunteer")
        )
        update_free(unscanned(job).filter(pk__in=erred.values("entry")), needs=ScheduleEntry.Needs.SERVER)
