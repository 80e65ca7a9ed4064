"""Ten times the data, and ten times the entries."""

import asyncio
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from playwright.sync_api import Page

from barnraise.limits import GIB
from benchmarks.bench import Bench
from benchmarks.browser_rows import chromium
from benchmarks.crowd_rows import crowd_of, job_of_entries, moment
from benchmarks.server import Server, as_counts
from benchmarks.works import LOG, MONTHS, QUESTIONS
from tests.browser.volunteering import visitor
from tests.socket_volunteer import make_tokens

FRAME_GAPS = """() => new Promise((done) => {
  const moments = [];
  const frame = (now) => {
    if (moments.push(now) < 300) requestAnimationFrame(frame);
    else done(moments.slice(1).map((moment, n) => moment - moments[n]));
  };
  requestAnimationFrame(frame);
})"""


def ten_times_the_data(bench: Bench) -> None:
    """The large dataset is the same log under ten names."""
    log, out = bench.file(LOG), bench.scratch / "answer"
    copies = [bench.scratch / f"{n}.log" for n in range(10)]
    for copy in copies:
        os.link(log, copy)
    memory: dict[int, list[int]] = {}

    def run(count: int) -> float:
        with server.watching_memory() as peaks:
            seconds = server.run(MONTHS.code, *copies[:count], out=out)
        memory.setdefault(count, []).append(max(peaks.values(), default=0))
        right = {month: hits * count for month, hits in bench.matches(log, QUESTIONS[0]).items()}
        assert as_counts(out.read_text().splitlines()) == right
        server.clear()
        return seconds

    with bench.new_server() as server:
        one, ten = bench.medians({count: partial(run, count) for count in (1, 10)}).values()
    # Memory is rarely given back, so only the first small run is free of the large ones.
    small, large = memory[1][0], max(memory[10])
    bench.report(
        f"Hits per month from {10 * log.stat().st_size / GIB:.0f} GiB of raw files, against a tenth of that",
        f"**{ten / one:.1f}** times the time ({ten:.0f} s); largest process {large / 1e6:.0f} MB "
        f"against {small / 1e6:.0f} MB",
        "in proportion; flat",
        ten / one <= 11 and large <= 1.25 * small,
    )


def ten_times_the_entries(bench: Bench) -> None:
    many = int(100_000 * bench.scale)
    memory: list[int] = []
    gaps: list[float] = []

    def run(entries: int) -> float:
        seconds, peak, its_gaps = _watched(server, page, tokens, entries)
        memory.append(peak)
        gaps.extend(its_gaps if entries == many else [])
        return seconds

    with bench.new_server() as server, chromium() as browser, visitor(browser) as page:
        tokens = make_tokens(server.stack, 64, trusted=True)
        server.stack.sign_in(page)
        few_s, many_s = bench.medians({count: partial(run, count) for count in (many // 10, many)}).values()
    few_bytes, many_bytes = memory[0], max(memory)
    bench.report(
        f"A job of {many:,} entries with its grid open, against {many // 10:,}",
        f"**{many_s / few_s:.1f}** times the time ({many_s:.0f} s); "
        f"largest process {many_bytes / 1e6:.0f} MB "
        f"against {few_bytes / 1e6:.0f} MB; "
        f"the page drew {1000 / statistics.mean(gaps):.0f} frames a second, "
        f"longest gap {max(gaps):.0f} ms",
        "in proportion; flat; smooth",
        many_s / few_s <= 11 and many_bytes <= 1.25 * few_bytes and statistics.mean(gaps) <= 20,
    )


def _watched(server: Server, page: Page, tokens: list[str], entries: int) -> tuple[float, int, list[float]]:
    job = job_of_entries(server, entries)
    page.goto(f"{server.stack.url}/admin/jobs/job/{job}/change/")
    page.wait_for_selector("canvas")

    async def compute() -> float:
        async with crowd_of(server, tokens) as volunteers:
            status = await asyncio.to_thread(server.wait, job)
        return moment(status, "finished_at") - volunteers[0].first_heard[job]

    with server.watching_memory() as peaks, ThreadPoolExecutor() as thread:
        computing = thread.submit(asyncio.run, compute())
        gaps = page.evaluate(FRAME_GAPS)
        seconds = computing.result()
    assert server.answer(job) == {"entries": entries}
    page.goto("about:blank")
    server.clear()
    return seconds, max(peaks.values()), gaps
