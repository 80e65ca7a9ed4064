"""The jobs that are timed, and their seeded data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from apps.sandbox import samples
from barnraise.limits import GIB, MIB

JOBS = Path(__file__).parent.parent / "fixtures" / "jobs"
ADD = "function combine(a, b) { return a + b; }"
PER_ADDRESS = f'function map(line, emit) {{ emit(line.slice(0, line.indexOf(" ")), 1); }}\n{ADD}'
PER_STORE = """
function map(row, emit) { emit(row.store, { orders: 1, cents: row.quantity * row.cents }); }
function combine(a, b) { a.orders += b.orders; a.cents += b.cents; return a; }
"""


@dataclass(frozen=True)
class Source:
    name: str
    lines: samples.Lines
    size: int


@dataclass(frozen=True)
class Work:
    """`name` is also that of the peers' function for it."""

    name: str
    title: str
    code: str
    source: Source


def order_rows(random: Random) -> Iterator[list[str]]:
    yield ["id,day,store,item,quantity,cents"]
    items = [f"item {n}" if n % 10 else f'"item {n}, boxed"' for n in range(5000)]
    number = 0
    while True:
        yield [
            f"{number + n},2025-{random.randint(1, 12):02}-{random.randint(1, 28):02},"
            f"s{random.randrange(500)},{random.choice(items)},"
            f"{random.randint(1, 9)},{random.randint(99, 19_999)}"
            for n in range(samples.BATCH)
        ]
        number += samples.BATCH


def example(name: str) -> str:
    return (JOBS / f"{name}.js").read_text()


def log_of(size: int) -> Source:
    return Source("access.log", partial(samples.access_log, addresses=200_000), size)


LOG = log_of(GIB)
MONTHS = Work("months", "Hits per month", example("hits-per-month"), LOG)
ADDRESSES = Work("addresses", "Hits per address", PER_ADDRESS, LOG)
WORDS = Work("words", "Word count", example("word-count"), Source("prose.txt", samples.prose, 256 * MIB))
PROJECTS = Work(
    "projects",
    "Wikimedia summary",
    example("wikimedia-projects"),
    Source("pagecounts.txt", samples.page_counts, 512 * MIB),
)
ORDERS = Work("orders", "CSV group-by", PER_STORE, Source("orders.csv", order_rows, 512 * MIB))
SORT = Work("sort", "Sort", example("sort"), Source("records.txt", samples.sort_records, 10**9))

# Questions with few keys that different people might ask of one log. Each is a pattern to count by.
QUESTIONS = [
    r"\[\d+/(\w+)/",
    r"\[(\d+)/",
    r"/\d{4}:(\d\d)",
    r"/\d{4}:\d\d:(\d\d)",
    r'" (\d{3}) ',
    r'"([A-Z]+) ',
    r"HTTP/(\d\.\d)",
    r"^\d+\.(\d+)",
    r":(\d\d) \+",
    r"^\d+\.\d+\.(\d+)",
    r'" \d+ (\d)',
    r'"GET /(\w)',
]


def asking(pattern: str, *, repeats: int = 1) -> str:
    """Counts the pattern's matches. It is made slower by matching each line several times."""
    literal = pattern.replace("/", r"\/")
    return (
        f"function map(line, emit) {{ let found; for (let i = 0; i < {repeats}; i++) "
        f"found = line.match(/{literal}/); emit(found[1], 1); }}\n{ADD}"
    )
