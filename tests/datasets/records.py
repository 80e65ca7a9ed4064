"""Reads stored chunks back by the documented format alone, as a worker does."""

import gzip
import json

from apps.datasets.reading.cutting import Source, cut_sources
from apps.datasets.reading.options import ReadOptions
from apps.datasets.reading.sources import BLOCK_BYTES


def numbered_records(piece, packed):
    *lines, rest = gzip.decompress(packed).decode().split("\n")
    assert rest == ""
    numbered = list(enumerate(lines, piece.first_line))
    if piece.format != "lines":
        numbered = [(number, json.loads(line)) for number, line in numbered if line]
    if piece.format == "csv":
        numbered = [(number, dict(zip(piece.columns, row, strict=True))) for number, row in numbered]
    assert len(numbered) == piece.records > 0
    return numbered


def cut(name, data, block=BLOCK_BYTES, **options):
    # Only the first block is looked at to tell what a file is, so it always comes whole.
    blocks = [data[:BLOCK_BYTES]] if block == BLOCK_BYTES else [data[:4096]]
    blocks += [data[at : at + block] for at in range(len(blocks[0]), len(data), block)]
    source = Source(name, filter(None, blocks))
    return list(cut_sources([source], ReadOptions(**options).settled([name])))


def read_numbered(name, data, **options):
    numbered = []
    for number, chunk in enumerate(cut(name, data, **options)):
        assert (chunk.number, chunk.piece.first_record) == (number, len(numbered))
        numbered += numbered_records(chunk.piece, chunk.packed())
    return numbered


def read(name, data, **options):
    return [record for _, record in read_numbered(name, data, **options)]
