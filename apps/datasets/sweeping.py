"""The datasets' share of the sweep."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q

from apps.datasets.leftovers import clear_leftovers
from apps.datasets.models import Dataset
from apps.datasets.partitioning import unpartitioned
from apps.datasets.uploads import release_upload
from barnraise.claims import unclaimed
from barnraise.hints import Task, wake_workers

IDLE_UPLOAD = timedelta(days=1)
FAILED_UPLOAD = timedelta(days=7)
ABANDONED = "The upload stopped, and nothing more came for a day. Add the files as a new dataset."


def awaits_partitioning(*, now: datetime) -> bool:
    return unclaimed(unpartitioned(), now=now).exists()


def tidy_datasets(*, now: datetime, limit: int = 20) -> None:
    """Free the storage of uploads that nobody came back for."""
    abandoned = Q(state=Dataset.State.UPLOADING, active_at__lt=now - IDLE_UPLOAD)
    given_up = Q(state=Dataset.State.FAILED, active_at__lt=now - FAILED_UPLOAD)
    stale = Dataset.objects.filter(abandoned | given_up, keeps_upload=True)
    with transaction.atomic():
        for dataset in stale.select_for_update(skip_locked=True, no_key=True)[:limit]:
            release_upload(dataset)
            if dataset.state == Dataset.State.UPLOADING:
                Dataset.objects.filter(pk=dataset.pk).update(state=Dataset.State.FAILED, error=ABANDONED)
                wake_workers(Task.PREPARE)
    clear_leftovers(now=now)
