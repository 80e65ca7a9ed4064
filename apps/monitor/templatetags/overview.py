"""The admin's front page. Each role gets only the parts that it may see."""

from typing import Any

from django import template
from django.contrib.auth.models import User
from django.db.models import Max
from django.utils import timezone

from apps.jobs.access import jobs_of
from apps.jobs.forecast import seconds_left
from apps.jobs.models import Job, ServerWorker
from apps.volunteers.presence import online_visits
from apps.volunteers.sites import sites_of

register = template.Library()

SHOWN = 8


@register.simple_tag
def overview(user: User) -> dict[str, Any]:
    now = timezone.now()
    visits = online_visits(now=now)
    if not user.has_perm("jobs.view_job"):
        if not user.has_perm("volunteers.view_site"):
            return {}
        return {
            "online": visits.filter(volunteer__site__in=sites_of(user)).values("volunteer").distinct().count()
        }
    jobs = jobs_of(user).select_related("dataset").defer("code", "params", "log", "skipped", "counters")
    live = jobs.exclude(state__in=Job.ENDED).order_by("-priority", "pk")
    alive = list(ServerWorker.alive(now=now))
    return {
        "online": visits.values("volunteer").distinct().count(),
        "live_count": live.count(),
        "live": [(job, seconds_left(job, now=now)) for job in live[:SHOWN]],
        "ended": jobs.filter(state__in=Job.ENDED).order_by("-finished_at")[:SHOWN],
        "workers": alive,
        "cores": sum(worker.cores for worker in alive),
        "last_heard": ServerWorker.objects.aggregate(last=Max("seen_at"))["last"],
    }
