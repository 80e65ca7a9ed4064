"""Each step of an owner's work, timed through the admin, the API and the command line."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from barnraise.limits import MIB
from benchmarks.bench import Bench
from benchmarks.browser_rows import chromium
from benchmarks.interfaces.owners import ByAdmin, ByApi, ByCommandLine
from benchmarks.interfaces.reviews import Expected, reviews
from benchmarks.works import Source
from tests.browser.volunteering import visitor

SIZES = (MIB // 8, 512 * MIB)
# By the name of the owners' method: the step in words, and whether what it returned is right.
STEPS: dict[str, tuple[str, Callable[[Expected, Any], bool]]] = {
    "add": ("Upload and partition", lambda right, records: records == right.records),
    "sample": ("Try on a sample", lambda _, has_rows: has_rows),
    "run": ("Run the job", lambda right, rows: rows == len(right.rows)),
    "local": ("`barnraise try`, from the file", Expected.is_jsonl),
    "rank": ("The largest values", lambda right, words: words == right.most_words),
    "search": ("Search the answer", lambda right, rows: rows == right.found),
    "jsonl": ("Download JSON Lines", Expected.is_jsonl),
    "csv": ("Download CSV", Expected.is_csv),
    "reuse": ("The answer as a dataset", lambda right, records: records == len(right.rows)),
    "delete": ("Delete the job", lambda _, status: status == 404),
}

Times = dict[str, dict[str, list[float]]]


def interfaces(bench: Bench) -> None:
    with chromium() as browser, visitor(browser) as page:
        bench.server.stack.sign_in(page)
        small, large = (
            _walk(bench, page, bench.file(Source("reviews.jsonl", reviews, size))) for size in SIZES
        )
    for step, (title, _) in STEPS.items():
        figures = (
            f"{name} {statistics.median(small[step][name]):.2f} and {statistics.median(seconds):.2f} s"
            for name, seconds in large[step].items()
        )
        bench.report(title, "; ".join(figures))


def _walk(bench: Bench, page: Page, path: Path) -> Times:
    right, times = Expected(path), defaultdict(lambda: defaultdict(list))
    owners = {"admin": partial(ByAdmin, page=page), "API": ByApi, "command line": ByCommandLine}
    for name, make_owner in [*owners.items()] * bench.repeats:
        owner = make_owner(bench.server, path, bench.scratch / "answer")
        for step, (title, is_right) in STEPS.items():
            if hasattr(owner, step):
                started = time.perf_counter()
                outcome = getattr(owner, step)()
                times[step][name].append(time.perf_counter() - started)
                assert is_right(right, outcome), f"{title}, by the {name}"
        bench.server.clear()
    return times
