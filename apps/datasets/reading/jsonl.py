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
# Not an exponent, nor the start of a float, nor a bare key, which quotes would make valid.
INTEGER = re.compile(rb"(?<![eE+])-?([1-9]\d*+)(?![.eE]|\s*+:)")
SURROGATE_ESCAPE = re.compile(rb"\\u[dD]")
ARRAY_REMEDY = "Convert a JSON array with: jq -c '.[]' FILE > FILE.jsonl"
DOCUMENT_REMEDIES = {b"[": ARRAY_REMEDY, b"{": "Put each value on one line with: jq -c . FILE > FILE.jsonl"}
LINE_REMEDY = "Mend the line, or use --format lines and JSON.parse in map, where --skip-bad applies."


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
        remedy = DOCUMENT_REMEDIES.get(line.strip(), LINE_REMEDY)
        raise Unreadable(
            f"this is not JSON ({error.msg} at column {error.colno}). {remedy}", number
        ) from error
    return line


def _quote_long_integers(data: bytes) -> bytes:
    shape = (b" " + data).translate(SHAPE)
    if LONG_NUMBER not in shape:
        return data
    # With the escapes blanked out, an odd number of quotes before a place means that it is in a string.
    unescaped = data.replace(b"\\\\", b"  ").replace(b'\\"', b"  ")
    parts = []
    copied = counted = quotes = 0
    found = -1
    while (found := shape.find(LONG_NUMBER, found + 1)) >= 0:
        quotes += unescaped.count(b'"', counted, found)
        counted = found
        integer = INTEGER.match(data, found - data.endswith(b"-", 0, found))
        # Seventeen digits are beyond the limit whatever follows, and int() refuses thousands of them.
        if integer and quotes % 2 == 0 and int(integer[1][:17]) > LARGEST_EXACT:
            parts += [data[copied : integer.start()], integer[0]]
            copied = integer.end()
    return b'"'.join([*parts, data[copied:]])
