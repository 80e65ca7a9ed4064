"""A slow link on loopback: a proxy that holds what comes from the server to a set rate, and counts it."""

import asyncio
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from threading import Event, Thread

BLOCK = 64 * 1024
# Seconds by which a sleep may overrun without the link losing that capacity.
LATE_WAKING = 0.01


class Link:
    def __init__(self, port: int, bits_per_second: float) -> None:
        self.port, self.rate = port, bits_per_second / 8
        self.url = ""
        self.downloaded = 0
        self._free_at = 0.0

    async def connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(
                self._copy(reader, to_server, slow=False), self._copy(from_server, writer, slow=True)
            )

    async def _copy(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, slow: bool) -> None:
        with suppress(ConnectionError):
            while block := await reader.read(BLOCK):
                if slow:
                    self.downloaded += len(block)
                    self._free_at = (
                        max(self._free_at, time.monotonic() - LATE_WAKING) + len(block) / self.rate
                    )
                    await asyncio.sleep(self._free_at - time.monotonic())
                writer.write(block)
                await writer.drain()
        writer.close()


@contextmanager
def slow_link(port: int, bits_per_second: float) -> Iterator[Link]:
    link, over = Link(port, bits_per_second), Event()
    listener = socket.create_server(("127.0.0.1", 0))
    link.url = f"http://127.0.0.1:{listener.getsockname()[1]}"

    async def serve() -> None:
        with closing(await asyncio.start_server(link.connect, sock=listener)):
            await asyncio.to_thread(over.wait)

    thread = Thread(target=asyncio.run, args=[serve()])
    thread.start()
    try:
        yield link
    finally:
        over.set()
        thread.join()
