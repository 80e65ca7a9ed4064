"""What the server computes, when, and what it makes of it."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.dispatch.reasons import why_waiting
from apps.hybrid.computing import compute_next
from apps.hybrid.tidying import tidy_jobs
from apps.jobs.lifecycle import cancel_job, retry_job
from apps.jobs.models import ServerWorker
from barnraise.errors import Refusal
from barnraise.storage import list_folder
from tests.dispatch.crowd import Crowd, Hoarder
from tests.factories import WORD_COUNT, answer_of, finish, make_dataset, make_job
from tests.words import counted, word_count, words_dataset

pytestmark = pytest.mark.django_db

MANY_WORDS = "".join(f"word{n % 7000:05}\n" for n in range(14_000))
ODD_IS_BAD = """
function map(n, emit, context) { if (n > 9000 && n % 200 == 1) throw new Error("odd");
  context.count("seen"); }
"""


def reason(job, crowd):
    ServerWorker.objects.update_or_create(name="here", defaults={"cores": 1, "seen_at": crowd.now})
    job.refresh_from_db()
    return why_waiting(job, now=crowd.now)


def test_the_server_yields_to_a_volunteer_who_helps_and_takes_over_when_it_stops():
    job, crowd = word_count(100), Crowd()
    [member] = crowd.add(trusted=True)
    for _ in range(5):
        crowd.step()
    assert not job.attempts.filter(by="server").exists()
    member.seat.leave(now=crowd.now)
    crowd.members.clear()
    assert crowd.finish(job) <= 4
    assert answer_of(job) == counted(100)
    assert 0 < job.done_by_volunteers < 100


def test_the_server_does_not_yield_to_a_lone_stranger_and_says_so():
    job, crowd = word_count(100), Crowd()
    crowd.add()
    crowd.step(server=False)
    compute_next(clock=lambda: crowd.now)
    assert "does not yield" in reason(job, crowd)
    assert compute_next(clock=lambda: crowd.now)
    assert job.attempts.filter(by="server", outcome="accepted").exists()


def test_a_backlog_of_checks_does_not_hold_up_a_more_urgent_job():
    huge, crowd = word_count(30), Crowd()
    crowd.add(30, network=7)
    crowd.step(server=False)
    assert huge.entries.filter(needs="trusted").count() == 30
    urgent = word_count(1, audience="server", priority=1)
    compute_next(clock=lambda: crowd.now)
    assert urgent.entries.get().state == "done"


def test_an_urgent_jobs_straggler_does_not_wait_for_another_jobs_scan():
    urgent, crowd = word_count(1, priority=1), Crowd()
    word_count(30, audience="server")
    crowd.add(kind=Hoarder)
    for _ in range(3):
        crowd.step(server=False)
    compute_next(clock=lambda: crowd.now)
    assert urgent.entries.get().state == "done"


def test_with_always_the_server_works_beside_volunteers():
    job, crowd = word_count(100, server="always"), Crowd()
    crowd.add(trusted=True)
    crowd.step()
    job.refresh_from_db()
    assert job.done_by_volunteers and job.done_by_server


def test_with_checks_only_the_job_waits_for_volunteers_and_says_so():
    job, crowd = word_count(3, server="checks-only"), Crowd()
    assert finish(job).entries_done == 0
    assert "No server worker" in why_waiting(job, now=crowd.now)
    assert "No volunteer" in reason(job, crowd)


def test_the_server_joins_in_when_the_job_would_miss_its_time():
    job, crowd = word_count(3, server="checks-only", finish_by=timezone.now() + timedelta(minutes=1)), Crowd()
    crowd.finish(job, seconds=10)
    assert (job.hurried, answer_of(job)) == (True, counted(3))


def test_a_job_that_fails_past_its_sample_names_the_record_and_the_next_job_runs():
    bad = make_job(
        ODD_IS_BAD.replace("n > 9000 && n % 200 == 1", "n * 2 == 18002"),
        make_dataset(20_000),
        entry_records=1000,
    )
    good = word_count(3)
    assert finish(bad).state == "failed"
    assert "line 2" in bad.error and "odd" in bad.error and "9001" in bad.error.replace(",", "")
    assert bad.entries.filter(state="failed").exists()
    assert answer_of(good) == counted(3)


@pytest.mark.parametrize(("allowed", "state"), [(55, "done"), (54, "failed")])
def test_the_allowance_of_bad_records_is_the_whole_jobs(allowed, state):
    job = finish(make_job(ODD_IS_BAD, make_dataset(20_000), entry_records=1000, skip_bad=allowed))
    assert job.state == state
    if state == "done":
        assert (len(job.skipped), job.counters) == (55, {"seen": 19_945})
    else:
        assert "More than 54 records" in job.error


def test_a_retry_does_not_turn_too_many_bad_records_into_an_answer():
    job = finish(make_job(ODD_IS_BAD, make_dataset(20_000), entry_records=1000, skip_bad=54))
    assert (job.state, job.entries_done) == ("failed", job.entries_total)
    with pytest.raises(Refusal, match="More than 54 records"):
        retry_job(job)
    assert finish(job).state == "failed"


def test_counters_named_after_the_data_fail_the_job_at_the_limit():
    code = "function map(n, emit, context) { if (n > 15000) context.count('c' + n); }"
    job = finish(make_job(code, make_dataset(20_000), entry_records=50))
    assert (job.state, "counters" in job.error) == ("failed", True)


def test_an_answer_reduced_in_parts_is_whole_and_sorted(monkeypatch):
    monkeypatch.setattr("apps.jobs.preflight.choose_parts", lambda *_: 4)
    code = (
        WORD_COUNT
        + "function reduce(key, values, context) { context.count('keys'); return values.reduce(combine); }"
    )
    job = finish(make_job(code, make_dataset(MANY_WORDS, chunk_size=40_000)))
    assert answer_of(job) == [(f"word{n:05}", 2) for n in range(7000)]
    assert (job.reduce_parts.count(), job.answer_rows, job.counters) == (5, 7000, {"keys": 7000})


def test_a_reduce_that_throws_fails_the_job_and_names_the_key():
    code = WORD_COUNT + "function reduce(key) { if (key == 'n00000002') throw new Error('no'); }"
    job = finish(make_job(code, words_dataset(3)))
    assert (job.state, "n00000002" in job.error) == ("failed", True)


def test_tidying_keeps_only_the_answer(django_capture_on_commit_callbacks):
    job = finish(make_job(WORD_COUNT, make_dataset(MANY_WORDS)))
    assert list_folder(job.scratch_folder)[1]
    with django_capture_on_commit_callbacks(execute=True):
        tidy_jobs(now=timezone.now())
    assert not default_storage.exists(job.scratch_folder)
    assert len(answer_of(job)) == 7000


def test_a_cancelled_job_keeps_its_results_for_a_week_and_can_be_retried_after_that_too():
    job = make_job(WORD_COUNT, make_dataset(MANY_WORDS, chunk_size=40_000))
    compute_next()
    cancel_job(job)
    tidy_jobs(now=timezone.now() + timedelta(days=6))
    assert list_folder(job.scratch_folder)[1]
    tidy_jobs(now=timezone.now() + timedelta(days=8))
    assert not list_folder(job.scratch_folder)[1]
    retry_job(job)
    assert answer_of(finish(job)) == [(f"word{n:05}", 2) for n in range(7000)]
