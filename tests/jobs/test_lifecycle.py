from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.datasets.models import Dataset
from apps.hybrid.computing import compute_next
from apps.hybrid.sweep import sweep
from apps.jobs import lifecycle
from apps.jobs.models import Attempt, Job, ScheduleEntry
from barnraise import limits
from barnraise.errors import Refusal
from barnraise.storage import list_folder
from tests.factories import WORD_COUNT, answer_of, finish, make_dataset, make_job, make_user
from tests.words import counted, word_count

pytestmark = pytest.mark.django_db

LOOK_UP = 'function map(n, emit, context) { emit(context.text("names")[n], context.params.mark); }'


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"audience": "public"}, "wider than its dataset"),
        ({"audience": "server", "server": "checks-only"}, "nobody would compute"),
        ({"params": {"n": 1}}, "text values"),
        ({"params": {"n": "\0"}}, "NUL"),
        ({"params": {"n": "x" * limits.PARAMS_BYTES}}, "64 KiB"),
        ({"skip_bad": limits.SKIPPED_RECORDS + 1}, "can be skipped"),
        ({"side_files": {"big": bytes(limits.SIDE_FILES_BYTES + 1)}}, "64 MiB"),
        (
            {"start_at": timezone.now(), "finish_by": timezone.now() - timedelta(hours=1)},
            "after the time to start",
        ),
    ],
)
def test_a_job_that_cannot_be_is_refused_with_the_cause(fields, cause):
    with pytest.raises(Refusal, match=cause):
        make_job(WORD_COUNT, make_dataset("a", audience="trusted"), **fields)
    assert not Job.objects.exists()


def test_code_past_the_limit_and_another_owners_dataset_are_refused():
    dataset = make_dataset("a")
    with pytest.raises(Refusal, match="256 KiB"):
        make_job(WORD_COUNT + " " * limits.CODE_BYTES, dataset)
    with pytest.raises(Refusal, match="neither yours"):
        make_job(WORD_COUNT, dataset, owner=make_user("another"))


def test_the_audience_is_the_server_unless_one_is_named():
    assert make_job(WORD_COUNT, make_dataset("a"), audience="").audience == "server"


def test_a_job_waits_for_its_start_time():
    start = timezone.now() + timedelta(hours=1)
    job = word_count(2, start_at=start)
    sweep(now=start - timedelta(seconds=1))
    assert finish(job).state == "scheduled"
    sweep(now=start)
    assert answer_of(finish(job)) == counted(2)


def test_only_what_cannot_change_the_answer_can_be_amended():
    job = word_count(2, start_at=timezone.now() + timedelta(hours=1))
    with pytest.raises(Refusal, match="code cannot change"):
        lifecycle.amend_job(job, code="")
    lifecycle.amend_job(job, start_at=None, priority=3)
    assert (job.state, job.priority) == ("running", 3)


def test_a_job_paused_before_its_preflight_has_it_after_resuming():
    job = lifecycle.submit_job(Job(owner=make_user(), dataset=make_dataset("a a"), code=WORD_COUNT))
    lifecycle.pause_job(job)
    assert finish(job).state == "paused"
    lifecycle.resume_job(job)
    assert answer_of(finish(job)) == [("a", 2)]


@pytest.mark.parametrize("action", ["pause_job", "resume_job", "cancel_job", "retry_job"])
def test_done_is_final(action):
    job = finish(word_count(1))
    with pytest.raises(Refusal, match="state done"):
        getattr(lifecycle, action)(job)


def test_a_retry_keeps_the_results_that_were_accepted():
    job = word_count(20)
    compute_next()
    lifecycle.cancel_job(job)
    assert 0 < finish(job).entries_done < 20
    lifecycle.retry_job(job)
    assert answer_of(finish(job)) == counted(20)
    assert job.attempts.count() == 20


def test_a_clone_has_the_side_files_and_the_ranges_of_its_original():
    job = make_job(LOOK_UP, make_dataset(3), {"names": b"xyz"}, params={"mark": "!"}, entry_records=2)
    clone = lifecycle.clone_job(job, job.owner)
    lifecycle.delete_job(job)
    assert answer_of(finish(clone)) == [("x", "!"), ("y", "!"), ("z", "!")]
    assert list(clone.entries.order_by("number").values_list("start", "stop")) == [(0, 1), (1, 3)]


def test_deleting_a_job_frees_its_rows_and_its_storage(django_capture_on_commit_callbacks):
    job = finish(make_job(LOOK_UP, make_dataset(3), {"names": b"xyz"}, params={"mark": ""}))
    assert default_storage.exists(job.answer_name)
    with django_capture_on_commit_callbacks(execute=True):
        lifecycle.delete_job(job)
    assert list_folder("jobs") == ([], [])
    assert not any(model.objects.exists() for model in (Job, ScheduleEntry, Attempt))


def test_a_job_cannot_be_retried_on_a_dataset_that_is_no_longer_shared():
    other = make_user("another")
    job = make_job(WORD_COUNT, make_dataset("a", shared_with=other.groups.get()), owner=other)
    lifecycle.cancel_job(job)
    Dataset.objects.update(shared_with=None)
    with pytest.raises(Refusal, match="nor shared"):
        lifecycle.retry_job(job)
