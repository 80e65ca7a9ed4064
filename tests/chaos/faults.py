"""Who is killed and when, and the evidence that the job was then in that phase."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from random import Random

import psutil

from tests.chaos.rig import SERVICES, WORKERS, alive, families
from tests.chaos.workload import CHUNKS
from tests.stack import wait_for

PHASES = ("partitioning", "mapping", "reducing")
# "machine" takes `barnraise up` itself as well. It is then started again, as systemd would.
VICTIMS = ("daphne", "celery child", "celery worker", "deno", "redis", "postgres", "everything", "machine")

PROGRESS_SQL = """
SELECT job.state, job.error, job.parts, job.entries_done, dataset.id AS dataset, dataset.passes,
       dataset.state = 'partitioning' AND dataset.claimed_until > now() AS being_partitioned,
       (SELECT count(*) FROM jobs_attempt WHERE job_id = job.id AND outcome = 'open' AND "by" = 'server')
           AS on_server,
       (SELECT count(*) FROM jobs_attempt WHERE job_id = job.id AND outcome = 'open' AND "by" <> 'server')
           AS on_volunteers,
       (SELECT count(*) FROM jobs_reducepart
         WHERE job_id = job.id AND stored_name = '' AND claimed_until > now()) AS being_reduced,
       (SELECT jsonb_object_agg(number, stored_name) FROM jobs_reducepart
         WHERE job_id = job.id AND stored_name <> '') AS reduced,
       now() AS at
  FROM jobs_job job JOIN datasets_dataset dataset ON dataset.id = job.dataset_id
 WHERE job.id = %s
"""
ACCEPTED_SQL = "SELECT entry_id, id FROM jobs_attempt WHERE job_id = %s AND outcome = 'accepted'"


@dataclass(frozen=True)
class Fault:
    victim: str
    phase: str
    # How much of the phase is over when it falls, from 0 to 1.
    depth: float
    # Whether a worker's or Postgres's children are killed with it, or are left to notice.
    with_children: bool

    @property
    def services(self):
        worker = "map-worker" if self.phase == "mapping" else "worker"
        alone = {"daphne": "web", "redis": "redis", "postgres": "postgres"}
        return SERVICES if self.victim in ("everything", "machine") else [alone.get(self.victim, worker)]


@dataclass
class Strike:
    """A fault that landed, and what had been accepted by then."""

    fault: Fault
    evidence: str
    at: datetime
    accepted: dict
    reduced: dict
    seconds_to_next_phase: float | None = None


def plan(count, seed):
    """Every victim in every phase, as evenly as `count` allows."""
    draw = Random(seed)
    faults = []
    while len(faults) < count:
        orders = [draw.sample(VICTIMS, len(VICTIMS)) for _ in PHASES]
        for victims in zip(*orders, strict=True):
            for victim, phase in zip(victims, PHASES, strict=True):
                faults.append(Fault(victim, phase, draw.uniform(0.05, 0.5), draw.random() < 0.5))
    return faults[:count]


def progress_of(rig, job):
    """None while Postgres is away."""
    rows = rig.rows(PROGRESS_SQL, job)
    return rows and rows[0]


def is_past(phase, progress):
    order = ["preparing", "running", "reducing"]
    return progress.state not in order[: PHASES.index(phase) + 1]


def evidence_of(rig, fault, progress, *, volunteers):
    """What shows that the fault's phase is begun, unfinished and being worked on; or nothing."""
    if fault.phase == "partitioning" and progress.being_partitioned:
        folder = rig.folders.storage / f"datasets/{progress.dataset}/chunks-{progress.passes}"
        written = len(list(folder.glob("*")))
        return fault.depth * CHUNKS <= written < CHUNKS and f"{written} of {CHUNKS} chunks written"
    if fault.phase == "mapping" and progress.state == "running":
        leased = progress.on_volunteers if volunteers else progress.on_server
        holder = "volunteers" if volunteers else "the server"
        done = progress.entries_done
        return leased and done >= fault.depth * CHUNKS and f"{done} entries accepted, {leased} with {holder}"
    if fault.phase == "reducing" and progress.state == "reducing" and progress.being_reduced:
        finished = len(progress.reduced or {})
        return finished >= progress.parts - 1 and f"{finished} of {progress.parts} parts reduced, one claimed"
    return None


def strike(rig, job, fault, *, volunteers):
    """Kill if the job is in the fault's phase. All that could move it on stands still from look to kill."""
    with rig.frozen("web", *WORKERS):
        progress, accepted = progress_of(rig, job), rig.rows(ACCEPTED_SQL, job)
        evidence = progress and evidence_of(rig, fault, progress, volunteers=volunteers)
        if not evidence or not (victims := _victims(rig, fault)):
            return None
        if fault.victim not in ("celery child", "deno"):
            for name in fault.services:
                rig.ready_file(name).unlink(missing_ok=True)
        if fault.victim == "redis":
            rig.redis.set("canary", 1)
        if fault.victim == "machine":
            rig.process.kill()
        for process in victims:
            # psutil sends nothing if the id has passed to another process.
            with suppress(psutil.NoSuchProcess):
                process.kill()
    wait_for(lambda: not any(map(alive, victims)), f"the end of {fault.victim}")
    if fault.victim == "machine":
        rig.process.wait()
        rig.start()
    if fault.victim == "redis":
        wait_for(lambda: rig.is_up("redis"), "Redis")
        assert not rig.redis.exists("canary"), "Redis was not wiped"
    return Strike(fault, evidence, progress.at, dict(accepted), progress.reduced or {})


def _victims(rig, fault):
    leaders = rig.leaders(*fault.services)
    match fault.victim:
        case "celery child":
            return [child for leader in leaders for child in leader.children()]
        case "deno":
            return [process for process in families(leaders) if alive(process) and process.name() == "deno"]
        case "celery worker" | "postgres" if not fault.with_children:
            return leaders
    return families(leaders)
