"""A slow link on loopback: a proxy that holds what comes from the server to a set rate, and counts it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

BLOCK = 64 * 1024


class Link:
    def __init__(self, port: int, bits_per_second: float) -> None:
        self.port, self.rate = port, bits_per_second / 8
        self.url = ""
        self.downloaded = 0
        self._free_at = 0.0

    async def connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
        await asyncio.gather(
            self._copy(reader, to_server, slow=False), self._copy(from_server, writer, slow=True)
        )

    async def _copy(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, slow: bool) -> None:
        with suppress(ConnectionError):
            while block := await reader.read(BLOCK):
                if slow:
                    self.downloaded += len(block)
                    self._free_at = max(self._free_at, time.monotonic()) + len(block) / self.rate
                    await asyncio.sleep(self._free_at - time.monotonic())
                writer.write(block)
                await writer.drain()
        writer.close()


@contextmanager
def slow_link(port: int, bits_per_second: float) -> Iterator[Link]:
    link, loop = Link(port, bits_per_second), asyncio.new_event_loop()
    thread = Thread(target=loop.run_forever)
    thread.start()
    proxy = asyncio.run_coroutine_threadsafe(
        asyncio.start_server(link.connect, "127.0.0.1", 0), loop
    ).result()
    link.url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    try:
        yield link
    finally:
        loop.call_soon_threadsafe(proxy.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
