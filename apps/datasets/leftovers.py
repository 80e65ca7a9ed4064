"""Freeing storage in a way that outlasts a crash, and a writer that is still at work."""

from datetime import datetime, timedelta

from django.db import transaction

from apps.datasets.models import Leftover
from barnraise.storage import delete_folder

LATE_WRITERS = timedelta(minutes=5)


def discard(folder: str) -> None:
    """Delete a folder once this transaction commits. The sweep deletes it again, so never reuse it."""
    Leftover.objects.create(folder=folder)
    transaction.on_commit(lambda: delete_folder(folder), robust=True)


def clear_leftovers(*, now: datetime, limit: int = 100) -> None:
    for leftover in Leftover.objects.filter(discarded_at__lt=now - LATE_WRITERS)[:limit]:
        delete_folder(leftover.folder)
        leftover.delete()
