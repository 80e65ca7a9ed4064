"""What Django's storage API lacks."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files.storage import default_storage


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
