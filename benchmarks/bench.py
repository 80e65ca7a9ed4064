"""What every part of the benchmark shares: data, servers, peers, and the way that things are timed."""

import json
import os
import re
import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from apps.sandbox.samples import write_lines
from benchmarks.server import Server
from benchmarks.works import Source
from tests.stack import Stack

Name = TypeVar("Name")

PEERS = Path(__file__).parent / "peers"


class Bench(ExitStack):
    """`folder` keeps the generated data and the peers' environment from one run to the next."""

    def __init__(self, folder: Path, *, scale: float, repeats: int, charts: Path) -> None:
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.scale, self.repeats, self.charts = folder, scale, repeats, charts
        self.scratch = Path(self.enter_context(TemporaryDirectory(dir=folder)))
        self.rows: list[str] = []
        self._counts: dict[tuple[Path, str], Counter[str]] = {}

    def file(self, source: Source) -> Path:
        size = int(source.size * self.scale)
        path = self.folder / f"{size}-{source.name}"
        if not path.exists():
            write_lines(self.scratch / path.name, source.lines, size).rename(path)
        return path

    def matches(self, path: Path, pattern: str) -> Counter[str]:
        if (path, pattern) not in self._counts:
            search = re.compile(pattern).search
            with path.open() as lines:
                self._counts[path, pattern] = Counter(search(line)[1] for line in lines)
        return self._counts[path, pattern]

    @cached_property
    def server(self) -> Server:
        return Server(self.enter_context(Stack(self.scratch / "home")))

    @contextmanager
    def new_server(self) -> Iterator[Server]:
        """For rows about memory: what earlier parts left in the usual server would hide any growth."""
        with TemporaryDirectory(dir=self.scratch) as folder, Stack(Path(folder) / "home") as stack:
            yield Server(stack)

    @cached_property
    def unshared(self) -> Server:
        return Server(
            self.enter_context(Stack(self.scratch / "unshared", env={"BARNRAISE_SHARE_SCANS": "0"}))
        )

    @cached_property
    def peers_python(self) -> Path:
        uv, python = Path(sys.executable).with_name("uv"), self.folder / "peers" / "bin" / "python"
        subprocess.run(
            [uv, "venv", "-q", "--allow-existing", "-p", sys.executable, python.parents[1]], check=True
        )
        install = [
            uv,
            "pip",
            "install",
            "-q",
            "--compile-bytecode",
            "-p",
            python,
            "-r",
            PEERS / "requirements.txt",
        ]
        subprocess.run(install, check=True)
        return python

    def start_peer(self, name: str, until: ExitStack) -> Callable[[str, Path, Path], float]:
        env = {**os.environ, "PYSPARK_PYTHON": str(self.peers_python), "PYTHONPATH": str(PEERS)}
        env["SPARK_LOCAL_IP"] = "127.0.0.1"
        command = [self.peers_python, PEERS / f"with_{name}.py"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        peer = until.enter_context(subprocess.Popen(command, env=env, cwd=self.scratch, **pipes))

        def ask(work: str, source: Path, target: Path) -> float:
            print(json.dumps([work, str(source), str(target)]), file=peer.stdin, flush=True)
            return next(float(line.split()[1]) for line in peer.stdout if line.startswith("seconds "))

        return ask

    def medians(self, runs: Mapping[Name, Callable[[], float]], repeats: int = 0) -> dict[Name, float]:
        """The runs take turns, so that a slow spell of the machine falls on all alike."""
        times: dict[Name, list[float]] = {name: [] for name in runs}
        for _ in range(repeats or self.repeats):
            for name, run in runs.items():
                times[name].append(run())
        for name, seconds in times.items():
            print(f"    {name}: {' '.join(f'{s:.2f}' for s in seconds)}", file=sys.stderr, flush=True)
        return {name: statistics.median(seconds) for name, seconds in times.items()}

    def report(self, work: str, measured: str, target: str = "", met: bool | None = None) -> None:
        verdict = {True: "met", False: "**missed**", None: ""}[met]
        self.rows.append(f"| {work} | {measured} | {target} | {verdict} |")
        print(self.rows[-1], file=sys.stderr, flush=True)

    def draw(self, name: str, **chart: Any) -> None:
        command = [self.peers_python, PEERS / "draw.py", self.charts / f"{name}.svg"]
        subprocess.run(command, input=json.dumps({"x_scale": "linear", **chart}), text=True, check=True)
