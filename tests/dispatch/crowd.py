"""Volunteers who speak the protocol to real seats and a real database, on a clock that the test moves."""

import gzip
import json
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from random import Random

from django.db.models import Count, Q
from django.utils import timezone

from apps.datasets.chunks import piece_of, read_chunk
from apps.datasets.models import Chunk
from apps.dispatch.exchange import Exchange, Upkeep
from apps.dispatch.protocol import Junk, parse
from apps.dispatch.roster import Roster
from apps.dispatch.seat import Seat
from apps.dispatch.uploads import take_upload
from apps.hybrid.computing import compute_next
from apps.hybrid.reducing import reduce_next
from apps.hybrid.sweep import sweep
from apps.jobs.models import Attempt, Job
from apps.jobs.programs import program_of
from apps.sandbox.pool import warm_sandbox
from apps.sandbox.work import JobError
from barnraise import limits
from tests.visitors import make_visit, make_volunteer

TIMINGS = {"request": 1, "init": 1, "map": 1, "group": 0, "combine": 0, "upload": 1}


class Member:
    """An honest volunteer. Others differ in `answer`."""

    def __init__(self, crowd, address, token=None, slots=1, **who):
        self.crowd, self.address, self.slots, self.site = crowd, address, slots, who.get("site")
        self.token = token or make_volunteer(**who)
        self.heard, self.answered = [], 0
        self.beats = True
        self.connect()
        crowd.members.append(self)

    def connect(self):
        self.visit = make_visit(self.token, address=self.address, site=self.site)
        self.visit.seen_at = self.crowd.now
        self.visit.save()
        self.seat = Seat(self.visit, slots=self.slots, now=self.crowd.now)
        self.crowd.seats.append(self.seat)
        self.leases = []

    def say(self, **message):
        try:
            self.seat.hear(parse(json.dumps(message)), now=self.crowd.now)
        except Junk as junk:
            self.seat.refuse(str(junk), retry=False, now=self.crowd.now)

    def read(self):
        self.leases += [message for message in self.seat.outbox if message["type"] == "lease"]
        self.heard += self.seat.outbox
        self.seat.outbox.clear()

    def work(self):
        if self.seat.gone:
            return self.connect()
        if self.beats:
            self.say(type="beat")
        leases, self.leases = self.leases, []
        for lease in leases:
            for task in lease["tasks"]:
                self.answer(lease, task)
                self.answered += 1
        return None

    def answer(self, lease, task):
        self.send(task, self.crowd.output_of(lease, task))

    def send(self, task, output):
        if isinstance(output, JobError):
            self.say(type="error", attempt=task["attempt"], message=str(output))
        elif len(output) > limits.INLINE_OUTPUT_BYTES:
            take_upload(task["attempt"], lambda: gzip.compress(output))
            self.say(type="result", attempt=task["attempt"], timings=TIMINGS)
        else:
            self.say(type="result", attempt=task["attempt"], output=output.decode(), timings=TIMINGS)

    def heard_of(self, kind):
        return [message for message in self.heard if message["type"] == kind]


class Forger(Member):
    """Sends a well-formed result of other code. All forgers tell the same lie."""

    honest_for = 0
    code = 'function map(line, emit) { emit("forged", 1); }'

    def answer(self, lease, task):
        lying = self.answered >= self.honest_for
        self.send(task, self.crowd.output_of(lease, task, self.code if lying else None))


class Turncoat(Forger):
    honest_for = 12


class Vanisher(Member):
    def answer(self, lease, task):
        self.seat.leave(now=self.crowd.now)


class Repeater(Member):
    """Answers twice, and also answers for its neighbours."""

    def answer(self, lease, task):
        super().answer(lease, task)
        forged = self.crowd.output_of(lease, task, Forger.code)
        for attempt in (task["attempt"], task["attempt"] + 1, task["attempt"] - 1):
            if attempt not in self.seat.held:
                self.send({"attempt": attempt}, forged)


class Babbler(Member):
    def answer(self, lease, task):
        junk = self.crowd.chance.choice(
            ["", "{}", "\0", "[" * 5000, self.crowd.output_of(lease, task).decode()[:-3]]
        )
        self.say(type="result", attempt=task["attempt"], output=junk, timings={"map": 1e300, "init": -5})


class Alarmist(Member):
    def answer(self, lease, task):
        self.say(type="error", attempt=task["attempt"], message="TypeError: \0 it broke")


class Hoarder(Member):
    """Takes leases, keeps beating, and never answers."""

    def answer(self, lease, task):
        pass


class Crowd:
    def __init__(self, seed=0):
        self.chance = Random(seed)
        self.now = timezone.now()
        self.members, self.seats = [], []
        self.roster = Roster()
        self._outputs = {}

    def add(self, count=1, kind=Member, network=None, **who):
        """Each on a network of its own, unless one is named."""
        start = len(self.members)
        return [kind(self, f"10.0.{network or 100 + n}.{n + 1}", **who) for n in range(start, start + count)]

    def output_of(self, lease, task, code=None):
        key = (lease["chunk"], task["job"], task["start"], code)
        if key not in self._outputs:
            chunk, program = Chunk.objects.get(pk=lease["chunk"]), program_of(Job.objects.get(pk=task["job"]))
            program = replace(program, code=code, key=code + program.key) if code else program
            [done] = warm_sandbox().map(
                piece_of(chunk), read_chunk(chunk), [(program, task["start"], task["stop"])]
            )
            self._outputs[key] = done if isinstance(done, JobError) else done.output
        return self._outputs[key]

    def exchange(self):
        exchange = Exchange(self.seats, now=self.now)
        self.seats = [seat for seat in self.seats if not seat.gone]
        exchange.run(self.roster, self.chance)
        exchange.apply(now=self.now)
        for member in self.members:
            member.read()

    def wait(self, seconds=1):
        self.now += timedelta(seconds=seconds)
        for seat in self.seats:
            seat.tick(now=self.now)
        upkeep = Upkeep(self.seats, now=self.now, roll_call=True)
        upkeep.run()
        upkeep.apply(now=self.now)
        sweep(now=self.now)

    def step(self, server=True):
        """One second: leases go out, everybody works, and the results come in."""
        self.exchange()
        for member in self.chance.sample(self.members, len(self.members)):
            member.work()
        self.wait()
        self.exchange()
        while server and (compute_next(clock=lambda: self.now) or reduce_next(now=self.now)):
            pass

    def work_on(self, *jobs, seconds=300):
        """Yields after each second, until the jobs have ended."""
        for _ in range(seconds):
            self.step()
            for job in jobs:
                job.refresh_from_db()
            yield
            if all(job.state in Job.ENDED for job in jobs):
                return
        raise AssertionError(f"The jobs had not ended after {seconds} s")

    def finish(self, *jobs, seconds=300):
        """How many seconds it took."""
        took = sum(1 for _ in self.work_on(*jobs, seconds=seconds))
        assert [fault for job in jobs for fault in broken_invariants(job)] == []
        return took


def broken_invariants(job):
    def having(outcome):
        return Count("attempts", filter=Q(attempts__outcome=outcome))

    faults, states = [], Counter()
    counted = job.entries.annotate(
        accepted=having("accepted"), open=having("open"), returned=having("returned")
    )
    for entry in counted:
        states[entry.state] += 1
        if (entry.state == "done") != (entry.accepted == 1):
            faults.append(f"{entry} is {entry.state} with {entry.accepted} accepted results")
        if entry.state == "leased" and not entry.open:
            faults.append(f"{entry} is leased to nobody")
        if entry.state == "done" and (entry.open or entry.returned):
            faults.append(f"{entry} is done, but has attempts that are not")
        if (entry.needs == "partner") != bool(entry.partner_network):
            faults.append(f"{entry} needs {entry.needs} from network {entry.partner_network!r}")
    by_volunteers = job.attempts.filter(outcome="accepted").exclude(by=Attempt.By.SERVER).count()
    if (job.entries_done, job.done_by_volunteers) != (states["done"], by_volunteers):
        faults.append(f"job {job.pk} miscounts its entries")
    if job.state in ("reducing", "done") and states["done"] != job.entries_total:
        faults.append(f"job {job.pk} is {job.state} with entries left")
    return faults
