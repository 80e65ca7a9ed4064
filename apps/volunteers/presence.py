"""Who is here now."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from apps.volunteers.models import Visit

# A web process that was killed never ends its visits, so they also lapse.
LAPSE = timedelta(seconds=15)


def online_visits(*, now: datetime) -> QuerySet[Visit]:
    return Visit.objects.filter(ended_at=None, seen_at__gte=now - LAPSE)
