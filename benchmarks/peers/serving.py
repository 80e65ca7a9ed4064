"""A peer stays warm in its own process: a request comes on each line, and its time goes back on one."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path


def serve(compute: Callable[[str, str, str], dict[str, int] | None]) -> None:
    """The clock stops when the answer is in memory, before it is sorted or written out."""
    for line in sys.stdin:
        work, source, target = json.loads(line)
        started = time.perf_counter()
        answer = compute(work, source, target)
        seconds = time.perf_counter() - started
        if answer is not None:
            Path(target).write_text(json.dumps(answer))
        print(f"seconds {seconds}", flush=True)
