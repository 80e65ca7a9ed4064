"""Crowds of light protocol clients on loopback, against one Daphne process."""

import asyncio
import resource
import statistics
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

from apps.sandbox.work import Mapped
from benchmarks.bench import Bench
from benchmarks.server import Server
from benchmarks.works import ADD
from tests.socket_volunteer import SocketVolunteer, make_tokens

CROWDS = [1, 4, 16, 64, 256, 1000, 2000]
COUNT = f'function map(n, emit) {{ emit("entries", 1); }}\n{ADD}'

# Each entry is a chunk and so a lease of its own, which is dispatch's worst case. No owner can ask for that.
ONE_RECORD_ENTRIES = """
from apps.datasets.lifecycle import create_range
from apps.datasets.reading import cutting
from apps.jobs.lifecycle import submit_job
from apps.jobs.models import Job
from django.contrib.auth.models import User
cutting.RANGE_CHUNK_RECORDS, cutting.RANGE_CHUNKS = 1, {entries}
owner = User.objects.get(username="admin")
dataset = create_range(owner, {entries}, audience="public")
job = Job(owner=owner, dataset=dataset, name="Count", code={code!r}, audience="public", server="checks-only")
print(submit_job(job).pk)
"""


class LightVolunteer(SocketVolunteer):
    """Every entry has the same output, so the crowd computes it once and leaves the cores to the server."""

    outputs: dict[int, Mapped] = {}

    async def compute(self, lease: dict[str, Any]) -> list[Mapped]:
        job = lease["tasks"][0]["job"]
        if job not in self.outputs:
            [self.outputs[job], *_] = self._map(lease)
        return [self.outputs[job]] * len(lease["tasks"])


def job_of_entries(server: Server, entries: int) -> int:
    return int(server.stack.shell(ONE_RECORD_ENTRIES.format(entries=entries, code=COUNT)))


def moment(status: dict[str, Any], name: str) -> float:
    return datetime.fromisoformat(status[name]).timestamp()


@asynccontextmanager
async def crowd_of(server: Server, tokens: list[str]) -> AsyncIterator[list[LightVolunteer]]:
    volunteers = [LightVolunteer(server.stack.url, token, network=n % 250) for n, token in enumerate(tokens)]
    tasks = []
    try:
        for first in range(0, len(volunteers), 40):
            tasks += [asyncio.create_task(volunteer.work()) for volunteer in volunteers[first : first + 40]]
            await asyncio.gather(*(volunteer.welcomed.wait() for volunteer in volunteers[first : first + 40]))
        yield volunteers
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _seconds_an_entry(server: Server, tokens: list[str], entries: int) -> float:
    async with crowd_of(server, tokens):
        job = await asyncio.to_thread(job_of_entries, server, entries)
        status = await asyncio.to_thread(server.wait, job)
    assert (server.answer(job), status["computed_by"]["server"]) == ({"entries": entries}, 0)
    server.clear()
    return (moment(status, "finished_at") - moment(status, "started_at")) / entries


def dispatch(bench: Bench) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    server = bench.server
    tokens = make_tokens(server.stack, CROWDS[-1], trusted=True)

    def rate(size: int) -> float:
        entries = int(min(2000 * size, 20_000) * bench.scale)
        return 1 / asyncio.run(_seconds_an_entry(server, tokens[:size], entries))

    rates = bench.medians({size: lambda size=size: rate(size) for size in CROWDS})
    kept = rates[2000] / max(rates.values())
    bench.report(
        "Dispatch: entries leased, accepted, committed and reduced",
        f"**{rates[256]:,.0f} a second** with 256 volunteers; "
        f"with 2,000, {rates[2000]:,.0f}: **{kept:.0%}** of the peak",
        "1,000; 80%",
        rates[256] >= 1000 and kept >= 0.8,
    )
    labels = {"x_label": "volunteers", "y_label": "entries a second", "x_scale": "log"}
    bench.draw("volunteers", x=CROWDS, series={"one Daphne process": list(rates.values())}, **labels)


def latency(bench: Bench) -> None:
    server = bench.server
    dataset = server.range(1)

    async def delays() -> list[float]:
        found = []
        async with crowd_of(server, make_tokens(server.stack, 1, trusted=True)) as [volunteer]:
            for turn in range(15):
                await asyncio.sleep(0.2 + turn / 20)
                job = await asyncio.to_thread(
                    server.submit, COUNT, dataset, audience="public", server="checks-only"
                )
                status = await asyncio.to_thread(server.wait, job)
                found.append(1000 * (volunteer.first_heard[job] - moment(status, "started_at")))
        return found

    found = asyncio.run(delays())
    server.clear()
    measured = f"**{statistics.median(found):.0f} ms**; the slowest of {len(found)}, {max(found):.0f} ms"
    bench.report("A scheduled job reaches an idle volunteer", measured, "200 ms", max(found) <= 200)
