"""`barnraise try`, and the example jobs against plain Python."""

import io
import json
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from apps.datasets.reading.cutting import cut_files
from apps.datasets.reading.options import ReadOptions
from apps.sandbox.examples import FIXTURES, examples
from apps.sandbox.local import run_locally
from apps.sandbox.work import JobError, Program
from tests.sandbox.running import SUM, chunks_of, numbers

EXAMPLES = {example.name: example for example in examples()}
TRY = [Path(sys.executable).with_name("barnraise"), "try"]


def pairs_of(program, chunks):
    out = io.BytesIO()
    outcome = run_locally(program, chunks, out)
    pairs = [tuple(json.loads(line).values()) for line in out.getvalue().splitlines()]
    assert outcome.rows == len(pairs)
    return pairs


def months(lines):
    return sorted(Counter(line.split("/")[1] for line in lines).items())


def projects(lines):
    views, sizes = Counter(), Counter()
    for project, _, count, size in map(str.split, lines):
        views[project] += int(count)
        sizes[project] += int(size)
    return [(project, {"views": views[project], "bytes": sizes[project]}) for project in sorted(views)]


def words(lines):
    return sorted(Counter(re.findall("[a-z]+", " ".join(lines).lower())).items())


def in_order(lines):
    return sorted((line[:10], line[10:]) for line in lines)


@pytest.mark.parametrize(
    ("name", "compute"),
    [("hits-per-month", months), ("wikimedia-projects", projects), ("word-count", words), ("sort", in_order)],
)
def test_an_example_agrees_with_plain_python_on_its_sample(name, compute, tmp_path):
    [path] = EXAMPLES[name].write_sample(tmp_path, 60_000)
    assert path.read_bytes() == (FIXTURES / "data" / path.name).read_bytes()
    chunks = cut_files([path], ReadOptions(chunk_size=7000))
    assert pairs_of(Program(EXAMPLES[name].code), chunks) == compute(path.read_text().splitlines())


def test_the_longest_collatz_chain_from_under_ten_thousand_starts_at_6171():
    program = Program(EXAMPLES["collatz"].code, {"block": "100"})
    assert pairs_of(program, [numbers(100)]) == [(0, {"start": 6171, "steps": 261})]


def test_skipped_records_are_counted_across_chunks():
    code = "function map(line, emit) { emit(0, Number(line)); }" + SUM
    chunks = chunks_of(["x", "1", "y", "2", "z", "3"], 2)
    assert pairs_of(Program(code, skip_bad=3), chunks) == [(0, 6)]
    with pytest.raises(JobError, match='more bad records than the 2 .* line 5 of data.txt: "z"'):
        pairs_of(Program(code, skip_bad=2), chunks)


def test_entries_are_narrowed_so_that_their_output_stays_under_the_limit(monkeypatch):
    monkeypatch.setattr("barnraise.limits.OUTPUT_BYTES", 800_000)
    monkeypatch.setattr("apps.sandbox.trial.ENTRY_OUTPUT_BYTES", 100_000)
    program = Program("function map(n, emit) { emit(n, 'x'.repeat(50)); }")
    assert len(pairs_of(program, [numbers(30_000)])) == 30_000


def test_the_answer_goes_to_standard_output_and_all_else_to_standard_error(tmp_path):
    job = tmp_path / "job.js"
    job.write_text(
        "function map(n, emit, c) { console.log('at', n); c.count('seen'); emit(n % 2, n); }" + SUM
    )
    done = subprocess.run([*TRY, job, "--range", "3", "--csv"], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["key,value", "0,2", "1,1"]
    assert done.stderr == "at 0\nat 1\nat 2\nCounter seen: 3\n"


def test_an_empty_file_gives_an_empty_answer(tmp_path):
    (tmp_path / "empty.txt").touch()
    assert subprocess.check_output([*TRY, FIXTURES / "jobs" / "sort.js", tmp_path / "empty.txt"]) == b""


def test_ctrl_c_ends_a_job_that_is_in_a_loop(tmp_path):
    job = tmp_path / "job.js"
    job.write_text("function map(n) { if (n === 0) console.log('begun'); while (n >= 2e6); }")
    environment = {"BARNRAISE_RECORD_SECONDS": "600"}
    with subprocess.Popen(
        [*TRY, job, "--range", "4000000"], stderr=subprocess.PIPE, env=environment
    ) as process:
        assert process.stderr.readline() == b"begun\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(120) != 0
        assert b"Traceback" not in process.stderr.read()
