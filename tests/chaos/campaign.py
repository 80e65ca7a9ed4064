"""Running jobs, a fault in each phase, until every planned fault has landed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random

import psutil

from tests.chaos.faults import ACCEPTED_SQL, PHASES, evidence_of, is_past, progress_of, strike
from tests.chaos.rig import PATIENCE_SECONDS, Rig, alive, families
from tests.chaos.visiting import steady_volunteers
from tests.chaos.workload import WIDTHS
from tests.stack import wait_for

MOST_MISSES = 20
LEASED_SINCE_SQL = "SELECT entry_id FROM jobs_attempt WHERE job_id = %s AND leased_at > %s"


@dataclass
class Campaign:
    """Each lane is a stack that runs one job at a time, so no job is rescued by the hints for another."""

    faults: list
    seed: int
    on_strike: object = lambda strike: None
    strikes: list = field(default_factory=list)
    jobs: int = 0
    jobs_with_volunteers: int = 0

    def run(self, folder, lanes):
        self._pending, self._lock, self._misses = list(self.faults), threading.Lock(), {}
        self._over = threading.Event()
        with ThreadPoolExecutor(lanes) as pool:
            try:
                list(pool.map(self._run_lane, [folder / f"lane-{n}" for n in range(lanes)]))
            finally:
                self._over.set()

    def _run_lane(self, home):
        try:
            with Rig(home, seed=self.seed) as rig, ExitStack() as crowd:
                seen = self._run_jobs(rig, crowd)
            # Only now: the shell beside an idle Deno that was killed lasts until its worker next looks.
            wait_for(lambda: not any(map(alive, seen)), "orphans to end")
        except BaseException as error:
            self._over.set()
            error.add_note(f"Seed {self.seed}. The server's log is {home}.log")
            raise

    def _run_jobs(self, rig, crowd):
        seen, has_crowd = set(), False
        while not self._over.is_set() and (faults := self._take()):
            rig.await_services()
            draw = Random(repr(faults))
            volunteers = _wants_volunteers(faults, draw)
            if volunteers and not has_crowd:
                crowd.enter_context(steady_volunteers(rig))
                has_crowd = True
            seen.update(families([psutil.Process(rig.process.pid)]))
            strikes = run_job(rig, faults, width=draw.choice(list(WIDTHS.values())), volunteers=volunteers)
            self._record(faults, strikes, volunteers)
        rig.await_services()
        assert rig.litter() == []
        return seen

    def _take(self):
        with self._lock:
            firsts = (next((fault for fault in self._pending if fault.phase == p), None) for p in PHASES)
            taken = [fault for fault in firsts if fault]
            for fault in taken:
                self._pending.remove(fault)
            return taken

    def _record(self, faults, strikes, volunteers):
        with self._lock:
            self.jobs += 1
            self.jobs_with_volunteers += volunteers
            self.strikes += strikes
            for landed in strikes:
                self.on_strike(landed)
            # One that came too late for its phase was never dealt, and goes to another job.
            for fault in set(faults) - {landed.fault for landed in strikes}:
                self._misses[fault] = self._misses.get(fault, 0) + 1
                assert self._misses[fault] < MOST_MISSES, f"{fault} keeps missing its phase"
                self._pending.append(fault)


def _wants_volunteers(faults, draw):
    """Whoever is killed in the map phase must be someone on whom the mapping depends."""
    victim = next((fault.victim for fault in faults if fault.phase == "mapping"), None)
    return victim == "daphne" or (
        victim in ("redis", "postgres", "everything", "machine") and draw.random() < 0.5
    )


def run_job(rig, faults, *, width, volunteers):
    """Submit a job, strike it, and then only watch. Gives the strikes that landed."""
    who = {"audience": "public", "server": "checks-only"} if volunteers else {}
    with rig.frozen("worker"):
        job = rig.add_job(rig.add_dataset(), width=width, chunk_ms=50, reduce_ms=700, **who)
    waiting, strikes = list(faults), []
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        progress = progress_of(rig, job)
        assert time.monotonic() < deadline, f"Job {job} is stuck at {progress} after {strikes}"
        if progress:
            _note_recovery(strikes, progress)
            if is_past(PHASES[-1], progress):
                break
            for fault in waiting:
                due = evidence_of(rig, fault, progress, volunteers=volunteers)
                if due and all(map(rig.is_up, fault.services)):
                    if landed := strike(rig, job, fault, volunteers=volunteers):
                        strikes.append(landed)
                        waiting.remove(fault)
                    break
        time.sleep(0.004 if waiting and waiting[0].phase == PHASES[0] and not strikes else 0.04)
    rig.await_services()
    rig.check_answer(job)
    _check_nothing_redone(rig, job, strikes)
    return strikes


def _note_recovery(strikes, progress):
    for landed in strikes:
        if landed.seconds_to_next_phase is None and is_past(landed.fault.phase, progress):
            landed.seconds_to_next_phase = (progress.at - landed.at).total_seconds()
        # Looked at as the job runs, because the parts' rows go when it is tidied.
        if progress.state == "reducing":
            assert landed.reduced.items() <= (progress.reduced or {}).items(), "A part was reduced again"


def _check_nothing_redone(rig, job, strikes):
    accepted = dict(rig.rows(ACCEPTED_SQL, job))
    for landed in strikes:
        assert landed.accepted.items() <= accepted.items(), f"{landed.fault} lost accepted results"
        leased_since = {entry for (entry,) in rig.rows(LEASED_SINCE_SQL, job, landed.at)}
        assert not leased_since & landed.accepted.keys(), f"{landed.fault} had accepted entries run again"
