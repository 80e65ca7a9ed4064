"""Made-up data of any size for the example jobs. The same seed gives the same lines."""

import string
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from random import Random

# Yields lists of lines without end.
Lines = Callable[[Random], Iterator[list[str]]]

BATCH = 1000
SYLLABLES = [onset + vowel for onset in [*"bdfghklmnprstvw", "ch", "st", "th", "br"] for vowel in "aeiou"]
PROJECTS = "en de ja es ru fr it zh pl pt nl sv ar ko tr fa cs fi he uk hu no id vi da ro el ca th bg"
AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/126.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 14_5) Version/17.5 Safari/605.1.15",
    "curl/8.5.0",
]


def _by_rank(random: Random, items: list[str]) -> Callable[[int], list[str]]:
    """Draws that favour the first items, by Zipf's law, as words and pages are."""
    weights = list(accumulate(1 / rank for rank in range(1, len(items) + 1)))
    return lambda count: random.choices(items, cum_weights=weights, k=count)


def _words(random: Random, count: int) -> list[str]:
    words: dict[str, None] = {}
    while len(words) < count:
        longest = 2 if len(words) < 200 else 4
        words["".join(random.choices(SYLLABLES, k=random.randint(1, longest)))] = None
    return list(words)


def access_log(random: Random, addresses: int = 300) -> Iterator[list[str]]:
    """Apache's combined format over one year, from private addresses."""
    clients = [f"10.{n >> 16}.{n >> 8 & 255}.{n & 255}" for n in random.sample(range(1 << 24), addresses)]
    pages = _by_rank(random, [f"/{word}/{n}.html" for n, word in enumerate(_words(random, 2000))])
    new_year = datetime(2025, 1, 1, tzinfo=UTC).timestamp()
    while True:
        lines: list[str] = []
        while len(lines) < BATCH:
            client, agent = random.choice(clients), random.choice(AGENTS)
            moment = new_year + 364 * 86400 * random.triangular(0, 1, 0.7)
            referrer = "-"
            for page in pages(random.randint(1, 3)):
                moment += random.randint(2, 120)
                status, size = (200, random.randint(300, 60_000)) if random.random() < 0.95 else (404, 153)
                when = datetime.fromtimestamp(moment, UTC).strftime("%d/%b/%Y:%H:%M:%S +0000")
                lines.append(
                    f'{client} - - [{when}] "GET {page} HTTP/1.1" {status} {size} "{referrer}" "{agent}"'
                )
                referrer = f"https://example.org{page}"
        yield lines


def page_counts(random: Random) -> Iterator[list[str]]:
    """Wikimedia's hourly "project title views bytes"."""
    codes = [code + kind for kind in ("", ".m", ".d", ".b", ".q") for code in PROJECTS.split()]
    projects, names = _by_rank(random, codes), [word.title() for word in _words(random, 20_000)]
    while True:
        lines = []
        for project in projects(BATCH):
            views = int(random.paretovariate(1.3))
            title = "_".join(random.choices(names, k=random.randint(1, 3)))
            lines.append(f"{project} {title} {views} {views * random.randint(4000, 90_000)}")
        yield lines


def prose(random: Random, vocabulary: int = 30_000) -> Iterator[list[str]]:
    words = _by_rank(random, _words(random, vocabulary))
    while True:
        yield [" ".join(words(random.randint(6, 16))).capitalize() + "." for _ in range(BATCH)]


def sort_records(random: Random) -> Iterator[list[str]]:
    """100 bytes a line, the first ten of them a random key."""
    number = 0
    while True:
        keys = "".join(random.choices(string.ascii_letters + string.digits, k=10 * BATCH))
        filler = random.randbytes(38 * BATCH).hex()
        yield [
            f"{keys[10 * i : 10 * i + 10]} {number + i:011} {filler[76 * i : 76 * i + 76]}"
            for i in range(BATCH)
        ]
        number += BATCH


def write_lines(path: Path, lines: Lines, size: int, *, seed: int = 0) -> Path:
    """Write whole lines until the file has at least `size` bytes."""
    with path.open("wb") as file:
        for batch in lines(Random(seed)):
            block = "".join(f"{line}\n" for line in batch).encode()
            if len(block) >= size:
                file.write(block[: block.index(b"\n", max(size - 1, 0)) + 1])
                break
            size -= file.write(block)
    return path
