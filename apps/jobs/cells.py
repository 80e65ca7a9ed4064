"""A job's grid: one character a schedule entry, in input order. The monitor and the terminal both draw it."""

from enum import StrEnum

from django.contrib.postgres.aggregates import StringAgg
from django.db.models import Case, Q, Value, When

from apps.jobs.models import Job, ScheduleEntry


class Cell(StrEnum):
    WAITING = "w"
    COMPUTING = "c"
    CHECKING = "k"  # A volunteer's result is in, and waits for a second run.
    DONE = "d"
    FAILED = "f"  # It failed, or its job was cancelled before it was done.


def cells_of(job: Job) -> str:
    """Postgres joins the characters, so that 100,000 entries cost one row here."""
    state, needs = ScheduleEntry.State, ScheduleEntry.Needs
    rules = [(Q(state=state.DONE), Cell.DONE), (Q(state=state.FAILED), Cell.FAILED)]
    if job.state not in Job.ENDED:
        rules += [
            (Q(state=state.LEASED), Cell.COMPUTING),
            (Q(needs__in=[needs.PARTNER, needs.TRUSTED]), Cell.CHECKING),
        ]
    # In a failed job only the entry at fault is red, so that its owner can find it.
    rest = Cell.FAILED if job.state == Job.State.CANCELLED else Cell.WAITING
    cell = Case(*(When(rule, then=Value(mark.value)) for rule, mark in rules), default=Value(rest.value))
    cells: str = job.entries.aggregate(cells=StringAgg(cell, "", order_by="number", default=""))["cells"]
    return cells
