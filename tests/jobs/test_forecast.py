import pytest
from pytest import approx

from apps.jobs import forecast
from apps.jobs.calibration import _fitted_in, reduce_times
from apps.jobs.cost_model import Installation
from apps.jobs.forecast import estimate_job, estimate_trial, seconds_left, would_miss
from apps.jobs.models import Attempt, Job
from apps.jobs.preflight import try_job
from apps.jobs.pruning import prune_attempts
from apps.jobs.totals import Totals, public_totals
from tests.factories import answer_of, finish
from tests.history import NOON, at, past_attempt, past_job
from tests.visitors import make_visit

DAY = 86_400


@pytest.fixture(autouse=True)
def _known_installation(db, monkeypatch):
    known = Installation(cores=2, uplink=1e9, finish_seconds=1, entry_seconds=0, slowdown=3)
    monkeypatch.setattr(forecast, "this_installation", lambda: known)


def near(seconds):
    return approx(seconds, abs=0.01)


def test_before_any_result_time_left_is_the_servers_time():
    assert seconds_left(past_job(record_ms=4000), now=NOON) == near(1 + 20 * 4 / 2)


def test_a_scheduled_job_counts_its_wait():
    job = past_job(record_ms=4000, state="scheduled", start_at=at(600))
    assert seconds_left(job, now=NOON) == near(641)


def test_volunteers_who_hold_leases_enter_the_forecast():
    job = past_job(record_ms=4000, audience="trusted", server="checks-only")
    assert seconds_left(job, now=NOON) is None
    for number in range(4):
        past_attempt(job, number, outcome="open", visit=make_visit())
    assert seconds_left(job, now=NOON) == near(1 + 20 * 4 * 3 / 4)


def test_once_results_come_their_rate_decides():
    job = past_job(record_ms=1, entries_done=8)
    past_attempt(job, 0, leased=-101, finished=-100)
    for number in range(1, 8):
        past_attempt(job, number, finished=2 * number)
    assert seconds_left(job, now=at(14)) == near(1 + 12 * 2)


@pytest.mark.parametrize("state", ["preparing", "paused", "done", "failed", "cancelled"])
def test_a_job_that_is_not_under_way_has_no_time_left(state):
    assert seconds_left(past_job(entries=1, state=state), now=NOON) is None


def test_a_deadline_is_at_risk_within_a_fifth_of_the_forecast():
    job = past_job(record_ms=4000)
    assert not would_miss(job, now=NOON)
    job.finish_by = at(50)
    assert [would_miss(job, now=at(second)) for second in (0, 1)] == [False, True]


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"record_ms": 1}, "will not pay off: the job is too short"),
        (
            {"record_ms": 1e5, "audience": "trusted"},
            "17 min. Volunteers will pay off: with 10 of them, 10 min",
        ),
        (
            {"record_ms": 1e5, "audience": "server"},
            "(with 100 of them, 10 min), but the audience keeps them out",
        ),
    ],
)
def test_the_advice_says_whether_volunteers_pay_off(fields, advice):
    assert advice in estimate_job(past_job(**fields)).advice


def test_try_and_the_prepared_job_get_the_same_estimate():
    job = past_job()
    trial = try_job(job, {})
    job.record_ms = trial.record_ms
    assert estimate_trial(job, trial).server.seconds == approx(estimate_job(job).server.seconds)


def test_volunteers_are_measured_against_the_preflight_when_the_server_computes_nothing():
    job, visit = past_job(record_ms=1000, done_by_volunteers=5), make_visit()
    for number in range(5):
        past_attempt(job, number, leased=3 * number, finished=3 * number + 3, visit=visit, map_ms=1500)
    fitted = _fitted_in(-1)
    assert (fitted.slowdown, fitted.pace, fitted.largest_crowd) == (near(1.5), near(0.5), 1)


def test_reduce_time_runs_from_the_last_result_to_the_answer():
    job = past_job(entries=2, state="done", finished_at=at(12), output_bytes=7)
    past_attempt(job, 0, finished=9)
    past_attempt(job, 1, finished=4)
    assert reduce_times(Job.objects.all()) == [(7, 3)]


def test_pruning_takes_only_old_attempts_of_jobs_that_are_done():
    jobs = {state: past_job(entries=1, finished_at=NOON, tidied=True) for state in Job.State.values}
    for state, job in jobs.items():
        past_attempt(job)
        Job.objects.filter(pk=job.pk).update(state=state)
    assert prune_attempts(now=at(29 * DAY)) == 0
    assert prune_attempts(now=at(31 * DAY)) == 1
    assert set(Attempt.objects.values_list("job__state", flat=True)) == set(jobs) - {"done"}


def test_pruning_works_in_batches_and_leaves_the_answer_and_the_public_totals():
    job = past_job(entries=5)
    finish(job)
    Job.objects.update(finished_at=NOON, tidied=True, done_by_volunteers=3, bytes_served=70)
    past_job(entries=1, audience="trusted", done_by_volunteers=1, bytes_served=9)
    assert [prune_attempts(now=at(31 * DAY), limit=3) for _ in range(3)] == [3, 2, 0]
    assert public_totals() == Totals(jobs=1, entries=3, bytes_served=70)
    assert len(answer_of(job)) == 5
