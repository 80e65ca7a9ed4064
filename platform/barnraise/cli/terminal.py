"""Writing to the terminal. Names, errors and answers are other people's text, and must not steer it."""

import os
import re
import signal
import sys
from codecs import iterdecode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer

from barnraise.errors import Refusal

# Controls but tab and line ends, a carriage return that would overwrite a line, and direction overrides.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n|\\Z)")


def harmless(text: str) -> str:
    """The text with its control characters spelt out, as JSON would spell them."""
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str) -> str:
    return harmless(" ".join(text.split()))


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


@contextmanager
def if_interrupted(message: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(message)
        raise


def write_out(blocks: Iterable[bytes]) -> None:
    """Copy to standard output: byte for byte into a file or pipe, and made harmless for a terminal."""
    if sys.stdout.isatty():
        blocks = (harmless(text).encode() for text in iterdecode(blocks, "utf-8"))
    for block in blocks:
        try:
            sys.stdout.buffer.write(block)
            sys.stdout.buffer.flush()
        except OSError as error:
            # Python flushes once more as it exits, and would report the same failure again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise typer.Exit(128 + signal.SIGPIPE) from None
            raise Refusal(f"The output is incomplete: {error.strerror}.") from error


def write_line(text: str) -> None:
    write_out([f"{text}\n".encode(errors="backslashreplace")])


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, a row a line, so that `awk` and `grep` can read it too."""
    table = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    write_line("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in table))
