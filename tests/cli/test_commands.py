"""The command line as its user runs it, against a real server."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.stack import BARNRAISE

COUNT = "function map(line, emit) { emit(line, 1) }\nfunction combine(a, b) { return a + b }"
NOBODY_COMPUTES = ("--audience", "public", "--server", "checks-only")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def count(write):
    return write("count.js", COUNT)


def pairs(done):
    assert done.returncode == 0, done.stderr
    return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]


def start(stack, *arguments):
    command = [BARNRAISE, *map(str, arguments)]
    return subprocess.Popen(command, env=stack.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def in_terminal(stack, *arguments):
    ours, theirs = pty.openpty()
    env = {**stack.env, "TERM": "xterm", "COLUMNS": "100", "LINES": "40"}
    with subprocess.Popen([BARNRAISE, *map(str, arguments)], env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        return read_screen(ours).decode()


def read_screen(terminal):
    shown = b""
    with suppress(OSError), os.fdopen(terminal, "rb", buffering=0) as screen:
        while block := screen.read(65536):
            shown += block
    return shown


def test_run_prints_the_answer_alone_and_says_that_volunteers_are_kept_out(stack, count):
    done = stack.cli("run", count, "/dev/stdin", input="b\na\nb\n")
    assert done.stdout == '{"key":"a","value":1}\n{"key":"b","value":2}\n'
    assert "volunteers are kept out" in done.stderr


def test_job_dataset_and_output_options_all_reach_the_job(stack, write):
    job = write(
        "job.js",
        """function map(row, emit, context) {
          if (row.n === "bad") throw new Error("unreadable");
          context.count("rows");
          emit([context.text('é "x".txt'), row.town], { n: row.n * context.params.times, one: 1 });
        }""",
    )
    data = write("towns.txt", "Title\ntown;n\nKöln;2\nBonn;bad\nUlm;1\n".encode("cp1252"))
    done = stack.cli(
        *("run", job, data, "--format", "csv", "--encoding", "cp1252", "--delimiter", ";"),
        *("--header-line", 2, "--chunk-size", 8, "--param", "times=10", "--skip-bad", 1),
        *("--side-file", write('é "x".txt', "DE"), "--top", 1, "--by", "n", "--csv"),
    )
    assert done.stdout == "key_1,key_2,n,one\nDE,Köln,20,1\n", done.stderr
    assert "Counter rows: 2" in done.stderr and "unreadable" in done.stderr


def test_a_failed_job_exits_with_1_and_its_error_on_standard_error(stack, write):
    done = stack.cli("run", write("bad.js", "function map(n) {\n  n.no.such;\n}"), "--range", 3)
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 2" in done.stderr and "Traceback" not in done.stderr


def test_ids_chain_from_a_large_file_to_a_job_to_its_answer_as_a_dataset(stack, write, count):
    data = write("big.txt", "a\nb\nb\n" * 100_000)
    dataset = stack.cli("dataset", "add", data, "--name", "chained").stdout.strip()
    job = stack.cli("run", count, "--dataset", dataset, "--detach").stdout.strip()
    second = stack.cli("dataset", "add", "--from-job", job).stdout.strip()
    invert = write("invert.js", "function map(row, emit) { emit(row.value, row.key) }")
    assert pairs(stack.cli("run", invert, "--dataset", second)) == [(100_000, "a"), (200_000, "b")]

    status = json.loads(stack.cli("status", job, "--json").stdout)
    assert (status["state"], status["bytes_served"]) == ("done", 0)
    assert status["chunks"]["total"] == status["chunks"]["done"] == status["computed_by"]["server"] > 0
    assert re.search(rf"^{dataset} +ready .* 300,000 .* chained$", stack.cli("dataset", "list").stdout, re.M)
    assert stack.cli("dataset", "delete", dataset).returncode == 1
    assert stack.cli("delete", job).returncode == stack.cli("dataset", "delete", dataset).returncode == 0
    assert data.stat().st_size == 600_000


def test_a_file_in_the_wrong_encoding_is_read_again_without_a_second_upload(stack, write, count):
    failed = stack.cli("dataset", "add", write("cafe.txt", b"caf\xe9\n"))
    assert (failed.returncode, failed.stdout) == (1, "") and "--encoding" in failed.stderr
    dataset = re.search(r"dataset retry (\d+)", failed.stderr)[1]
    assert stack.cli("dataset", "retry", dataset, "--encoding", "latin1").stdout == f"{dataset}\n"
    assert pairs(stack.cli("run", count, "--dataset", dataset)) == [("café", 1)]


def test_ctrl_c_leaves_the_job_running_and_cancelling_it_releases_whoever_waits(stack, count):
    with start(stack, "run", count, "--range", 5, *NOBODY_COMPUTES) as run:
        job = re.match(r"Job (\d+)", run.stderr.readline())[1]
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 130
        assert f"barnraise cancel {job}" in run.stderr.read()
    with start(stack, "result", job) as result:
        assert stack.cli("pause", job).stderr == f"Job {job} is paused.\n"
        assert stack.cli("resume", job).returncode == stack.cli("cancel", job).returncode == 0
        assert result.wait(60) == 1
        assert "was cancelled" in result.stderr.read()


def test_a_reader_that_goes_away_ends_the_command_quietly(stack, count):
    with start(stack, "run", count, "--range", 50_000, "--audience", "public") as run:
        assert json.loads(run.stdout.readline()) == {"key": 0, "value": 1}
        run.stdout.close()
        assert run.wait(60) == 141
        assert re.fullmatch(r"Job \d+ on dataset \d+\.", run.stderr.readline().strip())
        assert "Error" not in run.stderr.read()


def test_a_terminal_shows_the_grid_and_nobodys_escape_codes_or_markup(stack, write):
    job = write("job.js", r"function map(n, emit, c) { c.count('\x1b]0;x\x07'); emit('\x1b[2J\x9b', 1) }")
    shown = in_terminal(stack, "run", job, "--range", 1, "--csv", "--name", "[red]\x1b[2J[/nothing]")
    watched = in_terminal(stack, "status", re.search(r"Job (\d+)", shown)[1], "--watch")
    assert r"\u001b[2J\u009b,1" in shown
    assert r"[red]\u001b[2J[/nothing]" in watched and watched.count("█") > 1
    for text in (shown, watched, in_terminal(stack, "status")):
        assert not re.search("\x1b\\[2J|\x1b]0|\x9b", text)


def test_a_terminal_shows_a_bar_while_the_job_is_under_way(stack, count):
    ours, theirs = pty.openpty()
    command = [BARNRAISE, "run", count, "--range", "5", *NOBODY_COMPUTES]
    with subprocess.Popen(command, env={**stack.env, "TERM": "xterm"}, stderr=theirs) as run:
        os.close(theirs)
        shown = b""
        while b"0/1 chunks" not in shown and len(shown) < 50_000:
            shown += os.read(ours, 65536)
        stack.cli("cancel", re.search(rb"Job (\d+)", shown)[1].decode())
        assert b"was cancelled" in read_screen(ours)
    assert run.returncode == 1 and "━".encode() in shown


@pytest.mark.parametrize(
    ("arguments", "code", "told"),
    [
        (["--range", "3"], 1, "barnraise up"),
        ([], 2, "exactly one"),
        (["--range", "3", "--encoding", "latin1"], 2, "--encoding"),
        (["--range", "3", "--start-at", "soon"], 2, "--start-at"),
        (["--range", "3", "--detach", "--csv"], 2, "--detach"),
    ],
)
def test_without_a_server_a_mistake_is_named_and_no_home_is_made(tmp_path, count, arguments, code, told):
    env = {**os.environ, "BARNRAISE_HOME": str(tmp_path / "home"), "NO_COLOR": "1"}
    done = subprocess.run([BARNRAISE, "run", count, *arguments], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (code, "") and told in done.stderr
    assert not (tmp_path / "home").exists()


def test_the_client_imports_neither_django_nor_rich_to_start():
    source = "import sys, barnraise.cli.main as m; m.build_app('run'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    assert "barnraise.cli.running" in modules and not {"django", "rich"} & set(modules)
