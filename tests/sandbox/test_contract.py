"""What a job can rely on."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.sandbox.outputs import summarize
from apps.sandbox.work import Program
from tests.sandbox.running import ADDER, SUM, answer, chunk_of, chunks_of, failure, mapped, numbers, value_of

ECHO = "function map(record, emit, context) { emit(context.line, record); }"
BY_PARITY = "function map(line, emit) { emit(line % 2, line); }\n"
DIGITS = chunks_of(list("123456"), 4)


def test_a_line_is_one_record_whatever_it_holds():
    lines = ["\ufeffa", "", "b\u2028c\x0cd\0e", "😀"]
    assert answer(ECHO, chunk_of(lines)) == list(enumerate(lines, 1))


def test_csv_rows_are_objects_and_padding_keeps_their_line_numbers():
    columns = ["id", "__proto__", 'say "x"']
    rows = [["1", "", "a,b"], ['","', "\\", "x\ny"], ["3", "é", ""]]
    first, second, third = (json.dumps(row, separators=(",", ":"), ensure_ascii=False) for row in rows)
    found = answer(ECHO, chunk_of([first, second, "", "", third, ""], "csv", columns))
    assert found == [
        (line, dict(zip(columns, row, strict=True))) for line, row in zip([1, 2, 5], rows, strict=True)
    ]


def test_json_lines_are_parsed():
    assert answer(ECHO, chunk_of(['{"a":[1]}', "", "null"], "jsonl")) == [(1, {"a": [1]}), (3, None)]


def test_a_range_of_a_chunk_counts_records_and_not_padding():
    output = mapped(Program(ECHO), chunk_of(["1", "", "2", "", "3", "4"], "jsonl"), 1, 3).output
    assert output.endswith(b"[[3,5],[2,3]]\n")


def test_a_range_dataset_gives_its_numbers():
    assert answer("function map(n, emit) { emit(n, null); }", numbers(2, first=2**40)) == [
        (2**40, None),
        (2**40 + 1, None),
    ]


def test_names_of_built_in_properties_are_keys_like_any_other():
    code = "function map(line, emit) { for (const word of line.split(' ')) emit(word, 1); }" + SUM
    found = answer(code, chunk_of(["constructor __proto__ toString"]))
    assert found == [("__proto__", 1), ("constructor", 1), ("toString", 1)]


def test_keys_differ_by_type_but_zero_has_no_sign():
    code = """function map(_, emit) {
      for (const key of [1, '1', [1], ['1'], '[1]', 0, -0, [0], [-0]]) emit(key, 1);
    }"""
    assert answer(code + SUM) == [(0, 2), (1, 1), ("1", 1), ("[1]", 1), ([0], 2), ([1], 1), (["1"], 1)]


def test_with_neither_function_every_pair_comes_out_in_input_order():
    assert answer(BY_PARITY, *DIGITS) == [(0, "2"), (0, "4"), (0, "6"), (1, "1"), (1, "3"), (1, "5")]


def test_reduce_alone_gets_every_value_in_input_order():
    code = BY_PARITY + "const reduce = (key, values) => values;"
    assert answer(code, *DIGITS) == [(0, ["2", "4", "6"]), (1, ["1", "3", "5"])]


def test_combine_folds_in_input_order_and_reduce_then_gets_the_fold():
    assert answer(BY_PARITY + SUM, *DIGITS) == [(0, "246"), (1, "135")]
    code = BY_PARITY + SUM + "const reduce = (key, values) => `<${values.join('')}>`;"
    assert answer(code, *DIGITS) == [(0, "<246>"), (1, "<135>")]


def test_a_key_whose_reduce_returns_nothing_is_left_out():
    assert answer(BY_PARITY + "function reduce(key) { if (key) return null; }", *DIGITS) == [(1, None)]


def test_reduce_cannot_alter_its_key():
    code = "function map(_, emit) { emit([1, 2], 0); }\nfunction reduce(key) { return key.pop(); }"
    assert answer(code) == [([1, 2], 2)]


def test_emit_takes_a_snapshot_of_key_and_value():
    code = """
        const key = ["a"], value = {seen: [0]};
        function map(n, emit) {
          value.seen[0] = n; key[0] = "a";
          emit(key, value);
          key[0] = "changed";
        }
        function combine(a, b) { a.seen.push(...b.seen); return a; }"""
    assert answer(code, numbers(3)) == [(["a"], {"seen": [0, 1, 2]})]


def test_values_keep_odd_field_names_and_lone_surrogates():
    found = value_of("""JSON.parse('{"__proto__": {"constructor": "\\\\ud800"}}')""")
    assert found == {"__proto__": {"constructor": "\ud800"}}
    assert value_of("Object.assign(Object.create(null), {a: 1})") == {"a": 1}


def test_a_job_may_add_to_the_built_in_prototypes():
    code = "Object.prototype.extra = () => 1; function map(_, emit) { emit(0, {a: [1]}); }"
    assert answer(code) == [(0, {"a": [1]})]


def test_the_context_has_the_parameters_and_the_place():
    code = """function map(line, emit, c) {
      emit(line, [c.params.size, c.params.toString ?? null, c.file, c.line]);
    }"""
    found = answer(code, chunk_of(["a"], first=40), params={"size": "3"})
    assert found == [("a", ["3", None, "data.txt", 41])]


def test_setup_runs_before_map_and_before_reduce():
    code = """
        let names;
        function setup(context) { names = JSON.parse(context.text("names.json")); }
        function map(n, emit) { emit(names[n], 0); }
        function reduce() { return names.length; }"""
    assert answer(code, numbers(2), side_files={"names.json": '\ufeff["é","b"]'.encode()}) == [
        ("b", 2),
        ("é", 2),
    ]


@pytest.mark.parametrize(
    "setup",
    [
        "function setup(c) { wasm = new WebAssembly.Instance(new WebAssembly.Module(c.bytes('add.wasm'))); }",
        "async function setup(c) { wasm = (await WebAssembly.instantiate(c.bytes('add.wasm'))).instance; }",
    ],
)
def test_a_side_file_can_be_webassembly(setup):
    code = f"let wasm; {setup} function map(n, emit) {{ emit(n, wasm.exports.add(n, 40)); }}"
    assert answer(code, numbers(1, first=2), side_files={"add.wasm": ADDER}) == [(2, 42)]


def test_init_turns_a_chunk_into_records():
    code = "const init = (text) => text.trim().split('\\n\\n'); function map(p, emit) { emit(p, 1); }"
    assert answer(code, chunk_of(["a", "b", "", "c"])) == [("a\nb", 1), ("c", 1)]


def test_counters_count_records_and_not_workers():
    code = """
        function setup(context) { context.count("setups"); }
        function map(n, emit, context) { context.count("records"); context.count("__proto__", n / 2); }"""
    assert summarize(mapped(Program(code), numbers(4)).output).counters == {"records": 4, "__proto__": 3}


def test_a_skipped_record_leaves_no_pairs_and_no_counts():
    code = """function map(line, emit, context) {
          emit("records", 1);
          context.count("seen");
          if (line === "null") null.x;
          emit("sum", Number(line));
        }"""
    chunk = chunk_of(["1", "1,5", "2", "null"])
    assert answer(code + SUM, chunk, skip_bad=2) == [("records", 2), ("sum", 3)]
    summary = summarize(mapped(Program(code + SUM, skip_bad=2), chunk).output)
    assert summary.counters == {"seen": 2}
    assert summary.skipped[0].startswith('line 2 of data.txt: "1,5" (The emitted value is NaN.')
    assert summary.skipped[1] == 'line 4 of data.txt: "null" (TypeError)'
    assert "line 4 of data.txt" in failure(code + SUM, chunk, skip_bad=1)


RANDOM = "function map(n, emit) { emit(n, [Math.random(), Math.random()]); }"


def test_random_numbers_depend_on_the_seed_and_the_record_alone():
    whole = answer(RANDOM, numbers(6), seed=1)
    assert answer(RANDOM, numbers(4, first=2), numbers(2), seed=1, parts=2) == whole
    drawn = [n for seed in (1, 2) for _, pair in answer(RANDOM, numbers(6), seed=seed) for n in pair]
    assert len(set(drawn)) == 24


def test_random_numbers_in_reduce_depend_on_the_key_alone():
    code = "function map(n, emit) { emit(n, 0); } function reduce() { return Math.random(); }"
    whole = answer(code, numbers(6))
    assert answer(code, numbers(3, first=3), parts=3) == whole[3:]
    assert len({value for _, value in whole}) == 6


def test_the_first_draws_of_neighbouring_records_are_uniform_and_independent():
    code = (
        "function map(n, emit) { emit([Math.floor(Math.random() * 8), Math.floor(Math.random() * 8)], 1); }"
    )
    counts = Counter({tuple(key): count for key, count in answer(code + SUM, numbers(64_000))})
    assert len(counts) == 64
    # The 99.9th percentile of chi-squared with 63 degrees of freedom.
    assert sum((count - 1000) ** 2 / 1000 for count in counts.values()) < 103.4


def test_a_warm_job_gives_the_same_bytes_whatever_it_ran_before():
    code = "function map(n, emit, context) { context.count('n'); emit(n % 3, Math.random()); }" + SUM
    cold = mapped(Program(code), numbers(50), 10, 20).output
    warm = Program(code, key="warm")
    mapped(warm, numbers(500, first=7))
    assert mapped(warm, numbers(50), 10, 20).output == cold


def test_a_key_is_reloaded_when_its_program_has_changed():
    for n in (1, 2):
        assert value_of(str(n), key="reused") == n


def test_console_log_is_collected_up_to_a_limit():
    log = mapped(
        Program("function map(n) { console.log('n', n, {a: new Set([NaN])}); }"), numbers(10_000)
    ).log
    assert log.startswith('n 0 {"a":["NaN"]}\nn 1 ')
    assert len(log) == 16_000


@settings(max_examples=25)
@given(st.lists(st.text("ab, é😀", max_size=12), min_size=1, max_size=20))
def test_split_gives_what_the_language_says_though_the_runtime_has_its_own(lines):
    code = """function map(line, emit) {
      emit(0, [line.split(" "), line.split("aa"), line.split(",", 1), line.split(/[, ]/), line.split()]);
    }"""
    right = [
        [line.split(" "), line.split("aa"), line.split(",")[:1], line.replace(",", " ").split(" "), [line]]
        for line in lines
    ]
    assert answer(code, chunk_of(lines)) == [(0, fields) for fields in right]
