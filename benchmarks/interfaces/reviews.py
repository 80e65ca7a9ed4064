"""A work that nothing was tuned to: JSON Lines in several scripts, array keys, and a large answer."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import orjson

from apps.sandbox.samples import BATCH

CODE = """
function map(review, emit) {
  emit([review.product.id, review.at.slice(0, 4)], { reviews: 1, words: review.text.split(" ").length });
}
function combine(a, b) { return { reviews: a.reviews + b.reviews, words: a.words + b.words }; }
"""
WORDS = 'good slow größer très 安い быстро fine, "broken" 👍 late'.split()  # noqa: SIM905
SOUGHT = "p77"


def reviews(random: Random) -> Iterator[list[str]]:
    def review() -> dict[str, object]:
        return {
            "product": {"id": f"p{random.randrange(250_000)}", "price": random.randrange(9999) / 100},
            "at": f"{random.randint(2020, 2024)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
            "text": " ".join(random.choices(WORDS, k=random.randint(1, 30))),
        }

    while True:
        yield [json.dumps(review(), ensure_ascii=False) for _ in range(BATCH)]


class Expected:
    """What each step must come to, by plain Python."""

    def __init__(self, path: Path) -> None:
        sums: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0, 0])
        with path.open("rb") as lines:
            for review in map(orjson.loads, lines):
                its = sums[review["product"]["id"], review["at"][:4]]
                its[0] += 1
                its[1] += review["text"].count(" ") + 1
        self.rows = [[*key, *numbers] for key, numbers in sorted(sums.items())]
        self.records = sum(row[2] for row in self.rows)
        self.most_words = max(row[3] for row in self.rows)
        self.found = sum(SOUGHT in row[0] for row in self.rows)

    def is_jsonl(self, path: Path) -> bool:
        rows = map(orjson.loads, path.read_bytes().splitlines())
        return [[*row["key"], *row["value"].values()] for row in rows] == self.rows

    def is_csv(self, path: Path) -> bool:
        _, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        return rows == [list(map(str, row)) for row in self.rows]
