"""The consumer and the hub, in a real Daphne."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from channels.testing import WebsocketCommunicator

from apps.dispatch import consumer
from barnraise import limits
from tests.factories import WORD_COUNT
from tests.socket_volunteer import SocketVolunteer, make_tokens, open_socket
from tests.words import counted, words


@pytest.fixture(scope="module")
def tokens(stack):
    return make_tokens(stack, 10)


@asynccontextmanager
async def working(volunteers):
    tasks = [asyncio.create_task(volunteer.work()) for volunteer in volunteers]
    try:
        await asyncio.gather(*(volunteer.welcomed.wait() for volunteer in volunteers))
        yield
    finally:
        for task in tasks:
            task.cancel()


async def reply_to(stack, *messages):
    """All that the server says before it closes the socket."""
    async with open_socket(stack.url) as socket:
        for message in messages:
            await socket.send(message)
        return [json.loads(text) async for text in socket]


def hello(token, protocol=1):
    return json.dumps({"type": "hello", "protocol": protocol, "token": token, "slots": 0})


def test_another_protocol_is_told_to_reload_and_no_consent_is_refused(stack, tokens):
    assert asyncio.run(reply_to(stack, hello(tokens[0], protocol=0))) == [{"type": "reload"}]
    [refused] = asyncio.run(reply_to(stack, hello("made up")))
    assert (refused["type"], "consent" in refused["reason"]) == ("refused", True)


def test_volunteers_on_eight_networks_confirm_each_other_while_others_send_junk(stack, tokens, tmp_path):
    (tmp_path / "job.js").write_text(WORD_COUNT)
    (tmp_path / "words.txt").write_text(words(100))
    options = ["--chunk-size", 16, "--audience", "public", "--server", "checks-only", "--detach"]

    async def scenario():
        async with working([SocketVolunteer(stack.url, tokens[n], network=n + 1) for n in range(8)]):
            run = await asyncio.to_thread(
                stack.cli, "run", tmp_path / "job.js", tmp_path / "words.txt", *options
            )
            for junk in (b"\xff", "[]", '{"type": "result", "attempt": "1"}', hello(tokens[9])):
                assert (await reply_to(stack, hello(tokens[9]), junk))[-1]["type"] == "refused"
            return run.stdout.strip(), await asyncio.to_thread(stack.answer, "result", run.stdout.strip())

    job, answer = asyncio.run(asyncio.wait_for(scenario(), 240))
    assert answer == counted(100)
    assert stack.status(job)["computed_by"]["volunteers"] > 90
    partners = "Attempt.objects.filter(job=%s, as_partner=True, outcome='confirmed').count()"
    assert int(stack.shell(f"from apps.jobs.models import Attempt; print({partners % job})")) > 50


def test_a_strangers_malformed_output_is_an_error_where_it_could_go_unchecked(stack, tokens, tmp_path):
    (tmp_path / "job.js").write_text("function map(n, emit) { emit(n, 1); }")
    options = ["--range", 3, "--audience", "public", "--server", "checks-only", "--verify", "spot-check"]

    class Mangler(SocketVolunteer):
        async def say(self, **message):
            if "output" in message:
                message["output"] = message["output"][:-3] + "{{\n"
            await super().say(**message)

    async def scenario():
        async with working([Mangler(stack.url, token) for token in tokens[:2]]):
            return await asyncio.to_thread(stack.answer, "run", tmp_path / "job.js", *options)

    assert asyncio.run(asyncio.wait_for(scenario(), 240)) == [(0, 1), (1, 1), (2, 1)]
    last = "Job.objects.latest('pk').attempts.filter(outcome='erred', error__contains='malformed').count()"
    assert int(stack.shell(f"from apps.jobs.models import Job; print({last})")) == 2


def test_one_network_cannot_hold_more_silent_sockets_than_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "SOCKETS_PER_NETWORK", 2)
    monkeypatch.setattr(consumer, "hub_of", lambda loop: None)

    async def is_kept(address):
        socket = WebsocketCommunicator(consumer.VolunteerConsumer.as_asgi(), "/ws/volunteer/")
        socket.scope["client"] = (address, 1)
        sockets.append(socket)
        await socket.connect()
        return await socket.receive_nothing()

    async def scenario():
        kept = [await is_kept(address) for address in ("10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.1.1")]
        assert kept == [True, True, False, True]
        assert "Too many" in (await sockets[2].receive_json_from())["reason"]
        await sockets.pop(0).disconnect()
        assert await is_kept("10.0.0.4")
        for socket in sockets:
            await socket.disconnect()

    sockets = []
    asyncio.run(scenario())
