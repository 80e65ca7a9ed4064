"""A running Barnraise, driven as its users drive it."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Any

import httpx
import psutil

from tests.stack import Stack


class Server:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self.api = httpx.Client(
            base_url=f"{stack.url}/api/v1/",
            headers={"Authorization": f"Bearer {stack.token}"},
            timeout=120,
            trust_env=False,
        )
        self._datasets: dict[Path, int] = {}

    def call(self, method: str, path: str, **options: Any) -> Any:
        response = self.api.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def dataset(self, path: Path) -> int:
        if path not in self._datasets:
            self._datasets[path] = self.add_dataset(path)
        return self._datasets[path]

    def range(self, records: int) -> int:
        return self.call("POST", "datasets/", json={"range": records, "audience": "public"})["id"]

    def add_dataset(self, *arguments: object) -> int:
        done = self.stack.cli("dataset", "add", *arguments, "--audience", "public", timeout=3600)
        assert done.returncode == 0, done.stderr
        return int(done.stdout)

    def run(self, code: str, *arguments: object, out: Path) -> float:
        """The seconds that a whole `barnraise run` takes, with its output going to a file."""
        job = out.with_suffix(".js")
        job.write_text(code)
        command = [self.stack.command, "run", job, *map(str, arguments)]
        with out.open("wb") as file:
            started = time.perf_counter()
            done = subprocess.run(command, env=self.stack.env, stdout=file, stderr=subprocess.PIPE)
            seconds = time.perf_counter() - started
        assert done.returncode == 0, done.stderr
        return seconds

    def submit(self, code: str, dataset: int, **settings: Any) -> int:
        return self.call("POST", "jobs/", json={"code": code, "dataset": dataset, **settings})["id"]

    def wait(self, job: int) -> dict[str, Any]:
        while (status := self.call("GET", f"jobs/{job}/?wait=30"))["state"] != "done":
            assert status["state"] not in ("failed", "cancelled"), status["error"]
        return status

    def answer(self, job: int) -> dict[Any, Any]:
        return as_counts(self.api.get(f"jobs/{job}/answer/").text.splitlines())

    def clear(self) -> None:
        """Delete all jobs and passing datasets, so that no run has to tidy up after another."""
        for job in self.call("GET", "jobs/?limit=1000")["results"]:
            self.call("DELETE", f"jobs/{job['id']}/")
        for dataset in self.call("GET", "datasets/?limit=1000")["results"]:
            if dataset["id"] not in self._datasets.values():
                self.call("DELETE", f"datasets/{dataset['id']}/")

    @contextmanager
    def watching_memory(self) -> Iterator[dict[int, int]]:
        """The most resident memory of each of its processes, looked at four times a second."""
        peaks: dict[int, int] = {}
        over = Event()

        def watch() -> None:
            while not over.wait(0.25):
                for process in psutil.Process(self.stack.process.pid).children(recursive=True):
                    try:
                        peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
                    except psutil.NoSuchProcess:
                        continue

        watcher = Thread(target=watch)
        watcher.start()
        try:
            yield peaks
        finally:
            over.set()
            watcher.join()


def as_counts(lines: list[str]) -> dict[Any, Any]:
    """An answer in the peers' form, where each field of a value has a key of its own."""
    counts = {}
    for row in map(json.loads, lines):
        key, value = row["key"], row["value"]
        counts |= (
            {f"{key} {name}": n for name, n in value.items()} if isinstance(value, dict) else {key: value}
        )
    return counts
