"""Socket volunteers that work in the background of a test that is not itself asynchronous."""

import asyncio
import threading
from contextlib import contextmanager, suppress

from tests.socket_volunteer import SocketVolunteer, make_tokens


@contextmanager
def in_background(coroutine):
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    def run():
        with suppress(asyncio.CancelledError), asyncio.Runner(loop_factory=lambda: loop):
            loop.run_until_complete(task)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
        if task.done():
            task.result()
    finally:
        if not task.done():
            loop.call_soon_threadsafe(task.cancel)
        thread.join()


def steady_volunteers(stack):
    """A trusted volunteer, and two strangers whose results need confirming."""
    tokens = make_tokens(stack, 1, trusted=True) + make_tokens(stack, 2)

    async def work():
        volunteers = [SocketVolunteer(stack.url, token, network=n) for n, token in enumerate(tokens)]
        await asyncio.gather(*(volunteer.work() for volunteer in volunteers))

    return in_background(work())
