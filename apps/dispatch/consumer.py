"""A volunteer's WebSocket."""

import asyncio
import json
from collections import Counter
from typing import Any

from channels.consumer import get_handler_name
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.utils import timezone

from apps.dispatch.briefs import Brief
from apps.dispatch.exchange import DATABASE_AWAY
from apps.dispatch.hub import hub_of
from apps.dispatch.protocol import Erred, Hello, Junk, Message, OtherProtocol, Returned, parse
from apps.dispatch.reports import needs_vetting
from apps.dispatch.seat import Seat, refusal
from apps.sandbox.outputs import BadOutput, validate
from apps.volunteers.admission import TOO_MANY, TurnedAway, admit, network_of_socket
from barnraise import limits

HELLO_SECONDS = 10

# By network, the sockets of this process that have yet to say hello. The others are counted as visits.
_unintroduced: Counter[str] = Counter()


class VolunteerConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    # The hub listens for hints once, for every socket of the process.
    channel_layer_alias = ""

    seat: Seat | None = None
    closed = False

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels' own would cross to the database's thread for every message, at ten times the cost.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        self.hub = hub_of(asyncio.get_running_loop())
        await self.accept()
        self.impatience = asyncio.create_task(self._await_hello(network_of_socket(self.scope)))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self.closed:
            return
        try:
            await self._hear(parse(text_data or ""))
        except OtherProtocol:
            await self._hang_up({"type": "reload"})
        except Junk as junk:
            await self._hang_up(refusal(str(junk), retry=False))
        except TurnedAway as refused:
            await self._hang_up(refusal(refused.reason, retry=refused.retry))
        except DATABASE_AWAY:
            await self._hang_up(refusal("The server is not ready.", retry=True))

    async def disconnect(self, code: int) -> None:
        self._leave()

    async def _hear(self, message: Message) -> None:
        if self.seat:
            self.seat.hear(await _vetted(self.seat, message), now=timezone.now())
            self.hub.notice(self.seat)
        elif isinstance(message, Hello):
            self.impatience.cancel()
            visit = await database_sync_to_async(admit)(self.scope, message.token)
            self.seat = Seat(visit, slots=message.slots, now=timezone.now())
            self.seat.outbox.append({"type": "welcome"})
            self.hub.join(self.seat, self._flush)
        else:
            raise Junk("A socket says hello first.")
        await self._flush()

    async def _flush(self) -> None:
        while self.seat and self.seat.outbox and not self.closed:
            message = self.seat.outbox.pop(0)
            await (self._hang_up(message) if message["type"] == "refused" else self.send(json.dumps(message)))

    async def _await_hello(self, network: str) -> None:
        """It is cancelled by the hello, and by the socket's end."""
        reason = TOO_MANY
        if _unintroduced[network] < limits.SOCKETS_PER_NETWORK:
            reason = "No hello came."
            _unintroduced[network] += 1
            try:
                await asyncio.sleep(HELLO_SECONDS)
            finally:
                _unintroduced[network] -= 1
                if not _unintroduced[network]:
                    del _unintroduced[network]
        await asyncio.shield(self._hang_up(refusal(reason, retry=True)))

    async def _hang_up(self, last: Brief) -> None:
        self._leave()
        await self.send(json.dumps(last), close=True)

    def _leave(self) -> None:
        self.closed = True
        self.impatience.cancel()
        if self.seat:
            self.seat.leave(now=timezone.now())
            self.hub.notice(self.seat)


async def _vetted(seat: Seat, message: Message) -> Message:
    if isinstance(message, Returned) and message.output is not None and message.attempt in seat.held:
        attempt, _ = seat.held[message.attempt]
        try:
            if needs_vetting(attempt):
                await asyncio.to_thread(validate, message.output, attempt.job.parts)
        except BadOutput as error:
            return Erred(message.attempt, str(error))
    return message
