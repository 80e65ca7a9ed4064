"""A volunteer that speaks the protocol over a real socket, without a browser."""

import asyncio
import gzip
import json
import time
from contextlib import suppress
from urllib.parse import urljoin
from urllib.request import Request, urlopen

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from apps.sandbox.pool import warm_sandbox
from apps.sandbox.work import JobError, Piece, Program
from barnraise import limits
from tests.browsers import USER_AGENT


def make_tokens(stack, count, *, trusted=False):
    making = f"for _ in range({count}): print(make_volunteer(trusted={trusted}))"
    return stack.shell(f"from tests.visitors import make_volunteer\n{making}").split()


def open_socket(url, network=0):
    """Every 127.x.y.z address is loopback, so `network` picks the /24 that the server sees."""
    return connect(
        f"ws{url.removeprefix('http')}/ws/volunteer/",
        origin=url,
        user_agent_header=USER_AGENT,
        local_addr=(f"127.{network // 256}.{network % 256}.1", 0),
        proxy=None,
        compression=None,
        ping_interval=None,
        open_timeout=120,
    )


class SocketVolunteer:
    """Run `work()` as a task, and cancel it to close the tab. It comes back by itself after a lost socket."""

    def __init__(self, url, token, *, network=0, slots=1):
        self.url, self.token, self.network, self.slots = url, token, network, slots
        self.welcomed = asyncio.Event()
        self.first_heard = {}
        self.results = 0

    async def work(self):
        while True:
            with suppress(OSError, WebSocketException):
                async with open_socket(self.url, self.network) as self.socket:
                    await self._serve()
            self.welcomed.clear()
            await asyncio.sleep(0.5)

    async def _serve(self):
        self.jobs, self.busy = {}, False
        await self.say(type="hello", protocol=1, token=self.token, slots=self.slots)
        beating = asyncio.create_task(self._beat())
        try:
            async for text in self.socket:
                match message := json.loads(text):
                    case {"type": "welcome"}:
                        self.welcomed.set()
                    case {"type": "job", "id": job}:
                        self.jobs[job] = message
                        self.first_heard.setdefault(job, time.time())
                    case {"type": "lease"}:
                        self.busy = True
                        await self._answer(message)
                        self.busy = False
        finally:
            beating.cancel()

    async def _beat(self):
        quiet = 0
        with suppress(WebSocketException):
            while True:
                await asyncio.sleep(1)
                if self.busy or (quiet := quiet + 1) % 20 == 0:
                    await self.say(type="beat")

    async def say(self, **message):
        await self.socket.send(json.dumps(message))

    async def _answer(self, lease):
        try:
            for task, mapped in zip(lease["tasks"], await self.compute(lease), strict=True):
                await self._report(task, mapped)
        except OSError:
            await self.say(type="release", attempts=[task["attempt"] for task in lease["tasks"]])

    async def _report(self, task, mapped):
        if isinstance(mapped, JobError):
            await self.say(type="error", attempt=task["attempt"], message=str(mapped))
            return
        result = {"type": "result", "attempt": task["attempt"], "timings": mapped.timings}
        if len(mapped.output) > limits.INLINE_OUTPUT_BYTES:
            await asyncio.to_thread(self._request, task["upload"], gzip.compress(mapped.output, 1))
        else:
            result["output"] = mapped.output.decode()
        await self.say(**result)
        self.results += 1

    async def compute(self, lease):
        return await asyncio.to_thread(self._map, lease)

    def _map(self, lease):
        at = lease["piece"]
        piece = Piece(
            at["format"], at["file"], at["columns"] or None, at["firstLine"], at["firstRecord"], at["records"]
        )
        tasks = [
            (self._program(self.jobs[task["job"]]), task["start"], task["stop"]) for task in lease["tasks"]
        ]
        return list(warm_sandbox().map(piece, self._request(lease["url"]) if lease["url"] else b"", tasks))

    def _program(self, job):
        given = job["program"]
        side_files = {file["name"]: gzip.decompress(self._request(file["url"])) for file in job["sideFiles"]}
        key = f"{self.url} {job['id']}"
        return Program(
            given["code"], given["params"], given["seed"], given["skipBad"], side_files, key, given["parts"]
        )

    def _request(self, link, body=None):
        request = Request(urljoin(self.url, link), body, method="PUT" if body else "GET")
        with urlopen(request, timeout=60) as response:
            return response.read()
