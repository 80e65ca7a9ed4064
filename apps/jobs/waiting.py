"""The long poll: `GET /api/v1/jobs/ID/?wait=SECONDS` is held back here until the job ends.

It stands in front of Django, where a request would keep a thread and a database connection for as long as
it waited. It only delays: the API's view still checks the request and answers it.
"""

import asyncio
import re
from contextlib import suppress

from channels.db import database_sync_to_async
from django.conf import settings
from django.db import Error
from redis import RedisError
from redis.asyncio import Redis

from apps.accounts.tokens import user_of
from apps.jobs.access import jobs_of
from apps.jobs.models import Job
from barnraise.hints import end_channel
from barnraise.web.asgi_types import Application, Receive, Scope, Send, header

JOB_PATH = re.compile(r"/api/v1/jobs/(\d{1,18})/", re.ASCII)
WAIT = re.compile(rb"(?:^|&)wait=(\d+(?:\.\d+)?)(?:&|$)")
LONGEST_WAIT_SECONDS = 30
# How late a waiter hears of the end if the hint is lost.
RECHECK_SECONDS = 2


def hold_until_ended(app: Application) -> Application:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        path, wait = JOB_PATH.fullmatch(scope["path"]), WAIT.search(scope["query_string"])
        if path and wait and scope["method"] == "GET":
            secret = header(scope, b"authorization").removeprefix("Bearer ")
            loop = asyncio.get_running_loop()
            until = loop.time() + min(float(wait[1]), LONGEST_WAIT_SECONDS)
            # Without Postgres or Redis the caller gets an early reply, and asks again.
            with suppress(Error, RedisError):
                await _wait_for_end(int(path[1]), secret, until)
        await app(scope, receive, send)

    return application


async def _wait_for_end(job_id: int, secret: str, until: float) -> None:
    loop = asyncio.get_running_loop()
    async with Redis.from_url(settings.REDIS_URL, socket_connect_timeout=1) as redis, redis.pubsub() as ends:
        # Subscribed before looking, so that an end cannot fall between the two.
        await ends.subscribe(end_channel(job_id))
        await ends.get_message(timeout=1)
        while (left := until - loop.time()) > 0 and await _is_under_way(job_id, secret):
            if await ends.get_message(timeout=min(left, RECHECK_SECONDS)):
                return


def _is_under_way_now(job_id: int, secret: str) -> bool:
    user = user_of(secret)
    return user is not None and jobs_of(user).filter(pk=job_id).exclude(state__in=Job.ENDED).exists()


# Not on the one thread that the volunteers' consumers share.
_is_under_way = database_sync_to_async(_is_under_way_now, thread_sensitive=False)
