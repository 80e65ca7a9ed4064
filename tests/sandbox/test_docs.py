"""The job reference and the cookbook, run from their own text."""

import json
import math
import os
import re
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest

from apps.sandbox.examples import FIXTURES
from tests.sandbox.running import ADDER, answer, numbers

TEXT = "\n".join((FIXTURES.parent / "docs" / name).read_text() for name in ("jobs.md", "cookbook.md"))
FILES = {name: text for text, name in re.findall(r"```(?:js|sh)\n((?://|#) (\S+)\n.*?)```", TEXT, re.S)}
SESSIONS = re.findall(r"```console\n(.*?)```", TEXT, re.S)
LOG = [line.split() for line in (FIXTURES / "data" / "access.log").read_text().splitlines()]


def split(session):
    lines = session.splitlines(keepends=True)
    commands = "".join(line[2:] for line in lines if line.startswith(("$ ", "> ")))
    return commands, "".join(line for line in lines if not line.startswith(("$ ", "> ")))


def session_of(name):
    [session] = [session for session in SESSIONS if f" {name} " in session]
    return session


def shown(name):
    rows = map(json.loads, split(session_of(name))[1].splitlines())
    return {row["key"]: row["value"] for row in rows}


def run(session, folder, **environment):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    (folder / "fixtures").symlink_to(FIXTURES)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", **environment}
    commands, expected = split(session)
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, expected), done.stderr


@pytest.mark.parametrize(
    "session",
    [session for session in SESSIONS if "barnraise try" in session],
    ids=lambda s: re.findall(r"\w+\.js\b", s)[0],
)
def test_the_commands_print_what_the_page_shows(session, tmp_path):
    run(session, tmp_path)


def test_the_nightly_script_writes_its_report(stack, tmp_path):
    run(session_of("nightly.sh"), tmp_path, BARNRAISE_URL=stack.url, BARNRAISE_TOKEN=stack.token)


def test_the_webassembly_example_adds():
    assert answer(FILES["add.js"], numbers(1, first=2), side_files={"add.wasm": ADDER}) == [(2, 42)]


def top_three(counts):
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:3])


def test_the_visitors_shown_are_right():
    assert shown("visitors.js") == top_three(Counter(url for url, _ in {(hit[6], hit[0]) for hit in LOG}))


def test_the_visits_shown_are_right():
    times = defaultdict(list)
    for hit in LOG:
        times[hit[0]].append(datetime.strptime(hit[3] + hit[4], "[%d/%b/%Y:%H:%M:%S%z]").timestamp())
    visits = {
        client: 1 + sum(b - a > 1800 for a, b in pairwise(sorted(all))) for client, all in times.items()
    }
    assert shown("visits.js") == top_three(visits)


def test_the_medians_shown_are_right():
    sizes = {status: [int(hit[9]) for hit in LOG if hit[8] == status] for status in ("200", "404")}
    assert shown("median.js") == {status: statistics.median(all) for status, all in sizes.items()}


def test_the_birthday_odds_shown_are_near_the_true_ones():
    exact = {people: 1 - math.perm(365, people) / 365**people for people in (10, 20, 30, 40)}
    assert shown("birthdays.js") == pytest.approx(exact, abs=0.015)


def test_the_views_shown_are_right():
    views = Counter()
    for line in (FIXTURES / "data" / "pagecounts.txt").read_text().splitlines():
        views[line.split()[0].split(".")[0]] += int(line.split()[2])
    assert shown("languages.js") == {"English": views["en"], "German": views["de"], "Japanese": views["ja"]}
