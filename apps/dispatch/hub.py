"""The one loop in a web process that serves all its volunteers' sockets."""

import asyncio
import contextvars
import itertools
import logging
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

from channels.db import DatabaseSyncToAsync
from channels.layers import get_channel_layer
from django.utils import timezone

from apps.dispatch.exchange import DATABASE_AWAY, Exchange, Upkeep
from apps.dispatch.roster import Roster
from apps.dispatch.seat import Seat, hush_networks
from barnraise.hints import DISPATCHERS

log = logging.getLogger(__name__)

BATCH = 250
TICK_SECONDS = 1
TICKS_A_ROLL_CALL = 4
HINT_GAP_SECONDS = 0.03


class Hub:
    def __init__(self) -> None:
        self._flushes: dict[Seat, Callable[[], Awaitable[None]]] = {}
        self._queue: dict[Seat, None] = {}
        self._queued = asyncio.Event()
        self._hinted = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="hub")
        self._roster = Roster()
        self._ticks = itertools.count()
        # A context of their own, so that they keep nothing of the first socket's.
        self._tasks = [
            asyncio.create_task(_for_ever(step), context=contextvars.Context())
            for step in (self._serve, self._tick, self._listen, self._offer)
        ]

    def join(self, seat: Seat, flush: Callable[[], Awaitable[None]]) -> None:
        """`flush` sends what is in the seat's outbox."""
        self._flushes[seat] = flush
        self.notice(seat)

    def notice(self, seat: Seat) -> None:
        if seat.stirred and seat in self._flushes:
            self._queue[seat] = None
            self._queued.set()

    async def _serve(self) -> None:
        await self._queued.wait()
        seats = list(itertools.islice(self._queue, BATCH))
        for seat in seats:
            del self._queue[seat]
        if not self._queue:
            self._queued.clear()
        exchange = Exchange(seats, now=timezone.now())
        leaving = [seat for seat in seats if seat.gone]
        # If this fails the seats keep their reports, and the next tick queues them again.
        await self._in_thread(lambda: exchange.run(self._roster))
        exchange.apply(now=timezone.now())
        await self._flush(seats)
        for seat in leaving:
            self._flushes.pop(seat, None)

    async def _tick(self) -> None:
        await asyncio.sleep(TICK_SECONDS)
        seats, now = list(self._flushes), timezone.now()
        hush_networks(seats, now=now)
        for seat in seats:
            seat.tick(now=now)
        if seats:
            upkeep = Upkeep(seats, now=now, roll_call=next(self._ticks) % TICKS_A_ROLL_CALL == 0)
            await self._in_thread(upkeep.run)
            upkeep.apply(now=timezone.now())
            await self._flush(seats)

    async def _listen(self) -> None:
        layer = get_channel_layer()
        channel = await layer.new_channel()
        await layer.group_add(DISPATCHERS, channel)
        while await layer.receive(channel):
            self._hinted.set()

    async def _offer(self) -> None:
        await self._hinted.wait()
        self._hinted.clear()
        now = timezone.now()
        for seat in self._flushes:
            if seat not in self._queue and seat.want(now=now):
                seat.stirred = True
                self.notice(seat)
        await asyncio.sleep(HINT_GAP_SECONDS)

    async def _flush(self, seats: Iterable[Seat]) -> None:
        for seat in seats:
            self.notice(seat)
            if seat.outbox and (flush := self._flushes.get(seat)):
                # Writing to a socket that has just closed is no reason to keep the others waiting.
                with suppress(Exception):
                    await flush()

    async def _in_thread(self, work: Callable[[], None]) -> None:
        await DatabaseSyncToAsync(work, thread_sensitive=False, executor=self._thread)()


async def _for_ever(step: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await step()
        except Exception as error:
            log.warning(
                "Dispatch will try again after: %r", error, exc_info=not isinstance(error, DATABASE_AWAY)
            )
            await asyncio.sleep(TICK_SECONDS / 2)


@cache
def hub_of(loop: asyncio.AbstractEventLoop) -> Hub:
    return Hub()
