"""The chunk grid in a terminal."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from barnraise.cli.terminal import write_line

Draw = Callable[[str, str], None]

# By the API's letter. Where one mark stands for several cells, the first here that any of them has wins.
MARKS = {
    "f": ("x", "bold red", "failed or cancelled"),
    "c": ("▒", "blue", "being computed"),
    "k": ("?", "cyan", "awaits confirmation"),
    "w": ("·", "bright_black", "waiting"),
    "d": ("█", "green", "done"),
}


def draw_grid(cells: str, width: int, height: int) -> Text:
    each = max(1, math.ceil(len(cells) / (width * height)))
    grid = Text()
    for number, start in enumerate(range(0, len(cells), each)):
        group = cells[start : start + each]
        mark, style, _ = next(MARKS[letter] for letter in MARKS if letter in group)
        grid.append("\n" if number and number % width == 0 else "").append(mark, style)
    grid.append("\n")
    for mark, style, meaning in reversed(MARKS.values()):
        grid.append(mark, style).append(f" {meaning}  ")
    return grid.append(f"\nEach mark stands for {each:,} chunks." if each > 1 else "")


@contextmanager
def live_grid() -> Iterator[Draw]:
    console = Console()
    with Live(console=console, auto_refresh=False) as live:

        def draw(facts: str, cells: str) -> None:
            height = max(1, console.height - len(Text(facts).wrap(console, console.width)) - 5)
            live.update(Text(f"{facts}\n\n") + draw_grid(cells, console.width, height), refresh=True)

        yield draw


@contextmanager
def plain_grid() -> Iterator[Draw]:
    """For a file or pipe: a new picture whenever it differs from the last."""
    last = ""

    def draw(facts: str, cells: str) -> None:
        nonlocal last
        picture = f"{facts}\n\n{draw_grid(cells, 80, 10).plain}\n"
        if picture != last:
            write_line(picture)
        last = picture

    yield draw
