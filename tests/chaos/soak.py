"""`make soak`: run jobs while volunteers come and go, and fail if anything grows."""

import argparse
import asyncio
import itertools
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

import psutil

import tests.isolation  # noqa: F401
from tests.chaos.rig import WORKERS, Rig, families
from tests.chaos.visiting import in_background
from tests.chaos.workload import WIDTHS
from tests.socket_volunteer import SocketVolunteer, make_tokens

MB = 1e6
SEATS = 16
SAMPLES = 120
# Each is flat if it rises by no more than a tenth, or by this much, which is its noise.
SLACK = {
    "web MB": 5,
    "Celery MB": 10,
    "Deno MB": 50,
    "Postgres and Redis MB": 15,
    "Postgres connections": 3,
    "Redis connections": 3,
    "open files": 10,
    "threads": 10,
    "files MB": 15,
    "database MB": 3,
}
# Attempts and visits are history, which is kept for the statistics. Beyond that the database must not grow.
HISTORY_ROW_BYTES = 1000
DATABASE_SQL = """
SELECT pg_database_size(current_database()) AS size,
       (SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend') AS connections,
       (SELECT count(*) FROM jobs_attempt) AS attempts, (SELECT count(*) FROM volunteers_visit) AS visits,
       (SELECT sum(done_by_volunteers) FROM jobs_job) AS helped
"""


async def come_and_go(url, tokens, draw):
    async def fill_one_seat():
        while True:
            who = draw.randrange(len(tokens))
            volunteer = SocketVolunteer(url, tokens[who], network=who)
            visit = asyncio.create_task(volunteer.work())
            try:
                ended, _ = await asyncio.wait([visit], timeout=draw.uniform(1, 15))
                assert not ended, visit.exception()
                if volunteer.welcomed.is_set() and draw.random() < 0.5:
                    # As a lost connection ends: with no goodbye.
                    volunteer.socket.transport.abort()
            finally:
                visit.cancel()
            await asyncio.sleep(draw.uniform(0, 2))

    await asyncio.gather(*(fill_one_seat() for _ in range(SEATS)))


def run_jobs(rig, until):
    """Most jobs are kept, so only tidying frees their files. Every fourth goes, with its own dataset."""
    standing = rig.add_dataset()
    for count, width in enumerate(itertools.cycle(WIDTHS.values()), start=1):
        dataset = standing if count % 4 else rig.add_dataset()
        job = rig.add_job(dataset, width=width, chunk_ms=20, audience="public")
        rig.check_answer(job)
        if dataset != standing:
            rig.api("DELETE", f"jobs/{job}/")
            rig.api("DELETE", f"datasets/{dataset}/")
        if time.monotonic() > until:
            break
        time.sleep(1)
    return count


def total(things, measure):
    """Processes and files come and go while they are counted."""
    amount = 0
    for thing in things:
        with suppress(psutil.NoSuchProcess, FileNotFoundError):
            amount += measure(thing)
    return amount


def sample(rig):
    def private_megabytes(*names, deno=False):
        def size(process):
            return process.memory_full_info().uss if (process.name() == "deno") == deno else 0

        return total(families(rig.leaders(*names)), size) / MB

    ours = families(rig.leaders("web", *WORKERS))
    [database] = rig.rows(DATABASE_SQL)
    return {
        "web MB": private_megabytes("web"),
        "Celery MB": private_megabytes(*WORKERS),
        "Deno MB": private_megabytes("web", *WORKERS, deno=True),
        "Postgres and Redis MB": private_megabytes("postgres", "redis"),
        "Postgres connections": database.connections,
        "Redis connections": rig.redis.info()["connected_clients"],
        "open files": total(ours, psutil.Process.num_fds),
        "threads": total(ours, psutil.Process.num_threads),
        "files MB": total(rig.files(), lambda path: path.stat().st_size) / MB,
        "database MB": (database.size - HISTORY_ROW_BYTES * (database.attempts + database.visits)) / MB,
    }


def medians(samples, name, stretches):
    cuts = [len(samples) * n // stretches for n in range(stretches + 1)]
    return [
        statistics.median(s[name] for s in samples[start:stop]) for start, stop in itertools.pairwise(cuts)
    ]


def growing(samples):
    """What is higher in the last third than in the middle one. The first is for warming up."""
    thirds = {name: medians(samples, name, 3) for name in SLACK}
    return [
        name for name, (_, middle, last) in thirds.items() if last - middle > max(middle / 10, SLACK[name])
    ]


def soak(rig, seconds, seed):
    tokens = make_tokens(rig, 4, trusted=True) + make_tokens(rig, 60)
    samples, services = [], rig.pids()
    with in_background(come_and_go(rig.url, tokens, Random(seed))), ThreadPoolExecutor(1) as pool:
        jobs = pool.submit(run_jobs, rig, time.monotonic() + seconds)
        while not jobs.done():
            samples.append(sample(rig))
            time.sleep(seconds / SAMPLES)
    [database] = rig.rows(DATABASE_SQL)
    print(f"{jobs.result()} jobs gave the exact answer, during {database.visits:,} visits.")
    print(f"In the jobs that were kept, volunteers computed {database.helped:,} entries.\n")
    assert database.helped, "No volunteer's result was accepted"
    assert rig.pids() == services, "A service was restarted, which would hide a leak"
    assert rig.litter() == []
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"Soaking for {options.minutes:g} minutes. After a failure, the log stays in {folder}", flush=True)
    with Rig(folder / "home", seed=options.seed) as rig:
        samples = soak(rig, options.minutes * 60, options.seed)
    print(f"| median up to minute | {' | '.join(f'{options.minutes * n / 10:g}' for n in range(1, 11))} |")
    print("|---" * 11 + "|")
    for name in SLACK:
        print(f"| {name} | {' | '.join(f'{value:.0f}' for value in medians(samples, name, 10))} |")
    if names := growing(samples):
        sys.exit(f"\nNot flat: {', '.join(names)}")
    print("\nAll flat.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
