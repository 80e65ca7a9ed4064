import asyncio

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.db import connection

from apps.accounts.roles import JOB_OWNERS
from apps.accounts.tokens import issue_token
from apps.jobs import waiting
from apps.jobs.lifecycle import cancel_job
from tests.factories import make_dataset, make_job, make_user

FOR_EVER = 3600


@pytest.fixture
def job(transactional_db, monkeypatch):
    # With these, only the hint can release a request that is held.
    monkeypatch.setattr(waiting, "RECHECK_SECONDS", FOR_EVER)
    monkeypatch.setattr(waiting, "LONGEST_WAIT_SECONDS", FOR_EVER)
    monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", 0)
    owner = make_user("ada", groups=[JOB_OWNERS])
    return make_job("function map() {}", make_dataset("a\n", owner=owner), owner=owner)


def ask(job, token, seconds, meanwhile=None):
    """The job's state at the moment when the request is let through."""

    async def view(scope, receive, send):
        await job.arefresh_from_db()

    async def request():
        scope = {
            "method": "GET",
            "path": f"/api/v1/jobs/{job.pk}/",
            "query_string": f"wait={seconds}".encode(),
            "headers": [(b"authorization", f"Bearer {token}".encode())],
        }
        held = asyncio.ensure_future(waiting.hold_until_ended(view)(scope, None, None))
        if meanwhile:
            assert not (await asyncio.wait([held], timeout=0.3))[0]
            await sync_to_async(meanwhile)(job)
        await asyncio.wait_for(held, 60)

    async_to_sync(request)()
    return job.state


def test_a_request_is_held_until_its_time_is_up_or_the_job_ends(job):
    token = issue_token(job.owner, "test")
    assert ask(job, token, 0.05) == "running"
    assert ask(job, token, FOR_EVER, meanwhile=cancel_job) == "cancelled"
    assert ask(job, token, FOR_EVER) == "cancelled"


def test_nobody_else_learns_from_the_delay_that_the_job_runs(job):
    for token in ("unknown", issue_token(make_user("bob", groups=[JOB_OWNERS]), "test")):
        assert ask(job, token, FOR_EVER) == "running"
