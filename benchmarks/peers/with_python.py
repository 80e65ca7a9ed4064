"""Plain Python on one core. Its answers are the ones that all others must equal."""

from functools import partial
from pathlib import Path

import folds
from serving import serve


def compute(work: str, source: str, target: str) -> dict[str, int]:
    with Path(source).open() as file:
        return folds.merge(map(getattr(folds, work), iter(partial(file.readlines, 32 << 20), [])))


serve(compute)
