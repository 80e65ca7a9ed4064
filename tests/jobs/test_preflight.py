import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.datasets.models import Dataset
from apps.jobs.schedule import entry_size
from apps.sandbox.trial import Trial
from barnraise import limits
from tests.factories import WORD_COUNT, answer_of, finish, make_dataset, make_job

HEAVY = """
function map(n, emit) { for (const until = Date.now() + 20; Date.now() < until;); emit("sum", n); }
function combine(a, b) { return a + b; }
"""


def ranges(job):
    return list(job.entries.order_by("number").values_list("chunk_number", "start", "stop"))


def test_a_light_job_has_an_entry_a_chunk_and_a_heavy_one_narrower_ranges(db):
    dataset = make_dataset(2000)
    assert ranges(make_job("function map() {}", dataset)) == [(0, 0, 2000)]
    heavy = ranges(make_job(HEAVY, dataset))
    assert len(heavy) >= 15
    assert [start for _, start, _ in heavy] == [0] + [stop for _, _, stop in heavy[:-1]]
    assert heavy[-1][2] == 2000


def test_a_job_with_an_init_gets_whole_chunks(db):
    code = HEAVY + "function init(text) { return text.split('\\n').map(Number); }"
    assert ranges(make_job(code, make_dataset("1\n" * 2000))) == [(0, 0, 2000)]


@pytest.mark.parametrize(
    ("records", "size", "seconds"), [(100, 0, 0.5), (10_000, 0, 1), (10**6, 0, 2), (10_000, 80_000, 2)]
)
def test_only_a_short_job_on_a_range_is_cut_finer(records, size, seconds):
    trial = Trial(1, 10, 0, [], "", {}, whole_chunks=False, reduce_error="")
    assert entry_size(trial, Dataset(records=records, chunk_count=1, size=size)) == 100 * seconds


@given(st.floats(0, 1e5), st.integers(0, 10**9), st.integers(1, 10**15), st.integers(1, 10_000))
def test_no_job_has_more_entries_than_the_limit(record_ms, output_bytes, records, chunks):
    trial = Trial(1, record_ms, output_bytes, [], "", {}, whole_chunks=False, reduce_error="")
    size = entry_size(trial, Dataset(records=records, chunk_count=chunks))
    assert records // size + chunks <= limits.ENTRIES


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("function map(n) {\n  null.x;\n}", "line 2"),
        (
            "function map(n, emit) { emit(0, n); } function combine(a, b) { return (a + b) / 2; }",
            "associative",
        ),
        ("let seen = 0; function map(n, emit) { emit(0, seen++); }", "different output"),
    ],
)
def test_the_preflight_fails_a_faulty_job_before_any_lease(db, code, cause):
    job = make_job(code, make_dataset(100))
    assert (job.state, cause in job.error, job.entries_total) == ("failed", True, 0)


@pytest.mark.parametrize("content", ["", {"data.csv": "a,b\n"}, 0])
def test_a_dataset_without_records_gives_an_empty_answer(db, content):
    assert answer_of(finish(make_job(WORD_COUNT, make_dataset(content)))) == []
