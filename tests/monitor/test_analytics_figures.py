"""Every expected value here is worked out on paper, or by a plainer method than the product's."""

import math

from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx

from apps.jobs.calibration import fit
from apps.jobs.cost_model import Installation, Work, with_volunteers
from apps.monitor.analytics.figures import Tally, cohorts, distribution, kinds_of, tally, workers_of
from tests.history import run


def test_the_overview_sorts_every_outcome():
    outcomes = "accepted accepted confirmed returned erred expired rejected abandoned unneeded unneeded open"
    runs = [
        run(outcome=outcome, served=10, volunteer=n % 3 or None) for n, outcome in enumerate(outcomes.split())
    ]
    assert tally(runs) == Tally(
        assigned=11, completed=4, failed=3, given_back=1, failure_percent=30, served=110, volunteers=2
    )


def test_with_nothing_ended_there_is_no_failure_rate():
    assert tally([run(outcome="open")]).failure_percent is None
    assert distribution([]) is None


def test_a_phase_has_its_mean_median_and_histogram():
    spread = distribution([3, 4, 5, 9, 19, 60])
    assert (spread.count, spread.mean, spread.median, spread.worst_twentieth) == (6, approx(100 / 6), 7, 60)
    empty = {str(start): 0 for start in range(0, 65, 5)}
    assert spread.histogram == empty | {"0": 2, "5": 2, "15": 1, "60": 1}


def test_an_outlier_goes_to_the_last_bin():
    spread = distribution([*range(1, 200), 1e9])
    assert (spread.worst_twentieth, spread.median) == (190, 100.5)
    assert spread.histogram == {"0": 19, **{str(start): 20 for start in range(20, 200, 20)}, "≥200": 1}


@given(st.lists(st.floats(0, 1e12), min_size=1))
def test_a_histogram_holds_every_value_in_a_few_bins(values):
    histogram = distribution(values).histogram
    assert sum(histogram.values()) == len(values)
    assert len(histogram) <= 17


timings = st.none() | st.floats(0, 1e7)


@example([(1, 5.0, 5e-324, 5e-324)] * 5)
@given(st.lists(st.tuples(st.integers(0, 3), st.floats(0, 60), timings, timings), max_size=30))
def test_no_timing_that_a_stranger_can_send_breaks_a_figure_or_the_forecast(reports):
    runs = [
        run(volunteer=who or None, finished=seconds, request=request, map=ms, records=10**6, served=10**6)
        for who, seconds, request, ms in reports
    ]
    assert all(math.isfinite(worker.relative_time) for worker in workers_of(runs))
    fitted = fit(Installation(cores=2, uplink=1e6), runs, [], {1: 0.001})
    assert math.isfinite(with_volunteers(Work(100, 100, 100, 1e6, 1e3), fitted, 10).seconds)


def test_a_workers_phases_and_variation():
    uneven = [run(map=ms, request=ms / 10) for ms in (80, 90, 100, 130, 900)]
    [worker] = workers_of(uneven)
    assert worker.phases == {"request": 10, "init": 0, "map": 100, "group": 0, "combine": 0, "upload": 0}
    assert (worker.spread_percent, worker.slow_percent) == (approx(130 - 90), 20)


def test_speed_is_compared_within_a_job_and_for_each_record():
    light = [run(volunteer=1, map=10), run(volunteer=2, map=20), run(volunteer=3, map=600, records=1000)]
    heavy = [run(job=2, volunteer=None, host="barn", map=5000)]
    workers = workers_of([*light, *heavy, run(volunteer=4, outcome="rejected", map=1)])
    assert {w.name: w.relative_time for w in workers} == approx({"#1": 0.5, "#2": 1, "#3": 3, "barn": 1})
    assert {w.spread_percent for w in workers} == {None}
    assert cohorts(workers) == {
        "under 0.5": 0,
        "0.5–0.8": 1,
        "0.8–1.25": 2,
        "1.25–2": 0,
        "2–4": 1,
        "over 4": 0,
    }


def test_failures_and_speed_by_browser():
    old = [run(volunteer=1, map=400), *[run(volunteer=1, outcome="erred", map=None)] * 3]
    new = [run(volunteer=2), run(volunteer=3)]
    forgotten = [run(volunteer=9)]
    visits = {1: ("Firefox", 115), 2: ("Chrome", 140), 3: ("Chrome", 140)}
    kinds = kinds_of(new + old + forgotten, visits)
    assert [(k.family, k.tally.assigned, k.tally.failure_percent, k.relative_time) for k in kinds] == [
        ("Firefox", 4, 75, 4),
        ("Chrome", 2, 0, 1),
    ]
