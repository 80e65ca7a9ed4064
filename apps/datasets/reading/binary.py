"""Telling an owner what a file is when it is not text."""

import re

import filetype

from apps.datasets.reading.sources import Unreadable

CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a]")
SPREADSHEETS = {"xls", "xlsx", "ods"}
DOCUMENTS = {"doc", "docx", "odt", "pdf", "ppt", "pptx", "odp", "epub"}
ARCHIVES = {"zip", "tar", "rar", "7z", "bz2", "xz", "zst", "lz4", "lz", "gz", "Z"}


def refuse_binary(head: bytes) -> None:
    """Say what a file is, if its first bytes are those of a known kind that is not text."""
    # Text may begin like such a file ("BM", "MZ", "ID3"), but it does not go on with control bytes.
    if not CONTROL_BYTE.search(head, 0, 4096) and not head.startswith(b"%PDF-"):
        return
    ending = "parquet" if head.startswith(b"PAR1") else filetype.guess_extension(head)
    if ending in SPREADSHEETS:
        raise Unreadable(f"this is a spreadsheet ({ending}), not text. Save the sheet as “CSV UTF-8”.")
    if ending in DOCUMENTS:
        raise Unreadable(f"this is a document ({ending}), not plain text. Save it as text.")
    if ending in ARCHIVES:
        raise Unreadable(f"this is a {ending} archive, not text. Unpack it and add the files in it.")
    # A byte-order mark of UTF-16 also passes for the start of an MP3 frame.
    if ending and not head.startswith(b"\xff\xfe"):
        raise Unreadable(f"this is a binary file ({ending}), not text. Export it as CSV or JSON Lines.")
