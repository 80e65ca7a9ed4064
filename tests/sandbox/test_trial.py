import pytest

from apps.sandbox import trial as trials
from apps.sandbox.trial import run_trial
from apps.sandbox.work import JobError, Program
from tests.sandbox.running import SUM, chunk_of, mapped, numbers

SOME = chunk_of(["0.1", "0.2", "0.3", "1e9", "-1e9", "0.7", "5", "9"])


def tried(code, *chunks, seconds=60, **settings):
    return run_trial(Program(code, **settings), chunks or [SOME], seconds=seconds)


def folding(value, fold):
    return f"""function map(line, emit) {{ const n = Number(line); emit(0, {value}); }}
        const combine = (a, b) => {fold};"""


def test_a_trial_shows_the_answer_the_log_and_the_counters_once():
    code = "function map(line, emit, c) { console.log(line); c.count('lines'); emit(line, 1); }" + SUM
    trial = tried(code, chunk_of(["b", "a", "b"]))
    assert trial.rows == [{"key": "a", "value": 1}, {"key": "b", "value": 2}]
    assert (trial.records, trial.log, trial.counters) == (3, "b\na\nb\n", {"lines": 3})
    assert not trial.whole_chunks


def test_a_failure_comes_with_what_was_logged_before_it():
    with pytest.raises(JobError, match="line 2 of data.txt") as caught:
        tried("function map(line) { console.log(line); if (line > 0.1) throw new Error(); }")
    assert caught.value.log == "0.1\n0.2\n"


def test_code_is_checked_even_with_no_records():
    assert run_trial(Program("function map() {}"), [], seconds=1).records == 0
    with pytest.raises(JobError, match="SyntaxError"):
        run_trial(Program("function map( {}"), [], seconds=1)


@pytest.mark.parametrize(
    ("value", "fold"),
    [
        ("n", "(a + b) / 2"),
        ("n", "a - b"),
        ("1", "a + 1"),
        ("[n]", "[a, b]"),
        ("({n})", "({n: a.n * 2 + b.n})"),
    ],
)
def test_a_combine_that_is_not_associative_is_caught(value, fold):
    with pytest.raises(JobError, match="combine is not associative"):
        tried(folding(value, fold))


def test_it_is_caught_even_if_no_key_repeats_in_the_sample():
    with pytest.raises(JobError, match="combine is not associative"):
        tried("function map(n, emit) { emit(n, 1); } const combine = (a) => a + 1;", numbers(4))


@pytest.mark.parametrize(
    ("value", "fold"),
    [
        ("n", "a + b"),
        ("n", "a * b"),
        ("line", "a + b"),
        ("n", "b"),
        ("[n]", "(a.push(...b), a)"),
        ("[n]", "[...a, ...b].sort((x, y) => y - x).slice(0, 3)"),
        ("({[line]: 1})", "({...b, ...a})"),
        ("({n: 1, mean: n})", "({n: a.n + b.n, mean: a.mean + (b.mean - a.mean) * b.n / (a.n + b.n)})"),
    ],
)
def test_rounding_order_and_mutation_are_not_taken_for_it(value, fold):
    assert len(tried(folding(value, fold)).rows) == 1


@pytest.mark.parametrize(
    "code",
    [
        "let n = 0; function map(line, emit) { emit(n++, line); }",
        "const seen = new Set(); function map(x, emit) { if (!seen.has(x)) emit(x, 1); seen.add(x); }",
        "function map(line, emit) { emit(line, Date.now()); }",
    ],
)
def test_output_that_differs_between_runs_is_caught(code):
    with pytest.raises(JobError, match="different output"):
        tried(code)


def test_random_numbers_and_a_cache_in_a_global_are_fine():
    code = "const cache = {}; function map(line, emit) { emit(cache[line] ??= line.length, Math.random()); }"
    assert len(tried(code).rows) == 8


def test_a_reduce_that_fails_on_the_sample_is_reported_and_not_fatal():
    trial = tried(
        "function map(line, emit) { emit(0, 0); } function reduce() { throw new Error('too few'); }"
    )
    assert "too few" in trial.reduce_error


def test_a_job_with_init_is_tried_on_whole_chunks():
    trial = tried("const init = (text) => [text.length]; function map(n, emit) { emit(n, 0); }")
    assert (trial.whole_chunks, trial.records, trial.rows) == (True, 8, [{"key": 29, "value": 0}])


WAIT = "for (const end = Date.now() + 20; Date.now() < end;);"


def test_costly_records_and_keys_are_sampled_for_a_bounded_time():
    trial = tried(f"function map() {{ {WAIT} }}", numbers(10**6), seconds=0.1)
    assert trial.records < 20
    assert trial.record_ms >= 19
    code = f"function map(n, emit) {{ emit(n, n); }} function reduce() {{ {WAIT} return 0; }}"
    assert 0 < len(tried(code, numbers(1000), seconds=0.1).rows) < 20


def test_a_very_costly_record_is_mapped_only_once(monkeypatch):
    monkeypatch.setattr(trials, "DEAR_MS", 10)
    assert (
        tried(f"let runs = 0; function map(n, emit) {{ {WAIT} emit(++runs, 0); }}", numbers(2)).records == 1
    )


@pytest.mark.parametrize("key", ["n % 10", "n", "Math.floor(Math.sqrt(n))"])
def test_the_output_of_a_whole_chunk_is_foreseen_within_a_factor_of_three(key):
    code = f"function map(n, emit) {{ emit('key ' + ({key}), 1); }}" + SUM
    trial = tried(code, numbers(100_000), numbers(100_000))
    foreseen = trial.output_bytes * 100_000 / trial.records
    assert 1 / 3 < foreseen / len(mapped(Program(code), numbers(100_000)).output) < 3


def test_a_job_with_large_values_passes_its_trial_and_is_given_narrow_entries():
    trial = tried("const big = 'x'.repeat(1e5); function map(n, emit) { emit(n, big); }", numbers(100_000))
    assert 100 < trial.most_records < 200
