"""Jobs on one dataset share its chunks, and are served in a fair order."""

import pytest
from django.db.models import Sum

from apps.jobs.models import Job
from apps.jobs.schedule import next_entry, riders_of
from tests.factories import WORD_COUNT, answer_of, make_job, make_user
from tests.words import counted, words, words_dataset

IN_ORDER = 'function map(line, emit) { emit("all", line); } function combine(a, b) { return a + "\\n" + b; }'


@pytest.fixture
def dataset(db):
    return words_dataset(40)


def start(dataset, code=WORD_COUNT, ms=None, **fields):
    """The cost of a record is set, because a sample of one line measures little but noise."""
    job = make_job(code, dataset, server="checks-only", **fields)
    Job.objects.filter(pk=job.pk).update(record_ms=ms or 1, observed_ms=ms or 1)
    return job


def jobs_in(lease):
    return {task["job"] for task in lease["tasks"]}


def test_jobs_on_one_dataset_share_each_download(crowd, dataset):
    jobs = [start(dataset) for _ in range(3)]
    [member] = crowd.add(trusted=True)
    crowd.finish(*jobs)
    assert [answer_of(job) for job in jobs] == [counted(40)] * 3
    assert len(member.heard_of("lease")) == 40
    totals = Job.objects.aggregate(served=Sum("bytes_served"), saved=Sum("bytes_saved"))
    assert totals == {"served": dataset.stored_size, "saved": 2 * dataset.stored_size}


def test_with_sharing_off_each_job_has_its_own_scan(crowd, dataset, settings):
    settings.SHARE_SCANS = False
    jobs = [start(dataset) for _ in range(2)]
    [member] = crowd.add(trusted=True)
    crowd.finish(*jobs)
    assert len(member.heard_of("lease")) == 80


def test_a_late_job_joins_at_the_cursor_wraps_round_and_keeps_input_order(crowd, dataset):
    first = start(dataset)
    [member] = crowd.add(trusted=True)
    while len(member.heard_of("lease")) < 10:
        crowd.step()
    cursor = len(member.heard_of("lease"))
    late = start(dataset, IN_ORDER)
    assert (next_entry(late).chunk_number, riders_of(late)) == (cursor, [first])
    crowd.finish(first, late)
    its = [lease["piece"]["firstRecord"] for lease in member.heard_of("lease") if late.pk in jobs_in(lease)]
    assert its == [*range(cursor, 40), *range(cursor)]
    assert len(member.heard_of("lease")) == 40 + cursor
    assert answer_of(late) == [("all", words(40).rstrip("\n"))]


def test_a_slow_job_holds_nobody_back_even_if_it_came_first(crowd, dataset):
    slow, *fast = start(dataset, ms=5000), start(dataset), start(dataset)
    [member] = crowd.add(trusted=True)
    crowd.finish(*fast)
    assert [jobs_in(lease) for lease in member.heard_of("lease")[:40]] == [{job.pk for job in fast}] * 40
    crowd.finish(slow)
    assert answer_of(slow) == counted(40)


def test_a_failing_job_does_not_take_its_riders_with_it(crowd, dataset):
    good = start(dataset)
    bad = start(dataset, 'function map(line) { if (line.endsWith("37")) throw new Error("no"); }')
    crowd.add(3, trusted=True)
    crowd.finish(good, bad)
    assert answer_of(good) == counted(40)
    assert bad.state == "failed" and "38" in bad.error


def test_a_lease_carries_only_the_jobs_that_its_volunteer_may_run(crowd, dataset):
    public, _ = start(dataset), start(dataset, audience="trusted")
    [stranger] = crowd.add()
    crowd.exchange()
    assert jobs_in(stranger.leases[0]) == {public.pk}


def test_anonymous_results_of_one_lease_share_a_partner(crowd):
    dataset = words_dataset(1)
    jobs = [start(dataset) for _ in range(4)]
    members = crowd.add(8)
    crowd.step(server=False)
    assert [jobs_in(lease) for member in members for lease in member.leases] == [{job.pk for job in jobs}]


def test_a_higher_priority_goes_first_and_equals_in_order_of_arrival(crowd):
    jobs = [start(words_dataset(3), priority=priority) for priority in (0, 0, 5)]
    [member] = crowd.add(trusted=True)
    crowd.finish(*jobs)
    order = [lease["tasks"][0]["job"] for lease in member.heard_of("lease")]
    assert order == [job.pk for job in (jobs[2], jobs[0], jobs[1]) for _ in range(3)]


def test_an_owner_with_many_jobs_gets_no_more_than_one_with_a_single_job(crowd):
    for _ in range(3):
        start(words_dataset(30))
    single = start(words_dataset(30, owner=make_user("another")))
    [member] = crowd.add(trusted=True)
    while len(member.heard_of("lease")) < 40:
        crowd.step()
    assert 16 <= sum(single.pk in jobs_in(lease) for lease in member.heard_of("lease")[:40]) <= 24
