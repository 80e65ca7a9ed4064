"""Sending a file as it is read."""

from collections.abc import AsyncIterator, Iterator
from typing import IO

from asgiref.sync import sync_to_async


async def stream(blocks: Iterator[bytes], file: IO[bytes]) -> AsyncIterator[bytes]:
    # Under Daphne, Django would read a plain iterator to its end before it sent a byte.
    take = sync_to_async(lambda: next(blocks, None))
    with file:
        while (block := await take()) is not None:
            yield block
