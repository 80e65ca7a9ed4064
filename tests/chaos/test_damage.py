"""Whatever happens to a stored file, the owner gets a clear failure and never a wrong or short answer."""

import errno
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.datasets.preview import records_of
from apps.hybrid.computing import compute_next
from apps.hybrid.reducing import reduce_next
from apps.jobs import preflight
from apps.jobs.answers import open_answer
from apps.jobs.lifecycle import clone_job, retry_job
from apps.jobs.tally import accepted_attempts
from barnraise.claims import MOST_LAPSES
from barnraise.errors import Refusal
from barnraise.storage import DiskStorage
from tests.factories import WORD_COUNT, answer_of, finish, make_dataset, make_job

pytestmark = pytest.mark.django_db

WORDS = [f"word{n:05}" for n in range(12_000)]
ANSWER = [(word, 1) for word in WORDS]


def change_a_digit(content):
    """The first of the last word, which leaves JSON well formed. In gzip, any byte."""
    place = len(content) // 2 if content.startswith(b"\x1f\x8b") else content.rindex(b"word") + 4
    return content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]


HARMS = {
    "missing": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1])),
    "one bit changed": lambda path: path.write_bytes(change_a_digit(path.read_bytes())),
}


@pytest.fixture(params=HARMS)
def harm(request):
    return lambda name: HARMS[request.param](Path(default_storage.path(name)))


@pytest.fixture
def job(monkeypatch):
    """Four entries, whose results are files in two parts."""
    monkeypatch.setattr(preflight, "choose_parts", lambda *_: 2)
    return make_job(WORD_COUNT, make_dataset("\n".join(WORDS), chunk_size=30_000))


def map_all():
    while compute_next():
        pass


def accepted(job):
    return list(accepted_attempts(job))


def check_fails(job, *words):
    assert finish(job).state == "failed"
    assert all(word in job.error for word in words), job.error
    with pytest.raises(Refusal):
        open_answer(job)


def check_retry_succeeds(job):
    retry_job(job)
    assert answer_of(finish(job)) == ANSWER


@pytest.mark.parametrize("sampled", [True, False], ids=["in the preflight", "in mapping"])
def test_a_damaged_chunk_fails_the_job_until_it_is_restored(job, harm, sampled):
    name = job.dataset.chunks.get(number=0).stored_name
    path = Path(default_storage.path(name))
    backup = path.read_bytes()
    harm(name)
    if sampled:
        job = make_job(WORD_COUNT, job.dataset)
    check_fails(job, "data.txt", "dataset again")
    path.write_bytes(backup)
    check_retry_succeeds(job)


def test_a_damaged_side_file_fails_the_job(job, harm):
    job = make_job(WORD_COUNT, job.dataset, {"words.txt": "\n".join(WORDS).encode()})
    harm(job.side_files.get().stored_name)
    check_fails(job, "words.txt", "missing or corrupt")


@pytest.mark.parametrize("harm", ["missing", "cut short", "one bit changed"], indirect=True)
def test_the_records_of_a_damaged_chunk_are_refused_with_the_cause(job, harm):
    chunk = job.dataset.chunks.get(number=0)
    harm(chunk.stored_name)
    with pytest.raises(Refusal, match="Chunk 0 of dataset"):
        list(records_of(chunk))


def test_one_retry_computes_all_damaged_results_again_and_no_others(job, harm):
    map_all()
    before = accepted(job)
    harm(before[0].output_name)
    harm(before[2].output_name)
    check_fails(job, "intermediate result", "Retry")
    check_retry_succeeds(job)
    assert [old == new for old, new in zip(before, accepted(job), strict=True)] == [False, True, False, True]


def test_a_damaged_reduced_part_is_not_merged_and_a_retry_maps_nothing_again(job, harm):
    map_all()
    before = accepted(job)
    reduce_next(now=timezone.now())
    harm(job.reduce_parts.get(number=0).stored_name)
    check_fails(job, "intermediate result", "Retry")
    check_retry_succeeds(job)
    assert accepted(job) == before


@pytest.mark.parametrize("harm", ["missing", "emptied", "cut short"], indirect=True)
def test_an_answer_that_is_no_longer_whole_is_not_served(job, harm):
    harm(finish(job).answer_name)
    with pytest.raises(Refusal, match="missing from storage, or is not whole"):
        open_answer(job)


@pytest.mark.parametrize("work", [preflight.prepare_next, reduce_next], ids=["preflight", "reduce"])
def test_a_file_that_can_never_be_read_fails_the_job_rather_than_hold_it_for_ever(job, work):
    map_all()
    if work is preflight.prepare_next:
        job = clone_job(job, job.owner)
    with patch.object(DiskStorage, "open", side_effect=OSError(errno.EIO, "Input/output error")):
        for minutes in range(MOST_LAPSES):
            with pytest.raises(OSError, match="Input/output"):
                work(now=timezone.now() + timedelta(minutes=minutes))
        work(now=timezone.now() + timedelta(hours=1))
    check_fails(job, "broke off 10 times")
    check_retry_succeeds(job)
