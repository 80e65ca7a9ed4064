"""The answer equals a plain sort in Python, however the input is cut, parted and spilled."""

import io
import json
from itertools import groupby
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.sandbox import merging, shuffle
from apps.sandbox.outputs import BadOutput, read_part, summarize, validate
from apps.sandbox.work import Program
from barnraise import limits
from tests.sandbox.running import SUM, answer, chunks_of, mapped, numbers

EMIT = "function map(line, emit) { const [key, value] = JSON.parse(line); emit(key, [value]); }\n"
LIST = "const reduce = (key, values) => values.flat();\n"
FOLD = "const combine = (a, b) => a.concat(b);\n"

AWKWARD = [
    "",
    "a",
    "b",
    "\0",
    "\1",
    "\2",
    "\3",
    "\n",
    "\x0b",
    "é",
    "Ā",
    "\ud7ff",
    "\ud800",
    "\ue000",
    "\uffff",
    "😀",
]
texts = st.lists(st.sampled_from([*AWKWARD, "long prefix " * 6]), max_size=3).map("".join)
elements = texts | st.integers(-2, 2) | st.floats(allow_nan=False, allow_infinity=False)
keys = elements | st.lists(elements, max_size=3)


def rank(key):
    if isinstance(key, list):
        return 2, [rank(element) for element in key]
    return (1, key) if isinstance(key, str) else (0, float(key))


def check(keys, functions, *, size, parts):
    pairs = [(key, number) for number, key in enumerate(keys)]
    ordered = sorted((rank(key), [number]) for key, number in pairs)
    if functions:
        ordered = [(key, [n for _, [n] in group]) for key, group in groupby(ordered, lambda pair: pair[0])]
    chunks = chunks_of([json.dumps(pair) for pair in pairs], size)
    found = answer(EMIT + functions, *chunks, parts=parts, key=f"{functions}{parts}")
    assert [(rank(key), value) for key, value in found] == ordered


@settings(max_examples=60)
@given(
    keys=st.lists(keys, min_size=1, max_size=12).flatmap(
        lambda pool: st.lists(st.sampled_from(pool), min_size=1, max_size=80)
    ),
    functions=st.sampled_from(["", LIST, FOLD, LIST + FOLD]),
    size=st.integers(1, 40),
    parts=st.integers(1, 3),
    spill_weight=st.sampled_from([1, 1500, limits.GIB]),
)
def test_any_keys_come_out_sorted_with_their_values_in_input_order(
    keys, functions, size, parts, spill_weight
):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shuffle, "BATCH_BYTES", 1)
        patch.setattr(shuffle, "SPILL_WEIGHT", spill_weight)
        patch.setattr(merging, "BUFFER_BYTES", 1)
        patch.setattr(merging, "SMALLEST_READ", 60)
        check(keys, functions, size=size, parts=parts)


@pytest.mark.parametrize("functions", ["", LIST, FOLD], ids=["sort", "reduce", "combine"])
@pytest.mark.parametrize("spill_weight", [300_000, limits.GIB], ids=["spilled", "in memory"])
def test_thousands_of_similar_keys_and_one_busy_key_are_shuffled_exactly(
    monkeypatch, functions, spill_weight
):
    monkeypatch.setattr(shuffle, "BATCH_BYTES", 1)
    monkeypatch.setattr(shuffle, "SPILL_WEIGHT", spill_weight)
    monkeypatch.setattr(merging, "BUFFER_BYTES", 20_000)
    random = Random(1)
    makers = [
        lambda: "busy",
        lambda: random.randrange(-500, 500) / 8,
        lambda: "x" * random.randrange(80) + "".join(random.choices(AWKWARD, k=3)),
        lambda: "y" * 70 + str(random.randrange(300)),
        lambda: "".join(random.choices("\0ab\xff", k=random.randrange(14))),
        lambda: [random.choice(AWKWARD), random.randrange(30)],
    ]
    check([random.choice(makers)() for _ in range(12_000)], functions, size=7000, parts=2)


def test_a_job_that_emits_nothing_has_an_empty_answer():
    assert answer("function map() {}", parts=2) == []
    assert shuffle.reduce_part(Program("function map() {}"), list, io.BytesIO()).rows == 0


def test_reduce_can_count():
    program = Program("function map(n, emit) { emit(n, n); } function reduce(k, v, c) { c.count('keys'); }")
    segment = read_part(io.BytesIO(mapped(program, numbers(5)).output), 0)
    assert shuffle.reduce_part(program, lambda: [segment], io.BytesIO()).counters == {"keys": 5}


def test_keys_spread_evenly_over_the_parts():
    output = mapped(Program("function map(n, emit) { emit('k' + n, 0); }", parts=8), numbers(8000)).output
    sizes = [len(json.loads(read_part(io.BytesIO(output), part))[0]) for part in range(8)]
    assert all(880 < size < 1120 for size in sizes)


def test_parts_grow_with_the_output_and_keep_every_core_busy():
    sizes = [0, limits.MIB, 20 * limits.MIB, 200 * limits.MIB, 1000 * limits.GIB]
    assert [shuffle.choose_parts(size, 4) for size in sizes] == [1, 1, 4, 8, 64]


def output_of(*parts, heading=b'{"counters":{},"skipped":[]}\n'):
    return (
        json.dumps([len(block) for block in (heading, *parts)]).encode() + b"\n" + heading + b"".join(parts)
    )


def test_real_output_is_valid():
    code = "function map(n, emit, c) { c.count('n'); if (n == 3) throw 1; emit(['\\ud800', n], n); }" + SUM
    output = mapped(Program(code, parts=3, skip_bad=1), numbers(30)).output
    validate(output, 3)
    assert summarize(output).counters == {"n": 29}
    with pytest.raises(BadOutput, match="does not have 2 parts"):
        validate(output, 2)


@pytest.mark.parametrize(
    "output",
    [
        b"",
        b"\xff\xfe",
        b"[" * 100_000,
        b"[-1,1]\n",
        output_of(b"[[1],[1]]\n")[:-1],
        output_of(b"[[1],[1]]"),
        output_of(b"[[1],[1]]\n[[2],[2]]\n"),
        output_of(b"[[1],[]]\n"),
        output_of(b"[[null],[1]]\n"),
        output_of(b"[[1],[1e999]]\n"),
        output_of(b"{}\n"),
        output_of(b"[[1],[" + b"[" * 100_000 + b"]" * 100_000 + b"]]\n"),
        output_of(b"", heading=b'{"counters":{"n":NaN},"skipped":[]}'),
        output_of(b"", heading=b'{"counters":{"\\u0000":1},"skipped":[]}'),
        output_of(b"", heading=b'{"counters":{},"skipped":["\\ud800"]}'),
        output_of(b"", heading=b"[" * 100_000),
    ],
    ids=lambda output: repr(output[-30:]),
)
def test_malformed_output_is_refused(output):
    with pytest.raises(BadOutput):
        validate(output, 1)


def test_a_key_in_the_wrong_part_is_refused():
    with pytest.raises(BadOutput, match="wrong part"):
        validate(output_of(b'[["k"],[1]]\n', b'[["k"],[1]]\n'), 2)


def test_keys_that_differ_in_one_character_or_in_length_stay_apart():
    alike = [
        "\0" * place + letter + "\0" * (length - place - 1)
        for length in range(1, 19)
        for place in range(length)
        for letter in "\0\1ÿĀ"
    ]
    check(alike * 2, FOLD, size=500, parts=2)
