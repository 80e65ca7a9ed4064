"""A real `barnraise up`, with a home of its own, on a free port."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

BARNRAISE = str(Path(sys.executable).with_name("barnraise"))


def wait_for(condition, what="the condition", seconds=120):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Stack:
    """`with Stack(home, "--demo", env={...}) as stack`. It can be stopped and started again."""

    def __init__(self, home, *options, env=None, command=BARNRAISE, role="up"):
        self.home = Path(home)
        self.options = options
        self.command = command
        self.role = role
        self.env = {**os.environ, "BARNRAISE_HOME": str(home), **(env or {})}
        self.log_file = self.home.with_name(f"{self.home.name}.log")
        self.port = 0
        self.admin_password = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.launch()
        self.wait_until_ready()

    def launch(self):
        self.home.parent.mkdir(parents=True, exist_ok=True)
        port = [] if self.role == "worker" else ["--port", str(self.port)]
        with self.log_file.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [self.command, self.role, *port, *self.options],
                env=self.env,
                cwd=self.home.parent,
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, f"barnraise {self.role} ended:\n{self.log}"
            return re.search(r"^Ready: (.+)\n", self.log, re.MULTILINE)

        try:
            wait_for(ready, f"barnraise {self.role}", seconds=300)
        except BaseException:
            self.stop()
            raise
        if self.role != "worker":
            self.url = re.search(r"Ready: (http://\S+)", self.log)[1]
            self.port = int(self.url.rpartition(":")[2])
        if password := re.search(r"password: (\S+)", self.log):
            self.admin_password = password[1]

    def stop(self):
        self.process.terminate()
        return self.process.wait(120)

    @property
    def log(self):
        """What it has printed since it was last started."""
        return self.log_file.read_bytes()[self._log_start :].decode(errors="replace")

    @property
    def token(self):
        return json.loads((self.home / "server.json").read_text())["token"]

    def pids(self):
        """The children by name: postgres, redis, web, worker and map-worker."""
        record = json.loads((self.home / "processes.json").read_text())
        return {name: child["pid"] for name, child in record.items()}

    def cli(self, *arguments, timeout=300, env=None, **options):
        command = [self.command, *map(str, arguments)]
        env = {**self.env, **(env or {})}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=timeout, **options)

    def shell(self, source):
        """Run Python with Django set up on this home, and return what it printed."""
        done = self.cli("manage", "shell", "--no-imports", "-c", source)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def sign_in(self, page, username="admin", password=None):
        page.goto(f"{self.url}/admin/login/?next=/admin/")
        page.fill("[name=username]", username)
        page.fill("[name=password]", password or self.admin_password)
        page.click("[type=submit]")
        page.wait_for_url(f"{self.url}/admin/")

    def status(self, job):
        done = self.cli("status", job, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def answer(self, *command, **options):
        """The keys and values that `run` or `result` prints."""
        done = self.cli(*command, **options)
        assert done.returncode == 0, done.stderr
        return [(row["key"], row["value"]) for row in map(json.loads, done.stdout.splitlines())]
