"""Files as people save them read like clean ones, or are refused with file, line, cause and remedy."""

import bz2
import gzip
import io
import random
import tarfile
import zipfile
from pathlib import Path

import pytest

from apps.datasets.reading.cutting import cut_files, range_pieces
from apps.datasets.reading.options import ReadOptions
from apps.datasets.reading.sources import file_names
from barnraise import limits
from barnraise.errors import Refusal
from tests.datasets.records import cut, read, read_numbered

CLEAN = [{"id": "1", "n": "2"}, {"id": "3", "n": "4"}]


def refusal(name, data, **options):
    with pytest.raises(Refusal) as caught:
        read(name, data, **options)
    return str(caught.value)


@pytest.mark.parametrize("chunk_size", [*range(1, 12), 64, 4096])
def test_line_ends_are_no_part_of_a_record_at_any_chunk_size(chunk_size):
    assert read("a.txt", b"a\r\nbb\nccc", chunk_size=chunk_size) == ["a", "bb", "ccc"]


def test_empty_lines_are_records_but_the_last_line_end_adds_none():
    assert read("a.txt", b"\na\n\n") == ["", "a", ""]


@pytest.mark.parametrize("inside", ["\u2028", "\x0c", "\0", "\x85", "\x0b", "\r", "\x1c"])
def test_only_a_line_end_ends_a_record(inside):
    assert read("a.txt", f"a{inside}b\n".encode()) == [f"a{inside}b"]


def test_a_line_three_chunks_long_stays_whole():
    line = "x" * 3 * limits.MIB
    assert read("a.txt", f"a\n{line}\nb".encode(), chunk_size=limits.MIB) == ["a", line, "b"]


def test_chunks_are_filled_but_not_beyond_their_size():
    sizes = [chunk.size for chunk in cut("a.txt", b"123456789\n" * 1000, chunk_size=1000)]
    assert sum(sizes) == 10_000
    assert all(850 <= size <= 1000 for size in sizes[:-1])


@pytest.mark.parametrize(
    "data",
    [
        b"id,n\n1,2\n3,4\n",
        b"id,n\r\n1,2\r\n3,4",
        b"id,n\r1,2\r3,4\r",
        "id,n\n1,2\n3,4\n".encode("utf-8-sig"),
        "id,n\n1,2\n3,4\n".encode("utf-16"),
        "\ufeffid\tn\r\n1\t2\r\n3\t4\r\n".encode("utf-16be"),
        gzip.compress(b"id,n\n1,2\n3,4\n"),
        b"id;n\n1;2\n3;4\n",
        b"id\tn\n1\t2\n3\t4\n",
        b"id|n\n1|2\n3|4\n",
        b"sep=;\r\nid;n\r\n1;2\r\n3;4\r\n",
        b'"id","n"\n"1","2"\n"3","4"\n',
        b"\n,\nid,n\n\n1,2\n,\n  \n3,4\n\n\n",
        b" id , n\t\n1,2\n3,4\n",
        b'id, n\n1, "2"\n3, 4\n',
        b'id, n\n1,"2"\n3, 4\n',
        b"id,n,,\n1,2,,\n3,4,,\n",
    ],
)
@pytest.mark.parametrize("chunk_size", [8, 4096])
def test_a_table_reads_the_same_however_it_was_saved(data, chunk_size):
    assert read("a.csv", data, chunk_size=chunk_size) == CLEAN


def test_a_quoted_line_break_neither_ends_a_record_nor_shifts_the_line_numbers():
    assert read_numbered("a.csv", b'k,v\n1,"x\ny"\n2,z\n', chunk_size=8) == [
        (2, {"k": "1", "v": "x\ny"}),
        (4, {"k": "2", "v": "z"}),
    ]


def test_a_space_that_only_some_cells_begin_with_is_data():
    assert read("a.csv", b"k, v\n1, x\n2,y\n") == [{"k": "1", "v": " x"}, {"k": "2", "v": "y"}]


def test_decimal_commas_do_not_hide_the_semicolons():
    assert read("a.csv", b"town;rate, %\nBonn;1,5\nUlm;2\n")[0] == {"town": "Bonn", "rate, %": "1,5"}


def test_a_table_that_reads_two_ways_asks_for_the_delimiter():
    data = b"town;rate, %\nBonn;1,5\n"
    assert "--delimiter" in refusal("a.csv", data)
    assert read("a.csv", data, delimiter=";") == [{"town": "Bonn", "rate, %": "1,5"}]


@pytest.mark.parametrize(
    "data",
    [
        b"Report\n\nid,n\n1,2\n3,4\n",
        b"Report,\n,\nid,n\n1,2\n3,4\n",
        b"Report\n\nid;n\n1;2\n3;4\n",
        b"Report, May\n\nid;n\n1;2\n3;4\n",
        b'"Report\n\nid,n\n1,2\n3,4\n',
    ],
)
def test_a_title_above_the_header_names_the_option_that_passes_it(data):
    assert "--header-line" in refusal("a.csv", data)
    assert read_numbered("a.csv", data, header_line=3, chunk_size=8) == [(4, CLEAN[0]), (5, CLEAN[1])]


def test_a_single_column_is_a_table_too():
    assert read("a.csv", b"name\nAda\n\nBo; Cy\nDi\n") == [{"name": n} for n in ("Ada", "Bo; Cy", "Di")]


def test_a_field_of_200_kb_stays_whole():
    field = "x\n" * 100_000
    assert read("a.csv", f'k,v\n1,"{field}"\n'.encode(), chunk_size=1000) == [{"k": "1", "v": field}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'k,v\n1,2\n3,"x\n4,y\n', "a.csv, line 3: a quote opens in this row and is never closed"),
        (b'k,v\n3,"x\n4,"y"\n', "a.csv, line 2: a quote opens in this row, and text follows"),
        (b"k,v\n1,2\n3,4,5\n", "a.csv, line 3: this row has 3 cells, but the header on line 1 names 2"),
        (b"k,v\n1,2\nTotal\n", "a.csv, line 3: this row has 1 cell"),
        (b"k,v,\n1,2,3\n", "a.csv, line 2: this row has 3 cells"),
        (b"\nk,v, k\n1,2,3\n", "a.csv, line 2: columns 1 and 3 are both called “k”"),
        (b"k,v\n1,2\r3\n", "a.csv, line 2: a cell holds a carriage return"),
    ],
)
@pytest.mark.parametrize("chunk_size", [8, 4096])
def test_a_broken_table_is_refused_with_its_line(data, message, chunk_size):
    assert refusal("a.csv", data, chunk_size=chunk_size).startswith(message)


def test_short_rows_are_filled_up_only_on_request():
    assert "--pad-rows" in refusal("a.csv", b"k,v\n1\n")
    assert read("a.csv", b"k,v\n1\n", pad_rows=True) == [{"k": "1", "v": ""}]


def test_a_header_line_past_the_end_is_refused():
    assert "ends with line 2" in refusal("a.csv", b"k,v\n1,2\n", header_line=9)


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.txt", b""), ("a.csv", b""), ("a.csv", b"k,v\n"), ("a.jsonl", b"\n"), ("a.gz", gzip.compress(b""))],
)
def test_a_file_without_records_makes_no_chunk(name, data):
    assert cut(name, data) == []


def test_another_encoding_is_refused_until_it_is_named():
    data = b"ok\n" * 200_000 + b"caf\xe9\n"
    message = refusal("a.txt", data)
    assert message.startswith("a.txt, line 200001: the byte 0xE9 after “caf” is not UTF-8")
    assert "--encoding" in message
    assert read("a.txt", data, encoding="windows-1252")[-1] == "café"


def test_a_byte_order_mark_outranks_the_named_encoding():
    assert read("a.txt", "café\n".encode("utf-8-sig"), encoding="windows-1252") == ["café"]


@pytest.mark.parametrize("encoding", ["", "utf-16"])
def test_utf16_without_its_mark_is_not_taken_for_text_full_of_zeros(encoding):
    data = "hello\n".encode("utf-16le")
    assert "--encoding utf-16le" in refusal("a.txt", data, encoding=encoding)
    assert read("a.txt", data, encoding="utf-16le") == ["hello"]


def test_every_member_of_a_gzip_file_is_read():
    assert read("a.gz", gzip.compress(b"a\n") + gzip.compress(b"b\n")) == ["a", "b"]


def test_a_gzip_file_that_is_cut_off_anywhere_is_refused():
    packed = gzip.compress(b"a\n") + (second := gzip.compress(b"b\n"))
    for size in set(range(2, len(packed))) - {len(packed) - len(second)}:
        assert "a.gz: this gzip file is" in refusal("a.gz", packed[:size])


def test_a_gzip_file_with_a_wrong_checksum_is_refused():
    assert "damaged" in refusal("a.gz", gzip.compress(b"a\n")[:-8] + bytes(8))


def test_integers_beyond_2_to_the_53_become_strings_and_nothing_else_does():
    data = (
        b"[9007199254740992, 9007199254740993, -9007199254740993, 1" + b"0" * 5000 + b"]\n"
        b'{"a \\" 9007199254740993": 0.12345678901234567890, "b": 12345678901234567890.5}\n'
        b'["\\\\", 12345678901234567890, 1e-12345678901234567890]\n'
        b"12345678901234567890"
    )
    assert read("a.jsonl", data) == [
        [9007199254740992, "9007199254740993", "-9007199254740993", "1" + "0" * 5000],
        {'a " 9007199254740993': 0.12345678901234567890, "b": 12345678901234567890.5},
        ["\\", "12345678901234567890", 0],
        "12345678901234567890",
    ]


def test_blank_json_lines_are_passed_over_and_half_an_emoji_is_kept():
    assert read_numbered("a.jsonl", b'1\r\n\r\n \n"\\ud83d"\r\n') == [(1, 1), (4, "\ud83d")]


@pytest.mark.parametrize(
    "line", [b"{'a': 1}", b"NaN", b"1 2", b"1e999", b'{"a":', b"{12345678901234567890:1}"]
)
def test_a_line_that_is_not_json_is_named(line):
    assert refusal("a.jsonl", b"1\n" + line + b"\n").startswith("a.jsonl, line 2: this is not JSON")


@pytest.mark.parametrize("data", [b'[{"a": 1}, {"a": 2}]', b'{\n  "a": 1\n}\n'])
def test_a_json_document_is_not_taken_for_json_lines(data):
    assert "jq -c" in refusal("a.json", data)


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "<x/>")
    return file.getvalue()


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (zipped("[Content_Types].xml", "_rels/.rels", "xl/workbook.xml"), "spreadsheet (xlsx)"),
        (zipped("a.csv"), "zip archive"),
        (tarred(), "tar archive"),
        (bz2.compress(b"a\n"), "bz2 archive"),
        (b"%PDF-1.7\n", "document (pdf)"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary file (png)"),
        (b"PAR1\x15\x04", "binary file (parquet)"),
        (random.Random(1).randbytes(5000), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_binary_file_is_called_what_it_is(data, words):
    assert words in refusal("a.csv", data)


def test_text_that_begins_like_a_binary_file_is_text():
    assert read("a.txt", b"BMW\nMZ\n") == ["BMW", "MZ"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"format": "xml"}, "--format"),
        ({"encoding": "klingon"}, "--encoding"),
        ({"encoding": "base64"}, "--encoding"),
        ({"delimiter": "ab"}, "--delimiter"),
        ({"format": "lines", "delimiter": ";"}, "for CSV"),
        ({"header_line": 0}, "--header-line"),
        ({"chunk_size": 0}, "--chunk-size"),
    ],
)
def test_an_option_that_makes_no_sense_is_named(options, words):
    assert words in refusal("a.txt", b"a\n", **options)


def test_files_of_two_formats_need_the_format_said():
    with pytest.raises(Refusal, match="--format"):
        ReadOptions().settled(["a.csv", "b.jsonl.gz"])


def test_a_chunk_never_spans_two_files_and_each_has_its_own_header(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2")
    (tmp_path / "b.csv").write_text("y;x\n3;4\n5;6\n")
    pieces = [piece for piece, _ in cut_files(sorted(tmp_path.iterdir()), ReadOptions())]
    assert [(p.file, p.columns, p.first_record, p.records) for p in pieces] == [
        ("a.csv", ["x", "y"], 0, 1),
        ("b.csv", ["y", "x"], 1, 2),
    ]


def test_files_of_one_name_are_told_apart_by_their_folders():
    assert file_names([Path("logs/may/a.log"), Path("logs/june/a.log")]) == ["may/a.log", "june/a.log"]
    assert file_names([Path("logs/a.log"), Path("b.log")]) == ["a.log", "b.log"]


@pytest.mark.parametrize("n", [0, 1, 10, 1_000_001, 10**10, 10**15 - 1])
def test_a_range_is_covered_exactly_by_few_chunks(n):
    pieces = list(range_pieces(n))
    assert len(pieces) <= 10_000
    assert [0, *(piece.first_record + piece.records for piece in pieces)] == [
        *(piece.first_record for piece in pieces),
        n,
    ]
