"""What goes into the sandbox and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from barnraise import limits

# How zlib is asked for gzip, in which chunks and side files are stored.
GZIP_WINDOW = 31


class JobError(Exception):
    """The job's own fault. The message is for its owner, and names the line of code and the record."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


class CorruptChunk(Exception):
    """The stored bytes are not the chunk that the piece describes."""


class SandboxLost(Exception):
    """The Deno child keeps dying through no fault of the job, so the work should be tried again later."""


@dataclass(frozen=True)
class Program:
    code: str
    params: dict[str, str] = field(default_factory=dict)
    seed: int = 0
    skip_bad: int = 0
    side_files: Mapping[str, bytes] = field(default_factory=dict)
    # A program with a key stays loaded between calls, and its side files are read only when it is loaded.
    key: str = ""
    parts: int = 1

    def as_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "params": dict(sorted(self.params.items())),
            "seed": self.seed,
            "skipBad": self.skip_bad,
            "parts": max(self.parts, 1),
            "sideFiles": sorted(self.side_files),
            "limits": {
                "recordSeconds": limits.RECORD_SECONDS,
                "outputBytes": limits.OUTPUT_BYTES,
                "nesting": limits.NESTING,
                "keyValues": limits.KEY_VALUES,
                "keyBytes": limits.KEY_BYTES,
                "counters": limits.COUNTERS,
                "logLength": limits.LOG_LENGTH,
            },
        }


@dataclass(frozen=True)
class Piece:
    """Where a chunk lies in its dataset. `format` is lines, csv, jsonl or range."""

    format: str
    file: str
    columns: Sequence[str] | None
    first_line: int
    first_record: int
    records: int

    def as_json(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "file": self.file,
            "columns": list(self.columns or ()),
            "firstLine": self.first_line,
            "firstRecord": self.first_record,
            "records": self.records,
        }


@dataclass(frozen=True)
class Mapped:
    """One schedule entry's map output, and the milliseconds spent on init, map, group and combine."""

    output: bytes
    timings: dict[str, float]
    log: str = ""
