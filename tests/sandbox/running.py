"""Runs jobs through the sandbox's own steps, with every cut under the test's control."""

import gzip
import io
import json

import pytest

from apps.sandbox.outputs import read_part
from apps.sandbox.pool import warm_sandbox
from apps.sandbox.shuffle import merge_parts, reduce_part
from apps.sandbox.work import JobError, Piece, Program

SUM = "\nfunction combine(a, b) { return a + b; }"
# (func (export "add") (param i32 i32) (result i32) local.get 0 local.get 1 i32.add) and one page of memory.
ADDER = bytes.fromhex(
    "0061736d0100000001070160027f7f017f0302010005030100010707010361646400000a09010700200020016a0b"
)


def chunk_of(lines, format="lines", columns=None, first=0):
    records = len(lines) if format == "lines" else sum(map(bool, lines))
    piece = Piece(format, "data.txt", columns, first + 1, first, records)
    return piece, gzip.compress("".join(f"{line}\n" for line in lines).encode(), 1)


def chunks_of(lines, size):
    return [chunk_of(lines[first : first + size], first=first) for first in range(0, len(lines), size)]


def numbers(count, first=0):
    return Piece("range", "", None, first + 1, first, count), b""


def mapped(program, chunk, start=0, stop=None):
    [result] = warm_sandbox().map(*chunk, [(program, start, chunk[0].records if stop is None else stop)])
    if isinstance(result, JobError):
        raise result
    return result


def reduced(program, outputs):
    parts = [io.BytesIO() for _ in range(program.parts)]
    rows = 0
    for number, part in enumerate(parts):
        segments = [read_part(io.BytesIO(output), number) for output in outputs]
        rows += reduce_part(program, segments.copy, part).rows
        part.seek(0)
    answer = parts[0]
    if program.parts > 1:
        assert merge_parts(parts, answer := io.BytesIO()) == rows
    pairs = [tuple(json.loads(line).values()) for line in answer.getvalue().split(b"\n")[:-1]]
    assert len(pairs) == rows
    return pairs


def answer(code, *chunks, **settings):
    program = Program(code, **settings)
    return reduced(program, [mapped(program, chunk).output for chunk in chunks or [numbers(1)]])


def value_of(expression, **settings):
    [(_, value)] = answer(f"function map(record, emit, context) {{ emit(0, {expression}); }}", **settings)
    return value


def failure(code, *chunks, **settings):
    with pytest.raises(JobError) as caught:
        answer(code, *chunks, **settings)
    return str(caught.value)
