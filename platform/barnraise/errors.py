"""Refusals, which every interface shows to its user as they are."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class Refusal(Exception):
    """A request that cannot be met. The message names the cause and the remedy."""


class DiskFull(Refusal):
    """Nothing is wrong with the request, and it may be repeated once there is room."""

    def __init__(self) -> None:
        super().__init__(
            "The server's disk is full. Free some space, for example by deleting old jobs and datasets, "
            "and try again. What has been uploaded is kept."
        )


def means_full_disk(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def refusing_when_full() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if means_full_disk(error):
            raise DiskFull from error
        raise


def storable(text: str) -> str:
    """JavaScript's strings can hold NUL and lone surrogates, and Postgres takes neither."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\u0000")
