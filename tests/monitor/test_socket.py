"""The socket that feeds a job's grid."""

import json

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from channels.testing import WebsocketCommunicator
from django.conf import settings
from hypothesis import given
from hypothesis import strategies as st

from apps.accounts.roles import FEEDBACK_REVIEWERS
from apps.monitor import consumer
from apps.monitor.differences import BLOCK, changes_between
from barnraise import limits
from barnraise.asgi import application
from tests.factories import WORD_COUNT, finish, make_dataset, make_job, make_user

grids = st.lists(st.tuples(st.sampled_from("wcd"), st.integers(1, 100)), max_size=8).map(
    lambda runs: "".join(cell * length for cell, length in runs)
)


def patched(cells, total, changes):
    for start, stretch in changes:
        cells = cells[:start] + stretch + cells[start + len(stretch) :]
    return cells[:total]


@given(grids, grids)
def test_the_changes_turn_any_grid_into_any_other(old, new):
    assert patched(old, len(new), changes_between(old, new)) == new


def test_one_changed_cell_costs_one_block_and_the_largest_grid_fits_a_message():
    old = "w" * limits.ENTRIES
    assert changes_between(old, old[:-1] + "d") == [(len(old) - BLOCK, "w" * (BLOCK - 1) + "d")]
    assert len(json.dumps(changes_between("", old))) < limits.MIB - 100


@pytest.fixture
def job(transactional_db):
    return make_job(WORD_COUNT, make_dataset("a\nb\nc\n", chunk_size=1))


def socket_of(job, client, user, origin="http://testserver"):
    headers = [(b"host", b"testserver"), (b"origin", origin.encode())]
    if user:
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        headers.append((b"cookie", f"{name}={client.cookies[name].value}".encode()))
    return lambda: WebsocketCommunicator(application, f"/ws/jobs/{job.pk}/", headers)


def test_a_snapshot_is_followed_by_numbered_changes_until_the_job_is_done(job, client):
    async def watch(socket):
        await socket.connect(30)
        updates = [await socket.receive_json_from(30)]
        await socket.send_to("junk")
        await sync_to_async(finish)(job)
        while "See the answer" not in updates[-1].get("notices", ""):
            updates.append(await socket.receive_json_from(30))
        await socket.disconnect()
        return updates

    open_socket = socket_of(job, client, job.owner)
    updates = run(lambda: watch(open_socket()))
    assert updates[0]["cells"] == {"total": 3, "changes": [[0, "www"]]}
    assert [update["number"] for update in updates] == list(range(len(updates)))
    assert [update["cells"] for update in updates if "cells" in update][-1]["changes"] == [[0, "ddd"]]


def test_only_the_owner_on_our_own_pages_may_connect(job, client):
    async def connects(socket):
        connected, _ = await socket.connect(30)
        await socket.disconnect()
        return connected

    def admitted(user, **options):
        open_socket = socket_of(job, client, user, **options)
        return run(lambda: connects(open_socket()))

    assert admitted(job.owner)
    assert not admitted(job.owner, origin="http://testserver:8001")
    assert not admitted(None)
    assert not admitted(make_user("other"))
    assert not admitted(make_user("reviewer", [FEEDBACK_REVIEWERS]))


def test_signing_out_closes_the_socket(job, client, monkeypatch):
    async def watch(socket):
        assert (await socket.connect(30))[0]
        await sync_to_async(client.logout)()
        while (message := await socket.receive_output(30))["type"] != "websocket.close":
            pass
        await socket.disconnect()
        return message["code"]

    monkeypatch.setattr(consumer, "HEARTBEAT_SECONDS", 0.1)
    open_socket = socket_of(job, client, job.owner)
    assert run(lambda: watch(open_socket())) == consumer.NOT_ALLOWED


@async_to_sync
async def run(start):
    return await start()
