"""Regular CSV as JSON arrays, by replacing bytes. Whatever is irregular is left to the parser."""

from operator import itemgetter

NEEDS_NO_ESCAPE = bytes(range(32, 256)).replace(b"\\", b"")
# Stands in for quoted text while the text round it is rewritten.
MARK = b"\0"


def as_arrays(data: bytes, delimiter: bytes, *, width: int, rows: int) -> bytes | None:
    """None unless each line is a row of `width` cells, some with text, and none with anything to escape."""
    if width == 1 or MARK in data:
        return None
    parts = data.split(b'"') if b'"' in data else [data]
    quoted, bare = parts[1::2], MARK.join(parts[::2])
    skeleton = bare.translate(None, NEEDS_NO_ESCAPE.replace(delimiter, b"") + MARK)
    if len(skeleton) != width * rows or skeleton != (delimiter * (width - 1) + b"\n") * rows:
        return None
    arrays = b'["%s"]\n' % bare[:-1].replace(delimiter, b'","').replace(b"\n", b'"]\n["')
    if quoted:
        between = arrays.split(MARK)
        if not _fill_cells(between) or b"".join(quoted).translate(None, NEEDS_NO_ESCAPE):
            return None
        # Two quoted texts with nothing between them are one cell, with a quote in it.
        parts[::2] = between if all(between) else [text or b'\\"' for text in between]
        arrays = b"".join(parts)
    return None if b'[%s""]' % (b'"",' * (width - 1)) in arrays else arrays


def _fill_cells(between: list[bytes]) -> bool:
    """Whether the quoted texts begin and end where cells do, judged by the JSON that lies between them."""
    texts = list(filter(None, between))
    neighbours = bytes(map(itemgetter(-1), texts[:-1])) + bytes(map(itemgetter(0), texts[1:]))
    return not neighbours.strip(b'"')
