"""What volunteers have done, for anyone to read. It comes from jobs' rows, which pruning leaves alone."""

from dataclasses import dataclass

from django.db.models import Count, Sum

from apps.datasets.models import Audience
from apps.jobs.models import Job


@dataclass(frozen=True)
class Totals:
    jobs: int
    entries: int
    bytes_served: int


def public_totals() -> Totals:
    helped = Job.objects.filter(audience=Audience.PUBLIC, done_by_volunteers__gt=0)
    sums = helped.aggregate(
        jobs=Count("pk"), entries=Sum("done_by_volunteers", default=0), served=Sum("bytes_served", default=0)
    )
    return Totals(sums["jobs"], sums["entries"], sums["served"])
