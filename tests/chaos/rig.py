"""A stack whose processes a test may stop and kill, and whose database it reads directly."""

import base64
import json
import os
import signal
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
import psycopg
from psycopg.rows import namedtuple_row
from redis import Redis, RedisError

from barnraise.home import Home
from barnraise.running.addresses import private_database_url, private_redis_url
from tests.chaos.workload import CODE, Workload
from tests.stack import Stack, wait_for

WORKERS = ("worker", "map-worker")
SERVICES = ("postgres", "redis", "web", *WORKERS)
PATIENCE_SECONDS = 240
# A kept connection might be to a Daphne that has since been killed.
WEB = httpx.Client(
    timeout=PATIENCE_SECONDS, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0)
)

TIDY_TWO_DAYS_ON = """
from datetime import timedelta
from django.utils import timezone
from apps.datasets.sweeping import tidy_datasets
from apps.hybrid.tidying import tidy_jobs
for tidy in tidy_jobs, *[tidy_datasets] * 10:
    tidy(now=timezone.now() + timedelta(days=2))
"""


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _signal_groups(leaders, number):
    for leader in leaders:
        with suppress(ProcessLookupError):
            if leader.is_running():
                os.killpg(leader.pid, number)


def families(leaders):
    members = list(leaders)
    for leader in leaders:
        with suppress(psutil.NoSuchProcess):
            members += leader.children(recursive=True)
    return members


class Rig(Stack):
    def __init__(self, home, *, seed=0):
        super().__init__(home, env={"BARNRAISE_CORES": "2"})
        self.folders = Home(self.home)
        self.workload = Workload(seed)
        self.redis = Redis.from_url(private_redis_url(self.folders))
        self._connection = None

    def stop(self):
        if self._connection:
            self._connection.close()
        return super().stop()

    def leaders(self, *names):
        """The named services' first processes. Only a child of this stack's own supervisor is ever given."""
        found = []
        for name, pid in self.pids().items():
            with suppress(psutil.NoSuchProcess):
                if name in names and (process := psutil.Process(pid)).ppid() == self.process.pid:
                    found.append(process)
        return found

    def is_up(self, name):
        if name == "postgres":
            return bool(self.rows("SELECT 1 AS one"))
        if name == "redis":
            with suppress(RedisError):
                return self.redis.ping()
            return False
        return self.ready_file(name).exists()

    def ready_file(self, name):
        return self.folders.scratch / f"{name}.ready"

    def await_services(self):
        for name in SERVICES:
            wait_for(lambda name=name: self.is_up(name), name, PATIENCE_SECONDS)

    @contextmanager
    def frozen(self, *names):
        """Hold these services still. Gives a function that lets them go before the block ends."""
        leaders = self.leaders(*names)
        thaw = partial(_signal_groups, leaders, signal.SIGCONT)
        _signal_groups(leaders, signal.SIGSTOP)
        try:
            yield thaw
        finally:
            thaw()

    def rows(self, query, *arguments):
        """None while Postgres is away."""
        try:
            if self._connection is None or self._connection.closed:
                url = private_database_url(self.folders)
                self._connection = psycopg.connect(url, autocommit=True, row_factory=namedtuple_row)
            return self._connection.execute(query, arguments).fetchall()
        except psycopg.OperationalError:
            return None

    def api(self, method, path, content=None, **fields):
        def answered():
            headers = {"Authorization": f"Bearer {self.token}"}
            url = f"{self.url}/api/v1/{path}"
            response = WEB.request(method, url, headers=headers, content=content, json=fields or None)
            return response.status_code != 503 and response

        response = wait_for(answered, path, PATIENCE_SECONDS)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response

    def add_dataset(self):
        packed = self.workload.file
        file = {"name": "rows.csv.gz", "size": len(packed), "content": base64.b64encode(packed).decode()}
        fields = {"files": [file], "audience": "public", "chunk_size": self.workload.chunk_size}
        return self.api("POST", "datasets/", **fields).json()["id"]

    def add_job(self, dataset, *, width, chunk_ms=0, reduce_ms=0, **fields):
        params = {"width": str(width), "chunkMs": str(chunk_ms), "reduceMs": str(reduce_ms)}
        return self.api("POST", "jobs/", dataset=dataset, code=CODE, params=params, **fields).json()["id"]

    def await_end(self, job):
        query = "SELECT state, error FROM jobs_job WHERE id = %s AND finished_at IS NOT NULL"
        return wait_for(lambda: self.rows(query, job), f"job {job} to end", PATIENCE_SECONDS)[0]

    def check_answer(self, job):
        assert self.await_end(job) == ("done", ""), self.await_end(job)
        described = self.api("GET", f"jobs/{job}/").json()
        answer = list(map(json.loads, self.api("GET", f"jobs/{job}/answer/").text.splitlines()))
        assert answer == self.workload.answer(int(described["params"]["width"])), f"Job {job} is wrong"
        assert described["counters"] == {"records": self.workload.records}

    def files(self):
        walks = map(os.walk, (self.folders.storage, self.folders.scratch))
        return [Path(folder, name) for walk in walks for folder, _, names in walk for name in names]

    def litter(self):
        """The files that are neither a chunk nor an answer, once the sweep's waiting times are over."""
        self.shell(TIDY_TWO_DAYS_ON)
        kept = self.rows("SELECT stored_name FROM datasets_chunk UNION SELECT answer_name FROM jobs_job")
        wanted = {self.folders.storage / name for (name,) in kept} | set(map(self.ready_file, SERVICES))
        return [str(path) for path in self.files() if path not in wanted]
