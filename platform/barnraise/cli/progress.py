"""Progress on standard error: news as lines and, in a terminal, a bar below them."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from barnraise.cli.terminal import one_line, say

if TYPE_CHECKING:
    from rich.progress import Progress

# What ends sooner shows no bar, and does not pay for importing one.
QUIET_SECONDS = 0.4


class Bar:
    def __init__(self, stack: ExitStack) -> None:
        self.visible = sys.stderr.isatty()
        self._stack = stack
        self._began = time.monotonic()
        self._progress: Progress | None = None
        self._news = ""

    def show(self, label: str, done: float, total: float, note: str = "") -> None:
        if not self.visible or time.monotonic() - self._began < QUIET_SECONDS:
            return
        self._progress = self._progress or _new_progress()
        task = self._progress.tasks[0]
        task.total = total or None  # `update` takes None for "unchanged".
        self._progress.update(task.id, description=label, completed=done, note=one_line(note))
        if not self._progress.live.is_started:
            self._stack.enter_context(self._progress)

    def tell(self, news: str) -> None:
        if news and news != self._news:
            say(news)
        self._news = news or self._news


@contextmanager
def progress_bar() -> Iterator[Bar]:
    with ExitStack() as stack:
        yield Bar(stack)


def in_bytes(size: float) -> str:
    from rich.filesize import decimal

    return decimal(int(size))


def _new_progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    progress.add_task("", note="")
    return progress
