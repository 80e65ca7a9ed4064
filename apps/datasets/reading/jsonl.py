"""JSON Lines: every line is checked once, here, so that no job stumbles over one."""

import re
from collections import deque
from collections.abc import Iterator

import orjson

from apps.datasets.reading.sources import Unreadable
from apps.datasets.reading.text import Batch, Lines, without_cr

LARGEST_EXACT = 2**53
# Maps a text to its shape: "0" a digit, "." what puts digits inside a fraction or a string, " " the rest.
SHAPE = bytes(48 if byte in b"0123456789" else 46 if byte in b'."' else 32 for byte in range(256))
LONG_NUMBER = b" " + b"0" * len(str(LARGEST_EXACT))
# An unclosed string matches to the line's end, or each of its quotes would start a search of its own.
STRING_OR_NUMBER = re.compile(
    rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?|-?([1-9]\d*+)([.eE][-+.eE\d]*+|\s*+:)?|\d[\d.]*+'
)
SURROGATE_ESCAPE = re.compile(rb"\\u[dD]")
ARRAY_REMEDY = "Convert a JSON array with: jq -c '.[]' FILE > FILE.jsonl"


def read_jsonl(stretches: Iterator[Lines], *, may_be_document: bool) -> Iterator[Batch]:
    for data, first, total in stretches:
        if may_be_document and first == 1 and data.lstrip().startswith(b"["):
            raise Unreadable(
                f"this is a JSON array, not a value a line. {ARRAY_REMEDY} "
                "(If each line is an array of its own, give the file the ending .jsonl.)"
            )
        data = without_cr(data)
        lines = data.split(b"\n")[:-1]
        try:
            deque(map(orjson.loads, lines), maxlen=0)
            records = total
        except orjson.JSONDecodeError:
            lines = [line and _checked(line, number) for number, line in enumerate(lines, first)]
            data, records = b"\n".join(lines) + b"\n", total - lines.count(b"")
        yield Batch(_quote_long_integers(data), first, records)


def _checked(line: bytes, number: int) -> bytes:
    if line.isspace():
        return b""
    try:
        # JavaScript reads half a surrogate pair and an integer of any length; orjson takes neither.
        orjson.loads(SURROGATE_ESCAPE.sub(rb"\\u0", _quote_long_integers(line)))
    except orjson.JSONDecodeError as error:
        remedy = (
            "Each line must be one whole value: jq -c . FILE puts a formatted file so."
            if line.strip() in (b"{", b"[")
            else "Mend the line, or use --format lines and JSON.parse in map, where --skip-bad applies."
        )
        raise Unreadable(
            f"this is not JSON ({error.msg} at column {error.colno}). {remedy}", number
        ) from error
    return line


def _quote_long_integers(data: bytes) -> bytes:
    shape = (b" " + data).translate(SHAPE)
    parts, done = [], 0
    while (found := shape.find(LONG_NUMBER, done)) >= 0:
        start = data.rfind(b"\n", 0, found) + 1
        end = data.find(b"\n", found) + 1 or len(data)
        parts += [data[done:start], STRING_OR_NUMBER.sub(_quoted_if_inexact, data[start:end])]
        done = end
    return b"".join([*parts, data[done:]])


def _quoted_if_inexact(token: re.Match[bytes]) -> bytes:
    digits, more = token.groups()
    # Seventeen digits are beyond the limit whatever follows, and int() refuses thousands of them.
    inexact = digits and not more and int(digits[:17]) > LARGEST_EXACT
    return b'"%s"' % token[0] if inexact else token[0]
