"""Several jobs on one dataset, with the shared scan on and off."""

import time
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from barnraise.limits import MIB
from benchmarks.bench import Bench
from benchmarks.server import Server
from benchmarks.works import LOG, QUESTIONS, asking, log_of

SLOWER = 20


def ask_together(
    bench: Bench,
    server: Server,
    /,
    path: Path,
    codes: Sequence[str],
    *,
    spread: float = 0,
    timed: slice = slice(None),
    **settings: Any,
) -> float:
    """From the first submission until the `timed` jobs are done. All arrive within `spread` seconds."""
    dataset, jobs = server.dataset(path), []
    started = time.time()
    for place, code in enumerate(codes):
        time.sleep(max(started + spread * place / max(len(codes) - 1, 1) - time.time(), 0))
        jobs.append(server.submit(code, dataset, **settings))
    ends = [datetime.fromisoformat(server.wait(job)["finished_at"]).timestamp() for job in jobs]
    for job, pattern in zip(jobs, QUESTIONS, strict=False):
        assert server.answer(job) == bench.matches(path, pattern)
    server.clear()
    return max(ends[timed]) - started


def questions(count: int) -> list[str]:
    return [asking(pattern) for pattern in QUESTIONS[:count]]


def _on_and_off(
    bench: Bench, path: Path, jobs: int, *, repeats: int = 0, spread: float = 0
) -> tuple[float, float]:
    ask = partial(ask_together, path=path, codes=questions(jobs), spread=spread)
    runs = {
        f"{jobs} jobs, {name}": partial(ask, bench, getattr(bench, name)) for name in ("server", "unshared")
    }
    on, off = bench.medians(runs, repeats).values()
    return on, off


def eight_on_the_server(bench: Bench) -> None:
    path = bench.file(LOG)
    alone, _ = _on_and_off(bench, path, 1, repeats=2)
    on, off = _on_and_off(bench, path, 8, spread=alone / 4)
    measured = f"**{off / on:.2f}×**: {on:.1f} s shared, {off:.1f} s not"
    bench.report(
        f"8 jobs on the server, {path.stat().st_size / MIB:,.0f} MiB", measured, "1.6×", off / on >= 1.6
    )


def one_slow_job(bench: Bench) -> None:
    path = bench.file(log_of(448 * 10**6))
    ask = partial(ask_together, bench, bench.server, path)
    fast, repeats = bench.medians({"fast": partial(ask, questions(1))})["fast"], 30
    while (slow := ask([asking(QUESTIONS[0], repeats=repeats)])) < SLOWER * fast:
        repeats = int(1.1 * repeats * SLOWER * fast / slow)
    # The slow job comes first, which is the worse case for the others.
    beside = {"fast": questions(1), "slow": [asking(QUESTIONS[0], repeats=repeats)]}
    times = bench.medians(
        {name: partial(ask, first + questions(8)[1:], timed=slice(1, None)) for name, first in beside.items()}
    )
    ratio = times["slow"] / times["fast"]
    bench.report(
        f"7 fast jobs beside one {slow / fast:.0f} times slower",
        f"**{ratio:.2f}** times as long: {times['slow']:.1f} s, and {times['fast']:.1f} s beside a fast one",
        "at most 1.25",
        ratio <= 1.25,
    )


def never_slower(bench: Bench) -> None:
    counts, sizes = [1, 2, 4, 8, 12], [64, 192, 320, 448]
    by_jobs = [_on_and_off(bench, bench.file(log_of(192 * 10**6)), jobs, repeats=5) for jobs in counts]
    by_size = [_on_and_off(bench, bench.file(log_of(size * 10**6)), 4, repeats=5) for size in sizes]
    for title, times in (
        ("1, 2, 4, 8, 12 jobs on 192 MB", by_jobs),
        ("4 jobs on 64, 192, 320, 448 MB", by_size),
    ):
        shares = [on / off for on, off in times]
        measured = f"shared time over unshared: {', '.join(f'{share:.2f}' for share in shares)}"
        bench.report(title, measured, "at most 1.10", max(shares) <= 1.1)
    on, off = zip(*by_jobs, strict=True)
    series = {"shared scan": on, "a scan for each job": off}
    bench.draw(
        "concurrent-jobs",
        x=counts,
        series=series,
        x_label="concurrent jobs",
        y_label="seconds until all are done",
    )
