"""The networks from which a partner can be drawn, across every web process."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from apps.jobs.access import may_run
from apps.jobs.models import Job
from apps.volunteers.admission import Access, current_access
from apps.volunteers.models import Visit
from apps.volunteers.presence import online_visits

FRESH = timedelta(seconds=1)


def available_visits(*, now: datetime) -> QuerySet[Visit]:
    return online_visits(now=now).filter(available=True).exclude(volunteer__rests_until__gt=now)


class Roster:
    """Remembered for a second, because every anonymous result asks."""

    def __init__(self) -> None:
        self._read_at: datetime | None = None
        self._visitors: list[tuple[int, str, Access]] = []
        self._networks: dict[int, set[str]] = {}

    def networks_for(self, job: Job, *, now: datetime) -> set[str]:
        if self._read_at is None or now - self._read_at > FRESH:
            self._read(now)
        if job.pk not in self._networks:
            excluded = set(job.exclusions.values_list("volunteer", flat=True))
            self._networks[job.pk] = {
                network
                for volunteer_id, network, access in self._visitors
                if volunteer_id not in excluded and may_run(job, access)
            }
        return self._networks[job.pk]

    def _read(self, now: datetime) -> None:
        visits = list(available_visits(now=now).values_list("pk", "volunteer", "network"))
        access = current_access(pk for pk, _, _ in visits)
        self._visitors = [
            (volunteer, network, access[pk]) for pk, volunteer, network in visits if pk in access
        ]
        self._networks, self._read_at = {}, now
