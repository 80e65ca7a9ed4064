"""From plain bytes to stretches of whole lines in UTF-8."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

import webencodings

from apps.datasets.reading.binary import refuse_binary
from apps.datasets.reading.sources import Unreadable, peek
from barnraise import limits


class Lines(NamedTuple):
    """Whole lines, each ended by LF. A CR in front of it is still there."""

    data: bytes
    first: int
    total: int


class Batch(NamedTuple):
    """Lines as they are stored: the smallest thing that a chunk is made of."""

    data: bytes
    first_line: int
    records: int
    columns: list[str] | None = None


def count_lines(data: bytes) -> int:
    # Five times as fast as data.count(), which does not use memchr.
    return len(data) - len(data.replace(b"\n", b""))


def without_cr(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def too_long(line: int, remedy: str) -> Unreadable:
    limit = limits.RECORD_BYTES // limits.MIB
    return Unreadable(f"this record is longer than the limit of {limit} MiB. {remedy}", line)


def read_lines(blocks: Iterator[bytes], encoding: str, size: int) -> Iterator[Lines]:
    """Stretches of about `size` bytes, or of one line where that is longer."""
    head, blocks = peek(blocks)
    refuse_binary(head)
    line = 1
    begun: list[bytes | memoryview] = []
    begun_size = 0
    try:
        for block in _as_utf8(blocks, encoding):
            start = 0
            while end := block.rfind(b"\n", start, start + size) + 1 or block.find(b"\n", start) + 1:
                data = b"".join([*begun, memoryview(block)[start:end]])
                if len(data) > limits.RECORD_BYTES and data.index(b"\n") > limits.RECORD_BYTES:
                    raise too_long(line, "Break it into lines.")
                lines = Lines(data, line, count_lines(data))
                yield lines
                line += lines.total
                start, begun, begun_size = end, [], 0
            begun.append(block[start:])
            begun_size += len(block) - start
            if begun_size > limits.RECORD_BYTES:
                raise too_long(line, "Break it into lines.")
    except UnicodeDecodeError as error:
        raise _not_decodable(error, encoding, line, head) from error
    except UnicodeError as error:
        raise Unreadable(f"{error}. Name the byte order, as in --encoding utf-16le.") from error
    if begun_size:
        yield Lines(b"".join([*begun, b"\n"]), line, 1)


def _as_utf8(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    codec = codecs.lookup(encoding or "utf-8")
    texts, _ = webencodings.iter_decode(blocks, webencodings.Encoding(codec.name, codec), errors="strict")
    head, recoded = peek(text.encode() for text in texts)
    if len(head) >= 8 and any(half.count(0) > 0.9 * len(half) for half in (head[:4096:2], head[1:4096:2])):
        raise Unreadable(
            "every other byte is zero, so this is binary data, or UTF-16 without a byte-order mark. "
            "For the latter, use --encoding utf-16le (or utf-16be)."
        )
    # Old Macs and Excel's "CSV (Macintosh)" end lines with CR alone. In any other file a CR is data.
    if b"\n" not in head and b"\r" in head[:-1]:
        return _cr_as_lf(recoded)
    return recoded


def _cr_as_lf(blocks: Iterator[bytes]) -> Iterator[bytes]:
    after_cr = False
    for block in blocks:
        yield without_cr(block.removeprefix(b"\n") if after_cr else block).replace(b"\r", b"\n")
        after_cr = block.endswith(b"\r")


def _not_decodable(error: UnicodeDecodeError, encoding: str, line: int, head: bytes) -> Unreadable:
    if b"\0" in head and error.encoding == "utf-8":
        return Unreadable(
            "this is binary data, not text. Export it as CSV or JSON Lines. "
            "(For UTF-16 without a byte-order mark, use --encoding utf-16le.)"
        )
    before = error.object[: error.start].decode(error.encoding, "replace")
    name = encoding if error.encoding == "charmap" else error.encoding.upper()
    context = before.rpartition("\n")[2][-30:]
    where = f" after “{context}”" if context.isprintable() and context else ""
    return Unreadable(
        f"the byte 0x{error.object[error.start]:02X}{where} is not {name}. Save the file as UTF-8, or name "
        "its encoding with --encoding: windows-1252 is usual for Excel, and latin-1 takes every byte.",
        line + before.count("\n"),
    )
