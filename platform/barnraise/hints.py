"""Messages that say "look at the database now". A lost one costs time only: the sweep repeats it."""

import asyncio
import logging
from collections.abc import Callable
from enum import StrEnum

from asgiref.sync import async_to_sync
from celery import current_app
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

log = logging.getLogger(__name__)

DISPATCHERS = "dispatchers"


class Task(StrEnum):
    """Celery tasks by name, so that an app can wake one that lives above it."""

    PARTITION = "partition"
    PREPARE = "prepare"
    COMPUTE = "compute"
    REDUCE = "reduce"
    TIDY = "tidy"


def wake_workers(task: Task) -> None:
    _after_commit(lambda: current_app.send_task(task.value, expires=3, retry=False))


def wake_dispatchers() -> None:
    async def send() -> None:
        await asyncio.wait_for(get_channel_layer().group_send(DISPATCHERS, {"type": "work"}), timeout=2)

    _after_commit(async_to_sync(send))


def end_channel(job_id: int) -> str:
    return f"job-ended-{job_id}"


def announce_end(job_id: int) -> None:
    """Release the requests that wait for this job."""

    def publish() -> None:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=1) as redis:
            redis.publish(end_channel(job_id), "")

    _after_commit(publish)


def _after_commit(send: Callable[[], object]) -> None:
    def try_to_send() -> None:
        try:
            send()
        except (OperationalError, RedisError, OSError) as error:
            log.warning("Redis did not take a hint, so the sweep will find the work: %s", error)

    transaction.on_commit(try_to_send)
