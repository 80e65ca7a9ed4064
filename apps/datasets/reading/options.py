"""What an owner may say about how their files are to be read."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from barnraise import limits
from barnraise.errors import Refusal

FORMATS = ("lines", "csv", "jsonl")
FORMAT_BY_ENDING = {
    ".csv": "csv",
    ".tsv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
# Python knows these as text encodings, but no file is saved in them, and some yield half characters.
NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}


@dataclass(frozen=True)
class ReadOptions:
    format: str = ""
    encoding: str = ""
    delimiter: str = ""
    header_line: int = 1
    pad_rows: bool = False
    chunk_size: int = limits.CHUNK_BYTES

    def settled(self, names: Sequence[str]) -> "ReadOptions":
        """These options, checked, with the format that the files' names imply if none was given."""
        for_csv = bool(self.delimiter) or self.header_line != 1 or self.pad_rows
        format = self.format or ("csv" if for_csv else _format_of(names))
        delimiter = "\t" if self.delimiter.lower() in ("tab", r"\t") else self.delimiter
        if format not in FORMATS:
            raise Refusal(f"There is no format “{format}”. --format is lines, csv or jsonl.")
        if for_csv and format != "csv":
            raise Refusal("--delimiter, --header-line and --pad-rows are for CSV. Leave them out here.")
        if len(delimiter) > 1 or delimiter in ('"', "\r", "\n", "\0"):
            raise Refusal("--delimiter is one character other than a quote or a line end, or “tab”.")
        if not 1 <= self.header_line < 2**31:
            raise Refusal("--header-line is the number of a line, counted from 1.")
        if not 1 <= self.chunk_size <= limits.LARGEST_CHUNK_BYTES:
            raise Refusal(f"--chunk-size is from 1 to {limits.LARGEST_CHUNK_BYTES:,} bytes.")
        if self.encoding and not _is_encoding(self.encoding):
            raise Refusal(
                f"There is no encoding “{self.encoding}”. "
                "--encoding takes names such as utf-8, windows-1252, latin-1, utf-16le and shift_jis."
            )
        return replace(self, format=format, delimiter=delimiter)


def ending_of(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def _format_of(names: Sequence[str]) -> str:
    examples = {FORMAT_BY_ENDING.get(ending_of(name), "lines"): name for name in names}
    if len(examples) > 1:
        found = " and ".join(f"{name} looks like {format}" for format, name in examples.items())
        raise Refusal(f"A dataset has one format, but {found}. Say which with --format.")
    return next(iter(examples), "lines")


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return codecs.lookup(name).name not in NOT_FOR_FILES
