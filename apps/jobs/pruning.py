"""Old attempts go; the totals on their job's row stay."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef

from apps.jobs.models import Attempt, Job


def prune_attempts(*, now: datetime, limit: int = 5000) -> int:
    """Only `done` is final: a failed or cancelled job can be retried, and then needs its accepted results."""
    cutoff = now - timedelta(days=settings.KEEP_ATTEMPTS_DAYS)
    old = Job.objects.filter(state=Job.State.DONE, tidied=True, finished_at__lt=cutoff)
    jobs = old.filter(Exists(Attempt.objects.filter(job=OuterRef("pk")))).values_list("pk", flat=True)[:100]
    batch = Attempt.objects.filter(job_id__in=list(jobs)).values_list("pk", flat=True)[:limit]
    return Attempt.objects.filter(pk__in=list(batch)).delete()[0]
