"""Endless input ends in a refusal, and long input is read, in a process that may not grow."""

import subprocess
import sys

import pytest

from barnraise import limits
from barnraise.errors import Refusal
from tests.datasets.records import cut, read

UNDER_CAPS = """
import resource, sys, zlib
from itertools import chain, repeat
from apps.datasets.reading.cutting import Source, cut_sources
from apps.datasets.reading.options import ReadOptions
from barnraise.errors import Refusal

resource.setrlimit(resource.RLIMIT_DATA, (250 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
name, blocks = sys.argv[1], eval(sys.argv[2])
try:
    cuts = cut_sources([Source(name, blocks)], ReadOptions().settled([name]))
    print(sum(cut.piece.records for cut in cuts))
except Refusal as refusal:
    print(refusal)
"""


@pytest.mark.parametrize(
    ("name", "blocks", "outcome"),
    [
        ("a.txt", r"chain([b'a\n'], repeat(b'x' * 2**18))", "a.txt, line 2: this record is longer"),
        ("a.csv", r"""chain([b'k,v\n1,"'], repeat(b'text,more\n' * 9999))""", "a.csv, line 2: this record"),
        (
            "a.csv",
            r"""chain([b'k,v\n1,"'], repeat(b'some text\n","' * 9999))""",
            "a.csv, line 2: this record",
        ),
        ("a.gz", r"repeat(zlib.compress(b'\n' * 2**23, 9, 31))", "a.gz: it unpacks to more than 500 times"),
        ("a.txt", r"repeat((b'x' * 127 + b'\n') * 2048, 2048)", str(2048 * 2048)),
    ],
)
def test_memory_stays_bounded(name, blocks, outcome):
    done = subprocess.run([sys.executable, "-c", UNDER_CAPS, name, blocks], capture_output=True, text=True)
    assert done.stdout.startswith(outcome), done.stderr


def test_a_record_may_be_as_long_as_the_limit_and_no_longer():
    line = b"x" * limits.RECORD_BYTES
    assert read("a.txt", line + b"\n") == [line.decode()]
    with pytest.raises(Refusal, match="line 1: this record is longer"):
        cut("a.txt", line + b"x\n")


def test_a_header_too_long_for_a_lease_is_refused():
    with pytest.raises(Refusal, match="header is longer"):
        cut("a.csv", b",".join(b"c%d" % number for number in range(50_000)))


def test_too_many_chunks_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "ENTRIES", 3)
    assert len(cut("a.txt", b"a\n" * 3, chunk_size=1)) == 3
    with pytest.raises(Refusal, match="--chunk-size"):
        cut("a.txt", b"a\n" * 4, chunk_size=1)
