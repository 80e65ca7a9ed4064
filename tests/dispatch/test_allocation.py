"""Who gets how much, and what happens to it when they fail."""

from datetime import timedelta

from apps.dispatch.expiry import expire_leases
from apps.jobs.lifecycle import cancel_job, pause_job, resume_job
from apps.jobs.models import Job
from tests.dispatch.crowd import Alarmist, Hoarder, Member
from tests.factories import WORD_COUNT, answer_of, make_dataset, make_job
from tests.words import counted, word_count


def test_a_newcomer_gets_one_chunk_and_then_enough_to_prefetch(crowd):
    word_count(50, server="checks-only")
    [member] = crowd.add(trusted=True, slots=2)
    crowd.exchange()
    assert [message["type"] for message in member.heard] == ["job", "lease"]
    member.work()
    crowd.exchange()
    assert len(member.leases) == 4
    assert len(member.heard_of("job")) == 1


def test_a_quick_worker_gets_wider_leases_and_shorter_deadlines_than_a_slow_one(crowd):
    job = make_job("function map(n, emit) {}", make_dataset(1000), server="checks-only", entry_records=1)
    Job.objects.filter(pk=job.pk).update(record_ms=500)
    quick, slow = crowd.add(2, trusted=True)
    crowd.exchange()
    crowd.now += timedelta(seconds=0.5)
    quick.work()
    crowd.now += timedelta(seconds=4)
    slow.work()
    crowd.exchange()
    assert (len(quick.leases[0]["tasks"]), len(slow.leases[0]["tasks"])) == (8, 1)
    assert quick.leases[0]["seconds"] / 8 < slow.leases[0]["seconds"] / 4


def test_a_closed_tabs_work_goes_to_the_next_volunteer_at_once(crowd):
    job = word_count(1, server="checks-only")
    first, second = crowd.add(2, trusted=True)
    crowd.exchange()
    first.seat.leave(now=crowd.now)
    crowd.exchange()
    assert second.leases[0]["chunk"] == first.leases[0]["chunk"]
    assert [attempt.outcome for attempt in job.attempts.order_by("pk")] == ["abandoned", "open"]


def test_a_frozen_tab_loses_its_lease_and_its_late_result_changes_nothing(crowd):
    job = word_count(1, server="checks-only")
    [frozen] = crowd.add(trusted=True)
    crowd.exchange()
    crowd.wait(7)
    crowd.exchange()
    assert frozen.heard_of("revoke") and len(frozen.leases) == 1
    frozen.work()
    crowd.exchange()
    assert [attempt.outcome for attempt in job.attempts.order_by("pk")] == ["expired", "open"]


def test_a_lease_is_renewed_while_its_holder_beats_but_not_past_its_deadline(crowd):
    job = word_count(1, server="checks-only")
    [hoarder] = crowd.add(kind=Hoarder)
    crowd.exchange()
    first, seconds = job.attempts.get(), hoarder.leases[0]["seconds"]
    assert seconds > 10
    for second in range(1, int(seconds) + 2):
        crowd.step(server=False)
        first.refresh_from_db()
        assert first.outcome == ("open" if second <= seconds else "expired")


def test_the_leases_of_a_dead_web_process_lapse(crowd):
    job = word_count(1, server="checks-only")
    crowd.add()
    crowd.exchange()
    assert expire_leases(now=crowd.now + timedelta(seconds=7)) == 0
    assert expire_leases(now=crowd.now + timedelta(seconds=9)) == 1
    assert job.entries.get().state == "waiting"


def test_a_volunteer_who_errs_leaves_that_job_and_two_errors_send_the_entry_to_the_server(crowd):
    job = word_count(1, server="checks-only")
    alarmists = crowd.add(3, kind=Alarmist)
    crowd.finish(job)
    assert answer_of(job) == counted(1)
    assert [len(member.heard_of("lease")) for member in alarmists] == [1, 1, 0]
    other = word_count(3, server="checks-only")
    crowd.exchange()
    assert alarmists[0].heard_of("job")[-1]["id"] == other.pk


def test_one_slow_chunk_is_forgiven_but_a_worker_that_stays_behind_rests(crowd):
    job = word_count(60, server="checks-only")
    [member] = crowd.add(trusted=True)

    def take(seconds):
        crowd.exchange()
        crowd.now += timedelta(seconds=seconds)
        member.work()
        crowd.exchange()

    for seconds in (9, 0.1, 0.1):
        take(seconds)
    assert member.leases
    for _ in range(3):
        take(25)
    member.seat.leave(now=crowd.now)
    crowd.exchange()
    member.connect()
    crowd.exchange()
    assert not member.leases
    crowd.now += timedelta(minutes=6)
    crowd.exchange()
    assert member.leases[0]["tasks"][0]["job"] == job.pk


def test_the_last_entries_also_go_to_a_fast_volunteer_and_the_first_result_wins(crowd):
    job = word_count(6, server="checks-only")
    [hoarder] = crowd.add(kind=Hoarder, trusted=True)
    [fast] = crowd.add(trusted=True)
    for _ in range(4):
        crowd.exchange()
        fast.work()
    crowd.now += timedelta(seconds=2)
    crowd.exchange()
    fast.work()
    crowd.exchange()
    crowd.wait()
    job.refresh_from_db()
    assert (job.state, job.done_by_volunteers) == ("reducing", 6)
    assert job.attempts.get(visit=hoarder.visit).outcome == "unneeded"
    assert hoarder.seat.outbox[0]["type"] == "revoke"


def test_clients_that_never_answer_delay_a_job_by_seconds(crowd):
    job = word_count(40)
    crowd.add(50, kind=Hoarder)
    assert crowd.finish(job) <= 3
    assert answer_of(job) == counted(40)


def test_a_paused_job_is_not_leased_but_keeps_what_was_under_way(crowd):
    job = word_count(5, server="checks-only")
    [member] = crowd.add(trusted=True)
    crowd.exchange()
    pause_job(job)
    crowd.step()
    job.refresh_from_db()
    assert (job.entries_done, member.leases) == (1, [])
    resume_job(job)
    crowd.finish(job)
    assert answer_of(job) == counted(5)


def test_a_cancelled_job_is_taken_back_from_its_volunteers(crowd):
    job = word_count(5, server="checks-only")
    [member] = crowd.add(kind=Hoarder)
    crowd.exchange()
    cancel_job(job)
    crowd.step()
    assert [message["type"] for message in member.heard] == ["job", "lease", "revoke", "forget"]
    assert not job.attempts.filter(outcome="open").exists()


def test_a_large_result_goes_by_upload(crowd):
    text = " ".join(f"word{n}" for n in range(5000))
    job = make_job(WORD_COUNT, make_dataset(text), server="checks-only")
    crowd.add(kind=Member)
    crowd.finish(job)
    assert answer_of(job) == sorted((word, 1) for word in text.split())
    assert job.attempts.get(by="anonymous", outcome="accepted").output_name


def test_a_lone_volunteers_error_goes_to_the_server_whose_own_run_fails_the_job(crowd):
    code = "function map(n) { if (n == 9000) throw new Error('past the sample'); }"
    job = make_job(code, make_dataset(20_000), server="checks-only")
    crowd.add(trusted=True)
    crowd.finish(job, seconds=5)
    assert (job.state, "past the sample" in job.error) == ("failed", True)
