"""Makes a streamed response wait for its reader.

Daphne's `send` returns at once and queues the bytes, so a large answer for a slow reader would otherwise
pile up in the web process.
"""

import asyncio
from functools import partial
from typing import Any

from barnraise.web.asgi_types import Application, Receive, Scope, Send


class _Valve(asyncio.Event):
    """A Twisted push producer: the transport shuts it while its buffer is full."""

    pauseProducing = asyncio.Event.clear
    resumeProducing = asyncio.Event.set
    stopProducing = asyncio.Event.set


def with_backpressure(app: Application) -> Application:
    """Wrap the outermost application: only Daphne's own `send` leads to the connection."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not isinstance(send, partial):
            await app(scope, receive, send)
            return
        request = send.args[0]
        valve = _Valve()
        valve.set()

        async def send_when_read(message: dict[str, Any]) -> None:
            connected = getattr(request, "channel", None) is not None
            if connected and message.get("more_body"):
                if request.producer is None:
                    request.registerProducer(valve, True)
                await valve.wait()
            elif connected and request.producer is valve:
                request.unregisterProducer()
            await send(message)

        await app(scope, receive, send_when_read)

    return application
