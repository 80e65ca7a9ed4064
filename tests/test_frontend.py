"""Runs the tests that are written in TypeScript, beside the code that they test."""

import subprocess
from pathlib import Path

import pytest
from deno import find_deno_bin

FRONTEND = Path(__file__).parents[1] / "frontend"


@pytest.mark.parametrize(
    "name", sorted(str(path.relative_to(FRONTEND)) for path in FRONTEND.glob("*/*.test.ts"))
)
def test_in_deno(name):
    command = [find_deno_bin(), "test", "--no-check", name]
    done = subprocess.run(command, cwd=FRONTEND, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
