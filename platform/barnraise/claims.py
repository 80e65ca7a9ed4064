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

from barnraise.errors import Refusal

log = logging.getLogger(__name__)

TERM = timedelta(seconds=8)
# More than bad luck explains: such work would otherwise take a worker down for ever.
MOST_LAPSES = 10
# An advisory lock. One sweep runs at a time, and none while a starting machine migrates the tables.
UPKEEP_LOCK = 0x6261726E


class Claimable(models.Model):
    claim = models.UUIDField(null=True, editable=False)
    claimed_until = models.DateTimeField(null=True, editable=False)
    lapses = models.IntegerField(
        default=0, editable=False, help_text="Claims in a row that were not given back."
    )

    class Meta:
        abstract = True


Row = TypeVar("Row", bound=Claimable)


def unclaimed(rows: QuerySet[Row], *, now: datetime) -> QuerySet[Row]:
    return rows.filter(Q(claimed_until=None) | Q(claimed_until__lt=now))


def still_held(row: Row) -> QuerySet[Row]:
    """The row, unless another worker has taken it over. Publish work by updating through this."""
    return type(row)._default_manager.filter(pk=row.pk, claim=row.claim)


def refuse_if_hopeless(row: Claimable, work: str) -> None:
    if row.lapses >= MOST_LAPSES:
        raise Refusal(
            f"{work} broke off {MOST_LAPSES} times. The server's log says why. Retry once that is mended."
        )


@contextmanager
def claim_next(rows: QuerySet[Row], *, now: datetime) -> Iterator[Row | None]:
    """Hold the first free row for the length of the block. If this process dies, the claim lapses."""
    with transaction.atomic():
        free = unclaimed(rows, now=now).select_for_update(skip_locked=True, no_key=True, of=["self"])
        row = free.first()
        if row:
            row.lapses = row.lapses + 1 if row.claim else 0
            row.claim, row.claimed_until = uuid.uuid4(), now + TERM
            row.save(update_fields=["claim", "claimed_until", "lapses"])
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
