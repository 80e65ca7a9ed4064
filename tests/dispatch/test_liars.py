"""Seeded crowds attack the answer."""

import pytest

from apps.jobs.models import Attempt
from tests.dispatch.crowd import (
    Alarmist,
    Babbler,
    Crowd,
    Forger,
    Hoarder,
    Repeater,
    Turncoat,
    Vanisher,
    broken_invariants,
)
from tests.factories import WORD_COUNT, answer_of, make_job
from tests.words import counted, word_count, words_dataset

pytestmark = pytest.mark.django_db


def server_share(job):
    return job.attempts.filter(by="server", outcome__in=Attempt.STANDING).count() / job.entries_total


@pytest.mark.parametrize("seed", range(8))
def test_six_bad_volunteers_in_twenty_do_not_change_the_answer(seed):
    job, crowd = word_count(120, server=("checks-only", "fallback")[seed % 2]), Crowd(seed)
    crowd.add(14)
    for kind in (Forger, Vanisher, Repeater, Babbler, Alarmist, Hoarder):
        crowd.add(kind=kind)
    for _ in crowd.work_on(job):
        assert broken_invariants(job) == []
    assert answer_of(job) == counted(120)
    assert job.attempts.filter(outcome="rejected").exists()


@pytest.mark.parametrize("seed", range(3))
def test_a_liar_who_is_honest_at_first_does_not_change_the_answer(seed):
    job, crowd = word_count(150, server="checks-only"), Crowd(seed)
    crowd.add(7)
    [liar] = crowd.add(kind=Turncoat)
    crowd.finish(job)
    assert answer_of(job) == counted(150)
    its = job.attempts.filter(volunteer=liar.visit.volunteer)
    assert its.filter(outcome="rejected").exists()
    rests_on_it = job.entries.filter(attempts__in=its.filter(outcome__in=Attempt.STANDING))
    assert rests_on_it.exists()
    assert not rests_on_it.exclude(attempts__by="server").exists()


@pytest.mark.parametrize("honest", [0, 2, 6])
def test_one_liar_in_many_tabs_cannot_confirm_itself(honest):
    job, crowd = word_count(60, server="checks-only" if honest else "fallback"), Crowd(honest)
    crowd.add(honest)
    crowd.add(20, kind=Forger, network=7)
    crowd.finish(job)
    assert answer_of(job) == counted(60)
    assert job.attempts.filter(outcome="rejected").count() >= 20


def test_a_liar_cannot_confirm_itself_from_the_other_address_family(crowd):
    job = word_count(10, server="checks-only")
    crowd.add(kind=Forger)
    for network in range(6):
        Forger(crowd, f"2001:db8:{network}::1")
    crowd.step(server=False)
    [first] = job.attempts.filter(network__startswith="4:", outcome="returned")
    assert first.entry.needs == "trusted"


@pytest.mark.parametrize("seed", range(2))
def test_with_honest_volunteers_on_ten_networks_the_server_computes_at_most_a_tenth(seed):
    job, crowd = word_count(400), Crowd(seed)
    crowd.add(10, slots=2)
    crowd.finish(job)
    assert answer_of(job) == counted(400)
    assert 0 < server_share(job) <= 0.1
    for entry in job.entries.exclude(attempts__by="server").prefetch_related("attempts"):
        assert len({a.network for a in entry.attempts.all() if a.outcome in Attempt.STANDING}) == 2


def test_with_five_networks_the_server_confirms_every_result(crowd):
    job = word_count(30, server="checks-only")
    crowd.add(5)
    crowd.finish(job)
    assert (server_share(job), job.done_by_volunteers) == (1, 30)


def test_a_trusted_volunteer_needs_no_check_and_can_confirm_a_stranger(crowd):
    job = word_count(30, server="checks-only")
    crowd.add(trusted=True)
    crowd.add()
    crowd.step(server=False)
    for _ in range(30):
        crowd.step(server=False)
    job.refresh_from_db()
    assert (job.entries_done, server_share(job)) == (30, 0)
    assert job.attempts.filter(by="anonymous", outcome="accepted").exists()


def test_spot_check_checks_ten_in_a_row_and_then_few(crowd):
    job = word_count(120, server="checks-only", verify="spot-check")
    crowd.add()
    crowd.finish(job)
    checked = set(job.entries.filter(attempts__by="server").values_list("number", flat=True))
    assert checked >= set(range(10))
    assert 10 < len(checked) < 40


def test_a_liar_caught_by_a_spot_check_has_all_its_unchecked_work_redone(crowd):
    job = word_count(150, server="checks-only", verify="spot-check")
    [liar] = crowd.add(kind=Turncoat)
    liar.honest_for = 1000
    while liar.answered < 30:
        crowd.step()
    unchecked = job.entries.filter(state="done").exclude(attempts__by="server")
    assert unchecked.exists()
    liar.honest_for = 0
    while not job.exclusions.exists():
        crowd.step()
    assert not unchecked.exists()
    crowd.add(trusted=True)
    crowd.finish(job)
    assert answer_of(job) == counted(150)
    liar.visit.volunteer.refresh_from_db()
    assert liar.visit.volunteer.streak < 10


def test_redoing_a_liars_work_does_not_give_it_its_record_back(crowd):
    job = word_count(150, server="checks-only", verify="spot-check")
    [liar] = crowd.add(kind=Turncoat)
    liar.honest_for = 1000
    while liar.answered < 30:
        crowd.step()
    # On probation, so that its one lie is sure to be checked.
    liar.visit.volunteer.save(update_fields=["streak"])
    lease = liar.leases.pop()
    liar.send(lease["tasks"][0], crowd.output_of(lease, lease["tasks"][0], liar.code))
    crowd.members.clear()
    crowd.step()
    assert job.exclusions.exists()
    liar.visit.volunteer.refresh_from_db()
    assert liar.visit.volunteer.streak == 0


def test_volunteers_who_claim_skipped_records_cannot_fail_a_job(crowd):
    job = make_job(WORD_COUNT, words_dataset(20), server="checks-only", skip_bad=1)
    [liar] = crowd.add(kind=Forger, trusted=True)
    liar.code = "function map() { throw new Error('no'); }"
    while job.attempts.filter(skipped_count=1).count() < 4:
        crowd.step(server=False)
    crowd.add(trusted=True)
    crowd.finish(job)
    assert answer_of(job) == counted(20)


def test_a_partner_who_refuses_is_not_drawn_again(crowd):
    job = word_count(1, server="checks-only")
    crowd.add(1)
    crowd.exchange()
    crowd.add(6, kind=Vanisher)
    for _ in range(4):
        crowd.step(server=False)
    assert job.attempts.filter(as_partner=True).count() == 1
    assert job.entries.get().needs == "server"
