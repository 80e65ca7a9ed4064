"""Child processes that are restarted when they die, and that do not outlive their parent."""

import ctypes
import json
import logging
import os
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import psutil

from barnraise.errors import Refusal
from barnraise.home import write_private

log = logging.getLogger(__name__)

PR_SET_PDEATHSIG = 1
LONGEST_PAUSE = 5.0
STEADY_SECONDS = 10.0


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    user: pwd.struct_passwd | None = None
    pass_fds: Sequence[int] = ()
    quiet: bool = False
    # Each signal with the seconds it is given to work. SIGKILL follows the last.
    stopping: Sequence[tuple[signal.Signals, float]] = ((signal.SIGTERM, 2),)
    stops_last: bool = False
    before_start: Callable[[], None] = lambda: None

    def spawn(self) -> subprocess.Popen[bytes]:
        self.before_start()
        return subprocess.Popen(
            self.command,
            cwd=self.folder,
            env={**os.environ, **self.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if self.quiet else None,
            pass_fds=self.pass_fds,
            user=self.user.pw_uid if self.user else None,
            group=self.user.pw_gid if self.user else None,
            extra_groups=[] if self.user else None,
            umask=0o077,
            # Ctrl-C then reaches the supervisor alone, which stops things in order.
            start_new_session=True,
            preexec_fn=_die_with_parent() if sys.platform == "linux" else None,
        )


def _die_with_parent() -> Callable[[], object]:
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@dataclass
class Child:
    service: Service
    process: subprocess.Popen[bytes]
    started_at: float = field(default_factory=time.monotonic)
    pause: float = 0
    restart_at: float | None = None


class Supervisor:
    """Only one may use a record file at a time: hold the home's lock."""

    def __init__(self, record: Path) -> None:
        self.record = record
        self.children: dict[str, Child] = {}

    def __enter__(self) -> Self:
        self._end_orphans()
        return self

    def __exit__(self, *_: object) -> None:
        running = [child for child in self.children.values() if child.restart_at is None]
        with ThreadPoolExecutor() as together:
            for last in (False, True):
                list(together.map(_stop, [child for child in running if child.service.stops_last == last]))
        self.record.unlink(missing_ok=True)

    def start(self, service: Service, *, pause: float = 0) -> None:
        self.children[service.name] = Child(service, service.spawn(), pause=pause)
        # A full disk must not stop the restarts.
        with suppress(OSError, psutil.NoSuchProcess):
            running = {
                name: {"pid": child.process.pid, "started": psutil.Process(child.process.pid).create_time()}
                for name, child in self.children.items()
                if child.process.returncode is None
            }
            write_private(self.record, json.dumps(running))

    def restart_the_dead(self) -> None:
        now = time.monotonic()
        for name, child in list(self.children.items()):
            if child.restart_at is None and (status := child.process.poll()) is not None:
                log.warning("%s ended with status %s; starting it again", name, status)
                _kill_group(child.process.pid)
                steady = now - child.started_at > STEADY_SECONDS
                child.pause = 0 if steady else min(child.pause * 2 or 0.25, LONGEST_PAUSE)
                child.restart_at = now + child.pause
            if child.restart_at is not None and now >= child.restart_at:
                self.start(child.service, pause=child.pause)

    def wait_until(self, ready: Callable[[], bool], what: str, *, seconds: float = 300) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            self.restart_the_dead()
            failing = [name for name, child in self.children.items() if child.pause >= LONGEST_PAUSE]
            if failing or time.monotonic() > deadline:
                raise Refusal(f"{', '.join(failing) or what} did not start. The messages above say why.")
            time.sleep(0.03)

    def watch(self) -> None:
        """Keep every child running, until a signal's handler raises."""
        while True:
            self.restart_the_dead()
            time.sleep(0.1)

    def _end_orphans(self) -> None:
        """Linux ends a killed supervisor's children at once; elsewhere they are still here."""
        if self.record.exists():
            for orphan in json.loads(self.record.read_text()).values():
                with suppress(psutil.NoSuchProcess):
                    # The start time tells our process from a stranger that was given its number.
                    if psutil.Process(orphan["pid"]).create_time() == orphan["started"]:
                        _kill_group(orphan["pid"])


def _stop(child: Child) -> None:
    for number, seconds in child.service.stopping:
        child.process.send_signal(number)
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(seconds)
    _kill_group(child.process.pid)
    child.process.wait()


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
