"""The example jobs, which the demo runs and the admin offers as starting points."""

from dataclasses import dataclass, field
from pathlib import Path

import barnraise
from apps.sandbox import samples
from barnraise import limits

# A wheel has the folder inside the package, and a checkout at its root.
_PACKAGED = Path(barnraise.__file__).parent / "fixtures"
FIXTURES = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "fixtures"
SAMPLE_BYTES = 2 * limits.MIB


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    description: str
    purpose: str
    # It runs either on made-up lines in a file of this name, or on a range of this many records.
    sample: tuple[str, samples.Lines] | None = None
    records: int | None = None
    params: dict[str, str] = field(default_factory=dict)

    @property
    def code(self) -> str:
        return (FIXTURES / "jobs" / f"{self.name}.js").read_text(encoding="utf-8")

    def write_sample(self, folder: Path, size: int = SAMPLE_BYTES) -> list[Path]:
        if self.sample is None:
            return []
        name, lines = self.sample
        return [samples.write_lines(folder / name, lines, size)]


def examples() -> list[Example]:
    return [
        Example(
            "hits-per-month",
            "Hits per month",
            "Counts the requests in a web server's access log by month.",
            "Count a web site's hits for each month.",
            sample=("access.log", samples.access_log),
        ),
        Example(
            "wikimedia-projects",
            "Wikimedia projects",
            "Sums views and bytes for each project in Wikimedia's page counts.",
            "Add up the views and traffic of each Wikimedia project.",
            sample=("pagecounts.txt", samples.page_counts),
        ),
        Example(
            "word-count",
            "Word count",
            "Counts how often each word occurs in a text.",
            "Find the most common words in a text.",
            sample=("prose.txt", samples.prose),
        ),
        Example(
            "sort",
            "Sort",
            "Sorts lines by their first ten characters.",
            "Put a large file's records in order.",
            sample=("records.txt", samples.sort_records),
        ),
        Example(
            "collatz",
            "Longest Collatz chains",
            "Much computing and no data: the kind of job that volunteers speed up most.",
            "Search for the numbers that take longest to reach 1 under the Collatz rule.",
            records=30_000,
            params={"block": "10000"},
        ),
    ]
