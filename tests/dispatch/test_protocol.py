import json
from contextlib import suppress

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from apps.dispatch.protocol import Junk, OtherProtocol, Returned, parse
from apps.dispatch.seat import Seat, hush_networks
from apps.jobs.models import Attempt
from apps.volunteers.models import Visit, Volunteer
from barnraise import limits

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(Attempt.PHASES), inner),
    max_leaves=6,
)
fields = ("attempt", "attempts", "output", "timings", "slots", "message", "token", "protocol")
messages = st.fixed_dictionaries(
    {"type": st.sampled_from(["hello", "beat", "slots", "result", "error", "release", "other"])},
    optional=dict.fromkeys(fields, values),
)


def empty_seat(network="4:campus"):
    return Seat(Visit(pk=1, network=network, volunteer=Volunteer(pk=1)), slots=1, now=timezone.now())


@given(st.lists(messages.map(json.dumps) | values.map(json.dumps) | st.text(), max_size=5))
def test_whatever_a_client_says_is_understood_or_refused_and_reports_nothing(texts):
    seat = empty_seat()
    for text in texts:
        with suppress(Junk, OtherProtocol):
            seat.hear(parse(text), now=timezone.now())
    assert seat.reports == []
    assert 0 <= seat.slots <= 64


@given(st.dictionaries(st.sampled_from([*Attempt.PHASES, "outcome"]), st.floats(-1e9, 1e9) | st.text()))
def test_timings_are_known_phases_and_never_negative(timings):
    message = parse(json.dumps({"type": "result", "attempt": 1, "timings": timings}))
    assert isinstance(message, Returned)
    assert all(phase in Attempt.PHASES and ms >= 0 for phase, ms in message.timings.items())


@pytest.mark.parametrize(
    "text",
    ["[" * 500_000, json.dumps({"type": "result", "attempt": 1, "timings": {}, "output": "é" * 9000})],
    ids=["nested", "too large"],
)
def test_a_message_past_a_limit_is_junk(text):
    with pytest.raises(Junk):
        parse(text)


def test_a_flood_of_messages_is_refused():
    seat, beat = empty_seat(), parse('{"type": "beat"}')
    for _ in range(2):
        seat.tick(now=timezone.now())
        for _ in range(limits.MESSAGES_PER_SECOND):
            seat.hear(beat, now=timezone.now())
    with pytest.raises(Junk, match="messages a second"):
        seat.hear(beat, now=timezone.now())


def test_a_network_that_floods_loses_its_noisy_sockets_and_keeps_its_quiet_ones():
    noisy, quiet, elsewhere = [empty_seat() for _ in range(50)], empty_seat(), empty_seat("4:other")
    beat = parse('{"type": "beat"}')
    for seat in [quiet, *[*noisy, elsewhere] * 190]:
        seat.hear(beat, now=timezone.now())
    hush_networks([*noisy, quiet, elsewhere], now=timezone.now())
    assert all(seat.gone for seat in noisy)
    assert not quiet.gone and not elsewhere.gone
