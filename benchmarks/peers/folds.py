"""Each work as a Python expert would write it: one tight pass over a block of lines, then a merge."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

MONTH = re.compile(r"\[\d+/(\w+)/")
WORD = re.compile(r"[^\W\d_]+")


def months(lines: Iterable[str]) -> Counter:
    search = MONTH.search
    return Counter(search(line)[1] for line in lines)


def addresses(lines: Iterable[str]) -> Counter:
    return Counter(line[: line.index(" ")] for line in lines)


def words(lines: Iterable[str]) -> Counter:
    return Counter(WORD.findall("\n".join(lines).lower()))


def projects(lines: Iterable[str]) -> Counter:
    views, sizes = defaultdict(int), defaultdict(int)
    for line in lines:
        project, _, count, size = line.split(" ")
        views[project] += int(count)
        sizes[project] += int(size)
    return _fields(views=views, bytes=sizes)


def orders(lines: Iterable[str]) -> Counter:
    counts, totals = defaultdict(int), defaultdict(int)
    for _, _, store, _, quantity, cents in csv.reader(lines):
        if store != "store":
            counts[store] += 1
            totals[store] += int(quantity) * int(cents)
    return _fields(orders=counts, cents=totals)


def _fields(**columns: dict[str, int]) -> Counter:
    return Counter({f"{key} {name}": n for name, column in columns.items() for key, n in column.items()})


def merge(counters: Iterable[Counter]) -> Counter:
    total = Counter()
    for counter in counters:
        total.update(counter)
    return total
