import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from barnraise import limits, ranking
from barnraise.errors import Refusal
from barnraise.ranking import Order, ordered_offsets
from barnraise.rows import Output, as_text, render_answer


def answer(pairs):
    rows = (json.dumps({"key": k, "value": v}, separators=(",", ":"), ensure_ascii=False) for k, v in pairs)
    return io.BytesIO("".join(f"{row}\n" for row in rows).encode(errors="backslashreplace"))


def rendered(pairs, **options):
    return b"".join(render_answer(answer(pairs), Output(**options)))


def keys(pairs, **options):
    return [json.loads(line)["key"] for line in rendered(pairs, **options).splitlines()]


def table(pairs, **options):
    return list(csv.reader(io.StringIO(rendered(pairs, csv=True, **options).decode(), newline="")))


def ordered_keys(pairs, order, first=None):
    file = answer(pairs)
    offsets = ordered_offsets(file, order, first=first)
    return [json.loads(line)["key"] for line in offsets.lines(file, 0, len(pairs))], offsets.total


def test_without_options_the_bytes_pass_unchanged():
    pairs = [("é", 1e21), ("\ud83d", None)]
    assert rendered(pairs) == answer(pairs).getvalue()


def test_top_puts_the_largest_first_and_equals_in_key_order():
    assert keys([("a", 1), ("b", 10), ("c", 9), ("d", 10)], top=3) == ["b", "d", "c"]


def test_top_ranks_numbers_written_as_text_by_size():
    assert keys([("a", "9"), ("b", "10"), ("c", "-")], top=5) == ["b", "a", "c"]


def test_top_ranks_by_a_field_or_a_position_and_rows_without_it_come_last():
    assert keys([("a", {}), ("b", {"n": -2}), ("c", {"n": 5})], top=3, by="n") == ["c", "b", "a"]
    assert keys([("a", [9, 1]), ("b", [1, 9])], top=1, by="1") == ["b"]


@pytest.mark.parametrize("by", [None, "veiws"])
def test_top_that_cannot_rank_names_the_fields_that_it_could(by):
    with pytest.raises(Refusal, match="--by one of: views, bytes"):
        render_answer(answer([("a", {"views": 1, "bytes": 2})]), Output(top=1, by=by))


def test_by_without_top_is_refused():
    with pytest.raises(Refusal, match="--top"):
        Output(by="views")


def test_an_empty_answer_has_no_top_and_only_a_csv_header():
    assert rendered([], top=3) == b""
    assert table([]) == [["key", "value"]]


def test_csv_has_a_column_for_each_key_element_and_value_field_of_any_row():
    pairs = [("a", 7), (["b", 2], {"n": 1.5}), (["c", 3], {"list": [1, "é"], "ok": True})]
    assert table(pairs) == [
        ["key_1", "key_2", "value", "n", "list", "ok"],
        ["a", "", "7", "", "", ""],
        ["b", "2", "", "1.5", "", ""],
        ["c", "3", "", "", '[1,"é"]', "true"],
    ]


def test_a_field_named_like_the_key_column_keeps_a_column_of_its_own():
    assert table([("a", {"key": 1, "value.key": 2})])[0] == ["key", "value.value.key", "value.key"]


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_csv_keeps_formulas_as_text_in_keys_values_and_the_header(text):
    assert table([(text, {text: text})]) == [["key", f"'{text}"], [f"'{text}", f"'{text}"]]


def test_csv_leaves_negative_numbers_and_awkward_text_as_they_are():
    assert table([(-1, "-2.5"), ('a,"b"\r\nc\0', "x\ry")])[1:] == [["-1", "-2.5"], ['a,"b"\r\nc\0', "x\ry"]]


def test_half_a_surrogate_pair_is_spelt_out():
    assert table([("\ud83d", 1)], top=1)[1] == ["\\ud83d", "1"]
    assert as_text(["\ud83d"]) == '["\\ud83d"]'


def test_csv_with_more_columns_than_a_spreadsheet_holds_is_refused_before_the_first_byte():
    pairs = [(n, {str(n): 1}) for n in range(limits.CSV_COLUMNS)]
    with pytest.raises(Refusal, match="JSON Lines"):
        render_answer(answer(pairs), Output(csv=True))


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("ÉCOLE", ["école"]),
        ("key", ["monkey"]),
        ("value", []),
        ('y "h', ["q"]),
        ('"n":4', ["r"]),
        ("{", ["r"]),
    ],
)
def test_search_finds_the_text_of_keys_and_values_but_not_the_frame_round_them(search, found):
    pairs = [("monkey", 1), ("q", 'say "hi"'), ("r", {"n": 42}), ("école", 2)]
    assert ordered_keys(pairs, Order(search=search)) == (found, len(found))


@given(st.lists(st.integers(-3, 3) | st.text("abé😀", max_size=2), max_size=40), st.booleans())
def test_the_heap_and_the_sort_on_disk_both_give_a_stable_sort(values, descending):
    pairs = list(enumerate(values))
    expected = sorted(pairs, key=lambda pair: (isinstance(pair[1], int), pair[1]), reverse=descending)
    order = Order(sort="value", descending=descending)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "BLOCK_BYTES", 64)
        assert ordered_keys(pairs, order) == ([key for key, _ in expected], len(pairs))
        assert ordered_keys(pairs, order, first=5) == ([key for key, _ in expected[:5]], len(pairs))
