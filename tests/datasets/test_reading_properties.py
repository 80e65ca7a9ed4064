"""Whatever is written, and wherever it is cut, the same records come back with their line numbers."""

import csv
import gzip
import io
import json
from contextlib import suppress
from random import Random

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.datasets.reading.plain_rows import as_arrays
from barnraise.errors import Refusal
from tests.datasets.records import read, read_numbered

chunk_sizes = st.integers(1, 400)
line_ends = st.sampled_from(["\n", "\r\n"])
letters = st.characters(codec="utf-8", exclude_characters="\r\n\0")


@settings(max_examples=150)
@given(
    st.lists(st.text(letters, max_size=20)),
    line_ends,
    st.sampled_from(["utf-8", "utf-16"]),
    st.booleans(),
    chunk_sizes,
    st.integers(1, 9),
)
def test_lines_come_back_as_written(lines, end, encoding, packed, chunk_size, block):
    # The long first line carries the rest into blocks that split characters and line ends.
    lines = ["x" * 4090, *lines]
    data = "".join(line + end for line in lines).encode(encoding)
    data = gzip.compress(data, 0) if packed else data
    assert read_numbered("a.txt", data, chunk_size=chunk_size, block=block) == list(enumerate(lines, 1))


@st.composite
def tables(draw):
    width = draw(st.integers(2, 4))
    cells = st.text(draw(st.sampled_from(["aé ", "ab\\\t", 'a,;"\n\r\0\u2028'])), max_size=4)
    return width, draw(st.lists(st.lists(cells, min_size=width, max_size=width), max_size=20))


@settings(max_examples=150)
@given(tables(), st.sampled_from(",;\t§"), chunk_sizes)
def test_rows_come_back_as_a_csv_writer_wrote_them(table, delimiter, chunk_size):
    width, rows = table
    columns = [f"c{number}" for number in range(width)]
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerow(columns)
    expected = []
    for row in rows:
        if any(row):
            expected.append((text.getvalue().count("\n") + 1, dict(zip(columns, row, strict=True))))
        writer.writerow(row)
    data = text.getvalue().encode()
    assert read_numbered("a.csv", data, delimiter=delimiter, chunk_size=chunk_size) == expected


@settings(max_examples=30)
@given(st.integers(), st.sampled_from(",\t\\]"))
def test_the_shortcut_for_regular_rows_reads_only_what_the_parser_reads_alike(seed, delimiter):
    random, taken = Random(seed), 0
    bits = ["", "é", "a", '""', '"a"', '"a,"', '"a""b"', '""""', '"', "\t", "\\", "\0", "\r", '"\n"', " "]

    def cell():
        return "".join(random.choices(bits, [8] * 8 + [1] * 7, k=random.choice([1, 1, 1, 2])))

    for _ in range(300):
        text = "".join(f"{cell()}{delimiter}{cell()}\n" for _ in range(random.randint(1, 2)))
        stored = as_arrays(text.encode(), delimiter.encode(), width=2, rows=text.count("\n"))
        if stored:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
            assert stored == b"".join(orjson.dumps(row) + b"\n" for row in rows if any(row))
            taken += '"' in text
    assert taken > 30


scalars = st.integers(-(2**54), 2**54) | st.integers(2**53 - 2, 2**70) | st.text('09 "\\\n') | st.none()
values = st.recursive(
    scalars | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("1 "), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.lists(values, max_size=6), line_ends, chunk_sizes)
def test_json_comes_back_with_no_integer_that_a_double_would_round(records, end, chunk_size):
    lines = [json.dumps(record) for record in records]
    exact = [json.loads(line, parse_int=lambda n: n if abs(int(n)) > 2**53 else int(n)) for line in lines]
    assert read("a.jsonl", end.join(lines).encode(), chunk_size=chunk_size) == exact


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*(bytes([b]) for b in b'a1,;"\\\n\r\0 []\xe9'), b"\x1f\x8b", b"\xff\xfe"])),
    st.sampled_from(["a.txt", "a.csv", "a.jsonl"]),
    chunk_sizes,
)
def test_junk_is_refused_or_read_alike_at_every_chunk_size(parts, name, chunk_size):
    outcomes = []
    for size in (chunk_size, 4096):
        outcomes.append(None)
        with suppress(Refusal):
            outcomes[-1] = read_numbered(name, b"".join(parts), chunk_size=size)
    assert outcomes[0] == outcomes[1]
