"""From a file as it was saved to its plain bytes."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from barnraise import limits
from barnraise.errors import Refusal

# Small enough to stay in the processor's cache through decoding, checking and counting.
BLOCK_BYTES = 256 * limits.KIB
# The stubs take isal_zlib.error for an instance.
BAD_GZIP = cast(tuple[type[Exception], ...], (EOFError, igzip.BadGzipFile, isal_zlib.error))
GZIP_MAGIC = b"\x1f\x8b"
# A small file may pack as well as it likes: the harm is in what a large one grows to.
FREE_EXPANSION = 64 * limits.MIB


class Unreadable(Refusal):
    """What is wrong inside a file. Whoever knows the file's name puts it in front."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

    def in_file(self, name: str) -> Refusal:
        return Refusal(f"{name}, line {self.line}: {self}" if self.line else f"{name}: {self}")


class BlockStream(io.RawIOBase):
    """Blocks of bytes as one file, which knows how much of it has been read."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = iter(blocks)
        self._rest = memoryview(b"")
        self.consumed = 0

    def read(self, size: int = -1, /) -> bytes:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(size, 16 * limits.KIB)
        taken, self._rest = self._rest[:size], self._rest[size:]
        self.consumed += len(taken)
        return bytes(taken)

    def readinto(self, buffer: memoryview, /) -> int:  # type: ignore[override]
        taken = self.read(len(buffer))
        buffer[: len(taken)] = taken
        return len(taken)


def file_names(paths: Sequence[Path]) -> list[str]:
    """What jobs see as `context.file`: the base names, with as much of the folders as tells them apart."""
    names = [path.name for path in paths]
    whole = [Path(os.path.normpath(path.absolute())) for path in paths]
    if len(set(names)) == len(set(whole)):
        return names
    common = os.path.commonpath(whole)
    return [path.relative_to(common).as_posix() for path in whole]


def blocks_of(file: BinaryIO, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    return iter(partial(file.read, size), b"")


def read_path(path: Path, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from blocks_of(file, size)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from error


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first block, and all blocks with the first among them."""
    head = next(blocks, b"")

    def again() -> Iterator[bytes]:
        if head:
            yield head
        yield from blocks

    return head, again()


def unpack(blocks: Iterator[bytes]) -> Iterator[bytes]:
    head, blocks = peek(blocks)
    return _gunzip(blocks) if head.startswith(GZIP_MAGIC) else blocks


def _gunzip(blocks: Iterator[bytes]) -> Iterator[bytes]:
    packed = BlockStream(blocks)
    unpacked = 0
    try:
        with igzip.open(packed) as file:
            for block in blocks_of(file):
                unpacked += len(block)
                if unpacked > max(FREE_EXPANSION, limits.GZIP_EXPANSION * packed.consumed):
                    raise Unreadable(
                        f"it unpacks to more than {limits.GZIP_EXPANSION} times its size, which is the "
                        "limit. If that is as it should be, unpack it first."
                    )
                yield block
    except EOFError as error:
        raise Unreadable("this gzip file is cut off. Download or pack it again.") from error
    except BAD_GZIP as error:
        raise Unreadable(f"this gzip file is damaged ({error}). Download or pack it again.") from error
