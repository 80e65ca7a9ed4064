"""One Deno process with no permissions, and the frames that pass to and from it."""

import contextlib
import json
import signal
import socket
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from deno import find_deno_bin

import barnraise
from apps.sandbox.work import JobError, Program
from barnraise import limits

ASSETS = Path(barnraise.__file__).parent / "assets" / "barnraise"
LENGTHS = struct.Struct(">II")
WARM_PROGRAMS = 16
# V8 is slow to free the memory of dropped programs, and never does if they left a rejected promise.
LOADS_A_CHILD = 20
WARM_SIDE_FILE_BYTES = 2 * limits.SIDE_FILES_BYTES
DENO_OWN_BYTES = 600 * limits.MIB
V8_FLAGS = (
    "--disallow-code-generation-from-strings",
    # Every core has a child of its own, so helper threads would only add their overhead.
    "--single-threaded-gc",
    "--min-semi-space-size=16",
)
# A child in a loop reads nothing, so it would not notice its parent's death. Its standard error is a socket
# whose other end only the parent holds, and a shell beside it waits for that end to close.
LAUNCHER = 'ulimit -c 0; ulimit -d "$0"; (read -r _ <&2; kill -9 0) >/dev/null & exec "$@"'
EXHAUSTION_SIGNALS = (signal.SIGTRAP, signal.SIGABRT, signal.SIGILL, signal.SIGSEGV)

Facts = dict[str, Any]


class ChildDied(Exception):
    def __init__(self, status: int, last_words: str) -> None:
        super().__init__(f"The sandbox ended with status {status}. {last_words}".strip())
        # V8 aborts when memory runs out. Any other end is not a job's doing.
        self.exhausted = -status in EXHAUSTION_SIGNALS


class SlowBatch(Exception):
    """A batch of records took long. Only a careful run can tell whether one of them is over the limit."""


class _Loaded(NamedTuple):
    described: Facts
    facts: Facts
    size: int


class Child:
    def __init__(self) -> None:
        self._lifeline, far_end = socket.socketpair()
        # A wide socket moves a chunk for two thirds of what a pipe costs.
        self._line, its_line = socket.socketpair()
        for end in (self._line, its_line):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, limits.MIB)
        self._replies = self._line.makefile("rb")
        deno = [find_deno_bin(), "run", "--no-prompt", "--no-config", "--no-remote", "--no-npm", "--no-lock"]
        v8_flags = [f"--max-old-space-size={limits.JOB_MEMORY_BYTES // limits.MIB}", *V8_FLAGS]
        # Buffers lie outside V8's heap, so the process is capped too, with as much again for them.
        data_bytes = DENO_OWN_BYTES + 2 * limits.JOB_MEMORY_BYTES
        with far_end, its_line:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", LAUNCHER, str(data_bytes // limits.KIB), *deno]
                + ["--v8-flags=" + ",".join(v8_flags), str(ASSETS / "sandbox.js")],
                stdin=its_line.fileno(),
                stdout=its_line.fileno(),
                stderr=far_end.fileno(),
                # With nowhere to write, Deno keeps no cache and no storage.
                env={"DENO_DIR": "/dev/null/deno", "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1", "TZ": "UTC"},
                cwd="/",
                start_new_session=True,
            )
        self._loaded: dict[str, _Loaded] = {}
        self._chunk: bytes | None = None
        self._loads = 0
        self.mid_exchange = False
        # Where traced code last said that it was.
        self.place = ""
        self._send({"op": "boot"}, (ASSETS / "realm.js").read_bytes())

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def usable(self) -> bool:
        return not self.mid_exchange and self._loads < LOADS_A_CHILD and self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._lifeline.close()
        self._replies.close()
        self._line.close()

    def load(self, program: Program, *, traced: bool = False) -> Facts:
        """Make `program` ready under its key, and give what its setup logged and whether it has an init."""
        described = program.as_json()
        known = self._loaded.pop(program.key, None)
        if known and program.key and not traced and known.described == described:
            self._loaded[program.key] = known
            return {**known.facts, "log": ""}
        side_files = dict(program.side_files)
        size = sum(map(len, side_files.values()))
        while len(self._loaded) >= WARM_PROGRAMS or (
            self._loaded and size + sum(other.size for other in self._loaded.values()) > WARM_SIDE_FILE_BYTES
        ):
            self.drop(next(iter(self._loaded)))
        for name, content in side_files.items():
            self._send({"op": "side-file", "name": name}, content)
        self._loads += 1
        facts = self.ask("load", program.key, program=described, traced=traced)
        self._loaded[program.key] = _Loaded(described, facts, size)
        return facts

    def drop(self, key: str) -> None:
        self._loaded.pop(key, None)
        self.ask("drop", key)

    def hold(self, chunk: bytes) -> None:
        """Have `chunk` decoded for the maps that follow."""
        if chunk is not self._chunk:
            self._send({"op": "chunk"}, chunk)
            self._chunk = chunk

    def ask(
        self, op: str, key: str, body: bytes = b"", write: Callable[[bytes], object] = len, **details: Any
    ) -> Facts:
        """Give an order about the program loaded as `key`. Its output goes to `write`."""
        self._send({"op": op, "key": key, **details}, body)
        self.mid_exchange = True
        while True:
            heading_size, body_size = LENGTHS.unpack(self._read(LENGTHS.size))
            reply = json.loads(self._read(heading_size))
            if reply["type"] == "block":
                write(self._read(body_size))
            elif reply["type"] == "place":
                self.place = reply["place"]
            else:
                break
        self.mid_exchange = False
        if reply["type"] == "done":
            return dict(reply["facts"])
        self._loaded.pop(key, None)
        raise SlowBatch if reply["type"] == "slow" else JobError(reply["message"], reply["log"])

    def _send(self, order: Facts, body: bytes) -> None:
        heading = json.dumps(order).encode()
        self.mid_exchange = True
        try:
            self._line.sendall(LENGTHS.pack(len(heading), len(body)) + heading)
            self._line.sendall(body)
        except ConnectionError:
            raise self._death() from None
        self.mid_exchange = False

    def _read(self, size: int) -> bytes:
        with contextlib.suppress(ConnectionResetError):
            if len(data := self._replies.read(size)) == size:
                return data
        raise self._death()

    def _death(self) -> ChildDied:
        status = self._process.wait()
        last_words = b""
        with contextlib.suppress(BlockingIOError):
            last_words = self._lifeline.recv(2000, socket.MSG_DONTWAIT)
        return ChildDied(status, last_words.decode(errors="replace"))
