"""How a site's visitors get from being asked to contributing."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import F, Sum

from apps.volunteers.models import FunnelCount, Site

Step = FunnelCount.Step

DAYS = 30
ASKED = (Step.OFFERED, Step.ACCEPTED, Step.DECLINED)


@dataclass(frozen=True)
class Funnel:
    offered: int
    accepted: int
    declined: int
    contributing: int
    turned_away: dict[str, int]


def count_step(site: Site, step: Step, *, now: datetime) -> None:
    today, _ = FunnelCount.objects.get_or_create(site=site, day=now.date(), step=step)
    FunnelCount.objects.filter(pk=today.pk).update(count=F("count") + 1)


def funnel_of(site: Site, *, now: datetime) -> Funnel:
    since = now - timedelta(days=DAYS)
    counts = dict(site.funnel.filter(day__gt=since.date()).values_list("step").annotate(Sum("count")))
    useful = site.volunteers.filter(agreed_at__gt=since, attempts__outcome__in=["accepted", "confirmed"])
    return Funnel(
        offered=counts.get(Step.OFFERED, 0),
        accepted=counts.get(Step.ACCEPTED, 0),
        declined=counts.get(Step.DECLINED, 0),
        contributing=site.volunteers.filter(pk__in=useful.values("pk")).count(),
        turned_away={str(step.label): counts.get(step, 0) for step in Step if step not in ASKED},
    )
