"""A faulty job fails alone, with a message that says what and where."""

import gzip
import os
import signal

import pytest

from apps.sandbox.pool import Sandbox, warm_sandbox
from apps.sandbox.work import CorruptChunk, JobError, Mapped, Program, SandboxLost
from barnraise import limits
from tests.sandbox.running import SUM, answer, chunk_of, failure, mapped, numbers, value_of

LINES = chunk_of(["fine", "bad", "fine"])
COUNT = Program("function map(line, emit) { emit(line, 1); }" + SUM, key="count")


def on_bad_record(statements):
    return f'function map(line, emit, context) {{\n  if (line !== "bad") return;\n  {statements}\n}}'


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("line.match(/x/)[1];", "TypeError: Cannot read properties of null"),
        ("throw new Error('no good');", "Error: no good"),
        ("throw 'plain text';", "plain text"),
        ("throw null;", "null"),
        ("(function again() { again(); })();", "Maximum call stack size exceeded"),
        ("emit(1, Number('1,5'));", "The emitted value is NaN"),
        ("emit(1, line.misspelt);", "The emitted value is undefined"),
        ("emit(1, {a: [1, {b: Infinity}]});", "holds Infinity at .a[1].b"),
        ("emit(1, [new Set()]);", "holds a Set at [0]"),
        ("emit(1, new Date());", "is a Date"),
        ("emit(1, [1, , 2]);", "holds undefined at [1]"),
        ("emit(1, {toJSON() {}});", "holds a function at .toJSON"),
        ("emit(1, 1n);", "is a bigint"),
        ("const a = []; a.push(a); emit(1, a);", "holds itself"),
        ("emit(line.misspelt, 1);", "The key is undefined"),
        ("emit(NaN, 1);", "The key is NaN"),
        ("emit(true, 1);", "The key is true"),
        ("emit({}, 1);", "The key is an Object"),
        ("emit([1, [2]], 1);", "The key holds an Array"),
        ("try { emit(1, NaN); } catch {}", "The emitted value is NaN"),
        ("context.count('n', '1');", "needs a finite number"),
        ("context.count('a\\0');", "A counter's name"),
        ("for (let i = 0; ; i++) context.count('n' + i);", "may have 1000 counters"),
        ("context.text('absent.txt');", "no side file named absent.txt"),
        ("eval('1');", "EvalError"),
    ],
)
def test_a_failure_in_map_names_the_cause_the_line_of_code_and_the_record(statement, cause):
    message = failure(on_bad_record(statement), LINES)
    assert cause in message
    assert message.endswith(f'in map, at line 3 of the job: {statement}\n  on line 2 of data.txt: "bad"')


@pytest.mark.parametrize("chunks", [[numbers(2)], [numbers(1), numbers(1, first=1)]], ids=["map", "shuffle"])
@pytest.mark.parametrize("body", ["", "return NaN;", "return {a: [NaN]};", "return new Set();", "a.b.c;"])
def test_a_failure_in_combine_names_the_key(chunks, body):
    message = failure(
        f"function map(n, emit) {{ emit('k', n); }}\nfunction combine(a, b) {{ {body} }}", *chunks
    )
    assert "in combine, at line 2 of the job" in message
    assert 'the key "k"' in message


@pytest.mark.parametrize("body", ["return [undefined];", "return new Map();", "throw 1;", "v.x.y;"])
def test_a_failure_in_reduce_names_the_key(body):
    code = f"function map(n, emit) {{ emit([n], n); }}\nfunction reduce(k, v) {{ if (k[0]) {{ {body} }} }}"
    message = failure(code, numbers(2))
    assert "in reduce, at line 2 of the job" in message
    assert message.endswith("on the key [1]")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("function map() {\n  emit(1 2);\n}", "SyntaxError: missing ) after argument list\n  at line 2"),
        ("export function map() {}", "no import or export.\n  at line 1"),
        ("function map() {\n import('node:fs'); }", "no import or export.\n  at line 2"),
        ("}); (function () {", "SyntaxError"),
        ("function mapper() {}", "The job has no map"),
        ("async function map() {}", "map must be a plain function"),
        ("function* map() {}", "map must be a plain function"),
        ("function map() {} const combine = 3;", "combine must be a plain function"),
        ("function map() {}\nmissing();", "in the top level, at line 2"),
        ("function map() {}\nfunction setup() { missing(); }", "in setup, at line 2"),
        ("function map() {}\nasync function setup() { await 0; missing(); }", "in setup, at line 2"),
        ("function map() {} function setup() { return new Promise(() => {}); }", "never comes"),
        ("function map(_, emit) { Promise.resolve().then(() => emit(1, 1)); }", "after map had returned"),
        ("function map() {}\nfunction init(text) { return text; }", "init must return an array"),
    ],
)
def test_code_that_cannot_work_is_explained(code, words):
    assert words in failure(code, LINES)


def test_init_is_refused_for_other_formats():
    assert "init is for lines" in failure("function map() {} const init = () => [];", numbers(1))


def test_a_side_file_that_is_not_utf8_is_not_read_as_text():
    code = "function map(_, emit, context) { context.text('a'); }"
    assert "not UTF-8" in failure(code, side_files={"a": b"caf\xe9"})


@pytest.fixture
def short_limit(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_SECONDS", 0.5)


@pytest.mark.parametrize(
    ("statements", "line"),
    [
        (
            "for (let i = 0; i < 9; i++);\n  while (true) {\n    for (let j = 0; j < 99; j++);\n  }",
            4,
        ),
        ("for (let i = 0; i < 9; i++);\n  /^(a+)+\\1$/.test('a'.repeat(99) + 'b');", 4),
    ],
)
def test_an_endless_call_names_its_line_and_record_and_the_next_job_runs(short_limit, statements, line):
    tasks = [(Program(on_bad_record(statements)), 0, 3), (Program("function map() {}"), 0, 3)]
    stuck, after = warm_sandbox().map(*LINES, tasks)
    assert f"in map, at line {line} of the job" in str(stuck)
    assert str(stuck).endswith('on line 2 of data.txt: "bad"')
    assert isinstance(after, Mapped)


def test_an_endless_reduce_names_its_line_and_key(short_limit):
    message = failure(
        "function map(n, emit) { emit(n, n); }\nfunction reduce(key) {\n  while (key);\n}", numbers(2)
    )
    assert message.endswith("in reduce, at line 3 of the job: while (key);\n  on the key 1")


def test_the_time_limit_is_for_one_record_and_not_for_a_batch(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_SECONDS", 1)
    code = """function map(n, emit) {
      if (n >= 50000 && n < 50012) for (const end = Date.now() + 100; Date.now() < end;);
      emit(0, 1);
    }"""
    assert answer(code + SUM, numbers(60_000)) == [(0, 60_000)]


@pytest.fixture
def small_sandbox(monkeypatch):
    monkeypatch.setattr(limits, "JOB_MEMORY_BYTES", 128 * limits.MIB)
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


@pytest.mark.parametrize("thing", ["new Array(1e5).fill(0.5)", "new Uint8Array(1e8)"])
def test_a_job_that_exhausts_memory_fails_alone_and_names_its_line_and_record(small_sandbox, thing):
    greedy = Program(on_bad_record(f"for (const kept = []; ; ) kept.push({thing});"), skip_bad=5)
    before, error, after = small_sandbox.map(*LINES, [(COUNT, 0, 3), (greedy, 0, 3), (COUNT, 0, 3)])
    assert before.output == after.output == mapped(COUNT, LINES).output
    assert "out of memory" in str(error) or "allocation failed" in str(error)
    assert "in map, at line 3 of the job" in str(error)
    assert str(error).endswith('on line 2 of data.txt: "bad"')


def test_a_job_does_not_fail_for_memory_that_others_hold(small_sandbox):
    code = "const kept = Array.from({length: 100}, () => new Array(1e5).fill(0.5)); function map() { kept; }"
    results = small_sandbox.map(*LINES, [(Program(code, key=key), 0, 3) for key in "abc"])
    assert [type(result) for result in results] == [Mapped] * 3


def test_work_is_done_again_when_its_child_is_killed():
    pids = []

    def work(run):
        pids.append(run.child.pid)
        if len(pids) == 1:
            os.kill(run.child.pid, signal.SIGKILL)
        return run.map(LINES[0], gzip.decompress(LINES[1]), 0, 3)[0]

    assert warm_sandbox().run(COUNT, work) == mapped(COUNT, LINES).output
    assert len(set(pids)) == 2


def test_a_child_that_is_always_killed_is_not_blamed_on_the_job():
    def work(run):
        os.kill(run.child.pid, signal.SIGKILL)
        run.ask("regroup")

    with pytest.raises(SandboxLost):
        warm_sandbox().run(COUNT, work)


@pytest.mark.parametrize("damage", [lambda z: z[:-6], lambda z: z[:-8] + b"0000" + z[-4:], lambda z: b""])
def test_a_damaged_chunk_is_never_read_as_a_short_one(damage):
    with pytest.raises(CorruptChunk, match="line 1 of data.txt"):
        mapped(COUNT, (LINES[0], damage(LINES[1])))


def test_a_chunk_with_too_few_records_fails():
    with pytest.raises(JobError, match="Records are missing"):
        mapped(COUNT, (LINES[0], chunk_of(["one"])[1]))


def test_values_may_nest_up_to_the_limit():
    nested = "Array({}).fill().reduce((inner) => [inner], 0)".format
    assert str(value_of(nested(limits.NESTING))).count("[") == limits.NESTING
    assert "over 64 levels" in failure(f"function map(_, emit) {{ emit(0, {nested(limits.NESTING + 1)}); }}")


@pytest.mark.parametrize("flood", ["for (let i = 0; ; i++) emit(i, i);", "emit(1, {a: 'é'.repeat(6e5)});"])
def test_too_much_output_for_a_chunk_is_refused(monkeypatch, flood):
    monkeypatch.setattr(limits, "OUTPUT_BYTES", limits.MIB)
    assert "over the limit of 1 MiB. Add a combine" in failure(on_bad_record(flood), LINES)


@pytest.mark.parametrize(("limit", "size"), [("KEY_VALUES", 1500), ("KEY_BYTES", 6000)])
def test_too_many_values_for_one_key_are_refused(monkeypatch, limit, size):
    monkeypatch.setattr(limits, limit, size)
    code = "function map(n, emit) { emit('all', 100); } const reduce = (key, values) => values.length;"
    assert answer(code, numbers(1000)) == [("all", 1000)]
    message = failure(code, numbers(1000), numbers(1000))
    assert "the most that reduce can be given" in message
    assert message.endswith('the key "all"')


def test_a_child_is_replaced_after_many_programs(small_sandbox, monkeypatch):
    monkeypatch.setattr("apps.sandbox.child.LOADS_A_CHILD", 2)
    pids = [small_sandbox.run(Program("function map() {}"), lambda run: run.child.pid) for _ in range(4)]
    assert pids[0] == pids[1] != pids[2] == pids[3]
