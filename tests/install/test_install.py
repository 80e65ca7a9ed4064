"""Barnraise as a user gets it: in a new environment, away from the checkout, with no Node on the path."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import httpx
import pytest

from tests.stack import Stack, wait_for

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True)


def built_from_the_sdist(folder):
    uv("build", "--sdist", ROOT, "--out-dir", folder)
    # By pip, whose build environment differs from uv's; the git URL goes through uv.
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder]
    subprocess.run([*pip, *folder.glob("*.tar.gz")], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [built_from_the_sdist, git_url])
def test_an_install_runs_the_demo_with_all_its_assets(package, tmp_path):
    venv = tmp_path / "venv"
    uv("venv", venv, "--python", os.environ.get("INSTALL_PYTHON", sys.executable))
    uv("pip", "install", "--python", venv, "--constraints", ROOT / "requirements.txt", package(tmp_path))
    bare = {"PATH": str(venv / "bin"), "PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
    with Stack(tmp_path / "home", "--demo", env=bare, command=venv / "bin" / "barnraise") as stack:
        bundles = [path.name.replace(".entry.ts", ".js") for path in ROOT.glob("frontend/*/*.entry.ts")]
        addresses = {"/embed.js", *(f"/static/barnraise/{name}" for name in bundles)}
        for page in ["/", "/snake/", "/admin/login/"]:
            html = httpx.get(stack.url + page, timeout=60).raise_for_status().text
            addresses.update(re.findall(r'"(/static/[^"]+)"', html))
        assert [a for a in addresses if httpx.get(stack.url + a, timeout=60).status_code != 200] == []

        months = [["Jan", "Feb", "Mar"][n * n % 3] for n in range(1000)]
        line = '192.0.2.1 - - [01/{}/2020:00:00:00 +0000] "GET / HTTP/1.1" 200 1 "-" "-"\n'
        (tmp_path / "access.log").write_text("".join(map(line.format, months)))
        [job] = venv.glob("lib/*/site-packages/barnraise/fixtures/jobs/hits-per-month.js")
        assert dict(stack.answer("run", job, tmp_path / "access.log")) == Counter(months)

        def demo_states():
            states = "from apps.jobs.models import Job; print(*Job.objects.values_list('state', flat=True))"
            found = Counter(stack.shell(states).split())
            return found.total() - found["done"] - found["failed"] <= 1 and found

        states = wait_for(demo_states, "the example jobs")
        assert (states["failed"], states["running"]) == (0, 1)
