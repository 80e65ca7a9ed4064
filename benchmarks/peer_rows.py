"""One job on the server alone, beside Dask, Spark and the rest."""

import hashlib
import json
import os
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import orjson
from deno import find_deno_bin

from barnraise.limits import MIB
from benchmarks import works
from benchmarks.bench import PEERS, Bench
from benchmarks.server import as_counts
from benchmarks.works import Source, Work

RIVALS = {"Dask bag": "dask", "PySpark RDD": "spark"}
OTHERS = {"Python, one core": "python", "DuckDB": "duckdb"}
TARGETS = {works.MONTHS: 2, works.WORDS: 2, works.PROJECTS: 2, works.ORDERS: 2, works.ADDRESSES: 1.5}

Peer = Callable[[str, Path, Path], float]


def counting(bench: Bench) -> None:
    with ExitStack() as stack:
        peers = {title: bench.start_peer(name, stack) for title, name in (RIVALS | OTHERS).items()}
        for work, target in TARGETS.items():
            _count(bench, work, target, peers)


def _count(bench: Bench, work: Work, target: float, peers: dict[str, Peer]) -> None:
    path, out, server = bench.file(work.source), bench.scratch / "answer", bench.server
    small = bench.file(Source(work.source.name, work.source.lines, 64 * MIB))
    for peer in peers.values():
        peer(work.name, small, out)
    server.run(work.code, small, out=out)
    peers["Python, one core"](work.name, path, out)
    right = json.loads(out.read_text())

    def ours(*source: object) -> float:
        seconds = server.run(work.code, *source, out=out)
        assert as_counts(out.read_text().splitlines()) == right
        server.clear()
        return seconds

    def theirs(peer: Peer, name: str = work.name) -> float:
        seconds = peer(name, path, out)
        assert json.loads(out.read_text()) == right
        return seconds

    runs = {"ours": partial(ours, "--dataset", server.dataset(path)), "raw": partial(ours, path)}
    runs |= {title: partial(theirs, peer) for title, peer in peers.items()}
    if work == works.MONTHS:
        runs["Java, one core"] = partial(_java, path, right)
    if work == works.ORDERS:
        runs["Dask data frame"] = partial(theirs, peers["Dask bag"], "orders-frame")
    else:
        runs["bare Deno loops"] = partial(_bare_deno, bench, work.code, server.dataset(path), right)
    times = bench.medians(runs)
    partitioned, raw, best = times.pop("ours"), times.pop("raw"), min(times[rival] for rival in RIVALS)
    title = f"{work.title}, {path.stat().st_size / MIB:,.0f} MiB, {len(right):,} figures"
    others = "; ".join(f"{name} {seconds:.1f} s" for name, seconds in times.items())
    measured = f"**{best / partitioned:.2f}×**: {partitioned:.2f} s. {others}"
    bench.report(title, measured, f"{target}×", best / partitioned >= target)
    goal = ("1×", best >= raw) if work == works.MONTHS else ()
    bench.report("… from the raw file", f"**{best / raw:.2f}×**: {raw:.2f} s", *goal)


def _java(path: Path, right: dict[str, int]) -> float:
    seconds, *lines = subprocess.check_output(
        ["java", PEERS / "HitsPerMonth.java", path], text=True
    ).splitlines()
    assert {month: int(count) for month, count in map(str.split, lines)} == right
    return float(seconds)


def _bare_deno(bench: Bench, code: str, dataset: int, right: dict[str, int]) -> float:
    chunks = sorted((bench.server.stack.home / "storage" / "datasets" / str(dataset)).glob("chunks-*/*"))
    cores, started = os.cpu_count() or 1, time.perf_counter()
    command = [find_deno_bin(), "run", "--allow-read", PEERS / "bare_loop.js", code]
    shares = [command + chunks[n::cores] for n in range(cores)]
    with ThreadPoolExecutor(cores) as threads:
        outputs = list(threads.map(partial(subprocess.check_output, text=True), shares))
    seconds = time.perf_counter() - started
    assert sum((Counter(as_counts(output.splitlines())) for output in outputs), Counter()) == right
    return seconds


def sorting(bench: Bench) -> None:
    path, out, server = bench.file(works.SORT.source), bench.scratch / "sorted", bench.server
    right = _digest(sorted(path.read_bytes().splitlines()))
    largest = 0

    def ours() -> float:
        nonlocal largest
        with server.watching_memory() as peaks:
            seconds = server.run(works.SORT.code, path, out=out)
        largest = max([largest, *peaks.values()])
        with out.open("rb") as rows:
            assert _digest((row["key"] + row["value"]).encode() for row in map(orjson.loads, rows)) == right
        out.unlink()
        server.clear()
        return seconds

    def theirs() -> float:
        seconds = spark("sort", path, out)
        assert (
            _digest(line for part in sorted(out.glob("part-*")) for line in part.read_bytes().splitlines())
            == right
        )
        shutil.rmtree(out)
        return seconds

    with ExitStack() as stack:
        spark = bench.start_peer("spark", stack)
        spark("sort", bench.file(Source("records.txt", works.SORT.source.lines, 32 * MIB)), out)
        shutil.rmtree(out)
        times = bench.medians({"ours": ours, "spark": theirs})
    ratio = times["spark"] / times["ours"]
    bench.report(
        f"Sort of {path.stat().st_size / 1e6:,.0f} MB from the raw file",
        f"**{ratio:.2f}×**: {times['ours']:.1f} s, largest process {largest / 1e6:.0f} MB. "
        f"PySpark `sortByKey` {times['spark']:.1f} s",
        "1×; 1 GB",
        ratio >= 1 and largest <= 1e9,
    )


def _digest(lines: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line + b"\n")
    return digest.hexdigest()


def three_lines(bench: Bench) -> None:
    path, out = bench.scratch / "three.txt", bench.scratch / "answer"
    path.write_text("one two\ntwo three\nthree three\n")

    def run() -> float:
        seconds = bench.server.run(works.WORDS.code, path, out=out)
        assert as_counts(out.read_text().splitlines()) == {"one": 1, "two": 2, "three": 3}
        return seconds

    [seconds] = bench.medians({"three lines": run}, repeats=9).values()
    bench.report("A three-line file, whole `barnraise run`", f"**{seconds:.2f} s**", "under 1 s", seconds < 1)
