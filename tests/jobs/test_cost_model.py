from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from apps.jobs.calibration import Load, fit, fit_damping, loads_of
from apps.jobs.cost_model import Installation, Work, in_words, on_server, verification_cost, with_volunteers
from tests.history import run

HERE = Installation(
    cores=4, uplink=10e6, finish_seconds=3, reduce_rate=1e6, entry_seconds=0.1, slowdown=2, downlink=1e6
)
WORK = Work(entries=1000, chunks=1000, core_seconds=3900, stored_bytes=198e6, output_bytes=2e6)
OVERHEAD = 3 + 2


def test_the_server_divides_the_work_between_its_cores():
    assert on_server(WORK, HERE).seconds == approx(OVERHEAD + (3900 + 100) / 4)


def test_one_entry_uses_one_core():
    assert on_server(replace(WORK, entries=1), HERE).seconds == approx(OVERHEAD + 3900.1)


def test_trusted_volunteers_follow_the_thesis_formula():
    # tw = 7,800 s, tr = 200 s, and D(11) = 1 / (1 + 0.1 * 10).
    forecast = with_volunteers(WORK, replace(HERE, contention=0.1), 11)
    assert (forecast.seconds, forecast.limit) == (approx(OVERHEAD + 8000 / 5.5), "the volunteers' speed")


def test_confirming_doubles_the_volunteers_work():
    assert with_volunteers(replace(WORK, verify="confirm"), HERE, 10).seconds == approx(OVERHEAD + 1600)


def test_a_great_crowd_waits_for_the_uplink_or_the_audits():
    trusted = with_volunteers(WORK, HERE, 1000)
    assert (trusted.seconds, trusted.limit) == (approx(OVERHEAD + 19.8), "the server's uplink")
    confirmed = with_volunteers(replace(WORK, verify="confirm"), HERE, 1000)
    assert (confirmed.seconds, confirmed.limit) == (approx(OVERHEAD + 50), "the server's checks")


def test_too_few_strangers_to_confirm_each_other_save_the_server_nothing():
    work = replace(WORK, verify="confirm", server_helps=True)
    assert with_volunteers(work, HERE, 5).seconds == approx(on_server(work, HERE).seconds)


def test_a_server_that_helps_adds_its_rate_to_the_volunteers():
    helped = with_volunteers(replace(WORK, server_helps=True), HERE, 10)
    assert helped.seconds == approx(OVERHEAD + 1 / (1 / 800 + 1 / 1000))


def test_a_chunk_cut_into_entries_is_downloaded_by_each_volunteer():
    work = replace(WORK, chunks=10, core_seconds=0, output_bytes=0)
    assert with_volunteers(work, HERE, 50).seconds == approx(3 + 50 * 19.8)


def test_spot_checks_cost_what_the_rule_adds_up_to():
    streak = 10
    for _ in range(990):
        streak += 1 / streak
    share = approx(streak / 1000, rel=0.01)
    assert verification_cost(replace(WORK, verify="spot-check"), 1) == (1, share)
    copies, audited = verification_cost(replace(WORK, verify="spot-check", entries=6000), 6)
    assert (copies - 1, audited * 20) == (share, share)


def test_a_crowd_larger_than_any_seen_is_marked():
    seen = replace(HERE, largest_crowd=10)
    assert [with_volunteers(WORK, seen, size).extrapolated for size in (10, 11)] == [False, True]


@given(
    st.integers(0, 10**6),
    st.floats(0, 1e9),
    st.integers(1, 5000),
    st.sampled_from([None, "confirm", "spot-check"]),
)
def test_the_server_joining_in_never_makes_a_job_slower(entries, seconds, crowd, verify):
    work = Work(entries, entries, seconds, 1e6, 0, verify)
    helped = with_volunteers(replace(work, server_helps=True), HERE, crowd).seconds
    assert 3 <= helped <= with_volunteers(work, HERE, crowd).seconds * (1 + 1e-9)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(0.2, "under 1 s"), (119, "119 s"), (200, "3 min"), (9800, "3 h"), (1e6, "12 days")],
)
def test_durations_are_rounded_to_one_unit(seconds, words):
    assert in_words(seconds) == words


def crowd_of(size, *, start, each):
    """Volunteers who do ten entries of one second's work back to back, taking `each` seconds for one."""
    return [
        run(
            volunteer=number + 1,
            leased=start + turn * each,
            finished=start + (turn + 1) * each,
            map=1000,
            served=50,
        )
        for number in range(size)
        for turn in range(10)
    ]


def test_throughput_is_measured_for_each_size_of_crowd():
    loads = loads_of(crowd_of(1, start=0, each=1) + crowd_of(4, start=100, each=2))
    assert loads == [Load(1, 10, 1, 1, 50), Load(4, 20, 2, 2, 100)]


def test_a_volunteer_waiting_between_leases_still_counts():
    assert loads_of([run(map=1000), run(leased=3, finished=4, map=1000)]) == [Load(1, 4, 0.5, 0.5, 0)]


def test_the_fit_recovers_the_contention_that_made_the_runs():
    runs = [
        r
        for size in (1, 2, 4, 8)
        for r in crowd_of(size, start=1000 * size, each=2 * (1 + 0.25 * (size - 1)))
    ]
    fitted = fit(HERE, runs, [], {})
    assert (fitted.pace, fitted.contention, fitted.largest_crowd) == (approx(0.5), approx(0.25), 8)


def test_one_wild_band_does_not_move_the_fit():
    loads = [Load(size, 10, 0, size / (1 + 0.1 * (size - 1)), 0) for size in (1, 2, 4, 8, 16)]
    assert fit_damping([*loads, Load(32, 10, 0, 0.01, 0)]) == approx({"pace": 1, "contention": 0.1})


def test_constants_are_medians_so_a_liar_cannot_set_them():
    server = [run(volunteer=None, host="a", leased=n, finished=n + 0.15) for n in range(5)]
    honest = [run(volunteer=n, map=300, request=500, served=10**6) for n in (2, 3)]
    liar = run(map=1e9, request=0.001, served=10**6)
    fitted = fit(
        HERE, [*server, *honest, *[liar] * 50], [(10, 0.5), (10, 0.7), (10, 9), (40_000_000, 4)], {1: 1.0}
    )
    assert (fitted.slowdown, fitted.downlink, fitted.entry_seconds) == approx((3, 2e6, 0.05))
    assert (fitted.finish_seconds, fitted.reduce_rate) == (0.7, 10e6)


def test_small_downloads_say_nothing_about_a_link():
    assert "downlink" not in fit(HERE, [run(request=200, served=5000)] * 9, [], {}).measured


def test_with_no_history_nothing_is_called_measured():
    assert fit(HERE, [], [], {}) == HERE
    assert HERE.measured == frozenset()
