"""What Django's storage API lacks."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage


class DiskStorage(FileSystemStorage):
    """Django's own, but that a backup can make deleting wait while it notes which files there are."""

    def delete(self, name: str) -> None:
        with _locked(Path(self.location), fcntl.LOCK_SH):
            super().delete(name)


@contextmanager
def nothing_deleted() -> Iterator[None]:
    with _locked(Path(settings.MEDIA_ROOT), fcntl.LOCK_EX):
        yield


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def writing(name: str) -> Iterator[IO[bytes]]:
    """A seekable file that is stored under this unused name when the block ends.

    What a killed writer leaves is in that name's folder, and goes when the folder is tidied.
    """
    if settings.STORAGE_IS_REMOTE:
        with tempfile.TemporaryFile() as file:
            yield file
            default_storage.save(name, File(file))
        return
    try:
        # Saved empty first, which makes its folders and sets its permissions.
        with Path(default_storage.path(default_storage.save(name, ContentFile(b"")))).open("r+b") as stored:
            yield stored
    except Exception:
        default_storage.delete(name)
        raise


def make_durable(name: str) -> None:
    """Wait until a file would outlast a power cut. For what cannot simply be computed again."""
    if isinstance(default_storage, FileSystemStorage):
        with default_storage.open(name) as file:
            os.fsync(file.fileno())


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """The folders and files in a folder; one that was never written to is empty."""
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []


def delete_folder(folder: str) -> None:
    folders, files = list_folder(folder)
    for name in folders:
        delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    # A late writer may have put a file there since; the sweep comes back for it.
    with suppress(OSError):
        default_storage.delete(folder)


def storage_origin() -> str:
    """Where browsers fetch chunks from, if that is not Barnraise itself. A page's CSP must allow it."""
    if not settings.STORAGE_IS_REMOTE:
        return ""
    link = urlsplit(default_storage.url("chunk"))
    return f"{link.scheme}://{link.netloc}"
