"""Datasets and jobs made, and worked on, in the test's own process."""

import io
import json

from django.contrib.auth.models import Group, User
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.accounts.roles import JOB_OWNERS
from apps.datasets.lifecycle import add_streams, create_range
from apps.datasets.partitioning import partition_next
from apps.hybrid.computing import compute_next
from apps.hybrid.reducing import reduce_next
from apps.jobs.lifecycle import submit_job
from apps.jobs.models import Job
from apps.jobs.preflight import prepare_next

WORD_COUNT = """
function map(line, emit) {
  for (const word of line.split(" ")) if (word) emit(word, 1);
}
function combine(a, b) { return a + b; }
"""


def make_user(name="owner", groups=(JOB_OWNERS,)):
    user, _ = User.objects.get_or_create(username=name, defaults={"is_staff": True})
    user.groups.add(*(Group.objects.get_or_create(name=group)[0] for group in groups))
    return user


def make_dataset(content, owner=None, audience="public", **options):
    """From text, bytes, a dict of those by file name, or the length of a range."""
    owner = owner or make_user()
    if isinstance(content, int):
        return create_range(owner, content, audience=audience, **options)
    files = content if isinstance(content, dict) else {"data.txt": content}
    streams = [
        (name, io.BytesIO(data.encode() if isinstance(data, str) else data)) for name, data in files.items()
    ]
    dataset = add_streams(owner, streams, audience=audience, **options)
    while partition_next(now=timezone.now()):
        pass
    dataset.refresh_from_db()
    return dataset


def make_job(code, dataset, side_files=None, **fields):
    """A job that has had its preflight."""
    defaults = {"owner": dataset.owner, "name": "A job", "audience": dataset.audience}
    job = submit_job(Job(code=code, dataset=dataset, **defaults | fields), side_files or {})
    while prepare_next(now=timezone.now()):
        pass
    job.refresh_from_db()
    return job


def finish(job):
    """Let the server do all that it will, for every job."""
    while prepare_next(now=timezone.now()) or compute_next() or reduce_next(now=timezone.now()):
        pass
    job.refresh_from_db()
    return job


def answer_of(job):
    job.refresh_from_db()
    assert job.state == Job.State.DONE, (job.state, job.error)
    with default_storage.open(job.answer_name) as file:
        return [(row["key"], row["value"]) for row in map(json.loads, file)]
