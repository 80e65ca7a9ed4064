"""Rows that one server worker at a time works on: datasets, preflights and parts of a reduce."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TypeVar

from django.db import Error, connection, models, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

log = logging.getLogger(__name__)

TERM = timedelta(seconds=8)


class Claimable(models.Model):
    claim = models.UUIDField(null=True, editable=False)
    claimed_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True


Row = TypeVar("Row", bound=Claimable)


def unclaimed(rows: QuerySet[Row], *, now: datetime) -> QuerySet[Row]:
    return rows.filter(Q(claimed_until=None) | Q(claimed_until__lt=now))


def still_held(row: Row) -> QuerySet[Row]:
    """The row, unless another worker has taken it over. Publish work by updating through this."""
    return type(row)._default_manager.filter(pk=row.pk, claim=row.claim)


@contextmanager
def claim_next(rows: QuerySet[Row], *, now: datetime) -> Iterator[Row | None]:
    """Hold the first free row for the length of the block. If this process dies, the claim lapses."""
    with transaction.atomic():
        free = unclaimed(rows, now=now).select_for_update(skip_locked=True, no_key=True, of=["self"])
        row = free.first()
        if row:
            row.claim, row.claimed_until = uuid.uuid4(), now + TERM
            row.save(update_fields=["claim", "claimed_until"])
    if row is None:
        yield None
        return
    with renewing(lambda until: still_held(row).update(claimed_until=until)):
        yield row
    still_held(row).update(claim=None, claimed_until=None)


@contextmanager
def renewing(extend: Callable[[datetime], object]) -> Iterator[None]:
    """Call `extend` with a new deadline, from a thread, for as long as the block runs."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(TERM.total_seconds() / 4):
            try:
                extend(timezone.now() + TERM)
            except Error as error:
                log.warning("Could not renew a claim: %s", error)
            finally:
                connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
