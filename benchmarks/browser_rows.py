"""Real Chromium as a trusted volunteer at full effort."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import Browser, sync_playwright

from barnraise.limits import MIB
from benchmarks.bench import Bench
from benchmarks.link import slow_link
from benchmarks.server import Server
from benchmarks.sharing_rows import ask_together, questions
from benchmarks.works import example, log_of
from tests.browser.volunteering import visitor, volunteer
from tests.browsers import launch_chromium

BY_VOLUNTEERS = {"audience": "public", "server": "checks-only"}
LINK_BITS = 50e6

# The job's own map and combine, called by a plain loop in a Worker for each core.
BARE_WORKERS = """async ([code, records, cores]) => {
  const loop = `${code}
    onmessage = ({ data: first }) => {
      const folds = new Map(), context = { params: {} };
      const emit = (key, value) => folds.set(key, folds.has(key) ? combine(folds.get(key), value) : value);
      for (let n = first; n < ${records}; n += ${cores}) map(n, emit, context);
      postMessage([...folds]);
    };`;
  const started = performance.now();
  const parts = await Promise.all(Array.from({ length: cores }, (_, first) => new Promise((done) => {
    const worker = new Worker(URL.createObjectURL(new Blob([loop])));
    worker.onmessage = ({ data }) => done(data);
    worker.postMessage(first);
  })));
  return [(performance.now() - started) / 1000, parts.flat()];
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


def heavy_job(bench: Bench) -> None:
    server, code, records = bench.server, example("collatz"), max(int(10_000 * bench.scale), 100)
    longest: list[dict[int, int]] = []

    def bare() -> float:
        with visitor(browser) as page:
            seconds, folds = page.evaluate(BARE_WORKERS, [code, records, os.cpu_count()])
        longest.append({key: max(v["steps"] for k, v in folds if k == key) for key, _ in folds})
        return seconds

    def ours() -> float:
        dataset = server.range(records)
        with volunteer(browser, server.stack, trusted=True, effort=100):
            started = time.perf_counter()
            status = server.wait(server.submit(code, dataset, **BY_VOLUNTEERS))
            seconds = time.perf_counter() - started
        answer = server.answer(status["id"])
        assert status["computed_by"]["server"] == 0
        assert {key: answer[f"{key} steps"] for key in range(len(answer) // 2)} == longest[-1]
        server.clear()
        return seconds

    with chromium() as browser:
        times = bench.medians({"bare": bare, "ours": ours})
    share = times["bare"] / times["ours"]
    measured = f"**{share:.0%}**: {times['ours']:.1f} s in all; bare Workers {times['bare']:.1f} s"
    bench.report("Collatz chains in Chromium", measured, "90%", share >= 0.9)


def eight_on_a_slow_link(bench: Bench) -> None:
    path = bench.file(log_of(448 * 10**6))
    downloads: dict[tuple[Server, int], list[int]] = {}

    def ask(server: Server, jobs: int, spread: float = 0) -> float:
        server.dataset(path)
        with (
            slow_link(server.stack.port, LINK_BITS) as link,
            volunteer(browser, server.stack, trusted=True, effort=100, url=link.url),
        ):
            before = link.downloaded
            seconds = ask_together(bench, server, path, questions(jobs), spread=spread, **BY_VOLUNTEERS)
            downloads.setdefault((server, jobs), []).append(link.downloaded - before)
        return seconds

    with chromium() as browser:
        spread = ask(bench.server, 1) / 4
        on, off = bench.medians(
            {name: partial(ask, getattr(bench, name), 8, spread) for name in ("server", "unshared")}
        ).values()
    extra = max(downloads[bench.server, 8]) / downloads[bench.server, 1][0]
    bench.report(
        f"8 jobs in Chromium at 50 Mbit/s, {path.stat().st_size / MIB:,.0f} MiB",
        f"**{off / on:.2f}×**: {on:.1f} s shared, {off:.1f} s not; "
        f"at most **{extra:.2f}** times one job's bytes",
        "4×; 1.3",
        off / on >= 4 and extra <= 1.3,
    )
