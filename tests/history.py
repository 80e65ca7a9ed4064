"""A past made to order, for the statistics: runs as values, and jobs and attempts as rows."""

from datetime import UTC, datetime, timedelta

from apps.jobs.models import Attempt, Job
from apps.jobs.samples import Run
from tests.factories import make_dataset, make_job

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


def run(**fields):
    usual = {"job": 1, "outcome": "accepted", "volunteer": 1, "host": "", "records": 100, "served": 0}
    fields = dict.fromkeys(Run._fields) | usual | {"leased": 0.0, "finished": 1.0, "map": 100.0} | fields
    return Run(**fields | {"visit": fields["visit"] or fields["volunteer"]})


def at(seconds):
    return NOON + timedelta(seconds=seconds)


def past_job(owner=None, entries=20, **fields):
    """A job of one record an entry, whose row then says whatever `fields` say."""
    dataset = make_dataset("x\n" * entries, owner=owner, chunk_size=1)
    job = make_job("function map(record, emit) { emit(record, 1); }", dataset)
    assert job.entries_total == entries
    Job.objects.filter(pk=job.pk).update(**fields)
    job.refresh_from_db()
    return job


def past_attempt(job, number=0, *, leased=0, finished=1, visit=None, outcome="accepted", **fields):
    return Attempt.objects.create(
        job=job,
        entry=job.entries.get(number=number),
        by="anonymous" if visit else "server",
        visit=visit,
        volunteer_id=visit and visit.volunteer_id,
        outcome=outcome,
        leased_at=at(leased),
        expires_at=at(leased + 10),
        finished_at=None if outcome == "open" else at(finished),
        records=1,
        **fields,
    )
