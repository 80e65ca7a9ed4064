"""The socket that feeds a job's page. It polls Postgres, so no lost hint can leave a grid wrong."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.db import connection
from django.http import HttpRequest
from django.utils import timezone

from apps.jobs.access import jobs_of
from apps.jobs.cells import cells_of
from apps.jobs.models import Job
from apps.monitor.differences import changes_between
from apps.monitor.panels import measure, panels_of

log = logging.getLogger(__name__)

Update = dict[str, Any]
Result = TypeVar("Result")

NOT_ALLOWED = 4403
TICK_SECONDS = 0.25
HEARTBEAT_SECONDS = 5
# A part of the page rests this many times as long as it took, so a huge job cannot hog the database.
REST_FACTOR = 15
LONGEST_REST_SECONDS = 5


@dataclass
class Pace:
    """When a costly read is next due."""

    least_rest: float
    due: float = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        ended = time.monotonic()
        self.due = ended + min(max((ended - began) * REST_FACTOR, self.least_rest), LONGEST_REST_SECONDS)


class Watch:
    """What one page has been told about one job."""

    def __init__(self, job_id: int, session_key: str | None) -> None:
        self.job_id, self.session_key = job_id, session_key
        self.stage: object = None
        self.cells: str | None = None
        self.panels: Update = {}
        self.measured: dict[str, Any] = {}
        self.cells_pace, self.measures_pace = Pace(0), Pace(1)

    def admit(self) -> bool:
        """Read afresh, because a socket outlives a sign-out or a lost role."""
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(self.session_key)
        self.user = get_user(request)
        may_view = self.user.is_staff and self.user.has_perm("jobs.view_job")
        return may_view and jobs_of(self.user).filter(pk=self.job_id).exists()

    def look(self) -> list[Update]:
        job = Job.objects.select_related("dataset").defer("code", "params").filter(pk=self.job_id).first()
        if job is None:
            return []
        moved, self.stage = self.stage != (job.state, job.finished_at), (job.state, job.finished_at)
        if not moved and (job.state in Job.ENDED or time.monotonic() < self.cells_pace.due):
            return []
        with self.cells_pace.reading():
            cells = cells_of(job)
        if moved or time.monotonic() >= self.measures_pace.due:
            with self.measures_pace.reading():
                self.measured = measure(job, self.user, now=timezone.now())
        panels = panels_of(job, self.measured)
        # The cells go in a message of their own, because the largest grid nearly fills one.
        grid = {"total": len(cells), "changes": changes_between(self.cells or "", cells)}
        updates = [{"cells": grid}] if cells != self.cells else []
        if changed := {name: new for name, new in panels.items() if (name, new) not in self.panels.items()}:
            updates.append(changed)
        self.cells, self.panels = cells, panels
        return updates


class MonitorConsumer(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    # It listens to no group, so it works while Redis is down.
    channel_layer_alias = "none"
    feed: asyncio.Task[None] | None = None
    sent = 0

    async def connect(self) -> None:
        watch = Watch(self.scope["url_route"]["kwargs"]["job_id"], self.scope["session"].session_key)
        if not await _off_thread(watch.admit):
            await self.close()
            return
        await self.accept()
        self.feed = asyncio.create_task(self._follow(watch))

    async def receive(self, *_: Any, **__: Any) -> None:
        """The page has nothing to say."""

    async def disconnect(self, code: int) -> None:
        if self.feed:
            self.feed.cancel()

    async def _follow(self, watch: Watch) -> None:
        try:
            while True:
                heartbeat = time.monotonic() + HEARTBEAT_SECONDS
                while time.monotonic() < heartbeat:
                    for update in await _off_thread(watch.look):
                        await self._tell(update)
                    await asyncio.sleep(TICK_SECONDS)
                if not await _off_thread(watch.admit):
                    await self.close(NOT_ALLOWED)
                    return
                await self._tell({})
        except Exception:
            # The page reconnects and gets a snapshot; a task that died quietly would leave it stale.
            log.exception("The monitor of job %s stopped", watch.job_id)
            await self.close()

    async def _tell(self, update: Update) -> None:
        await self.send_json({"number": self.sent, **update})
        self.sent += 1


@sync_to_async(thread_sensitive=False)
def _off_thread(read: Callable[[], Result]) -> Result:
    """Not on the one thread that other sockets' queries share: a large grid must not delay a lease."""
    try:
        return read()
    finally:
        connection.close()
