"""What a volunteer may say on the socket. docs/protocol.md describes it."""

from dataclasses import dataclass
from typing import Any

import orjson

from apps.jobs.models import Attempt
from barnraise import limits

PROTOCOL = 1
MOST_SLOTS = 64
ERROR_CHARACTERS = 1000


class Junk(Exception):
    """A message that no client of ours sends."""


class OtherProtocol(Exception):
    """The page runs another release's script."""


@dataclass(frozen=True)
class Hello:
    token: str
    slots: int


@dataclass(frozen=True)
class Slots:
    slots: int


@dataclass(frozen=True)
class Beat:
    pass


@dataclass(frozen=True)
class Returned:
    attempt: int
    output: bytes | None
    timings: dict[str, float]


@dataclass(frozen=True)
class Erred:
    attempt: int
    message: str


@dataclass(frozen=True)
class Released:
    attempts: list[int]


Message = Hello | Slots | Beat | Returned | Erred | Released


def parse(text: str) -> Message:
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Junk("A message is a JSON object in a text frame.") from error
    match fields:
        case {"type": "result", "attempt": int(attempt), "timings": dict(timings)}:
            return Returned(attempt, _output(fields.get("output")), _timings(timings))
        case {"type": "beat"}:
            return Beat()
        case {"type": "slots", "slots": int(slots)}:
            return Slots(_slots(slots))
        case {"type": "error", "attempt": int(attempt), "message": str(message)}:
            return Erred(attempt, message[:ERROR_CHARACTERS])
        case {"type": "release", "attempts": list(attempts)} if all(isinstance(a, int) for a in attempts):
            return Released(attempts)
        case {"type": "hello"} if fields.get("protocol") != PROTOCOL:
            raise OtherProtocol
        case {"type": "hello", "token": str(token), "slots": int(slots)}:
            return Hello(token, _slots(slots))
    raise Junk("That is not a message of this protocol.")


def _slots(slots: int) -> int:
    return min(max(slots, 0), MOST_SLOTS)


def _output(text: object) -> bytes | None:
    if text is None:
        return None
    if isinstance(text, str) and len(output := text.encode()) <= limits.INLINE_OUTPUT_BYTES:
        return output
    raise Junk(f"An output on the socket is text of at most {limits.INLINE_OUTPUT_BYTES:,} bytes.")


def _timings(timings: dict[str, Any]) -> dict[str, float]:
    given = {phase: timings.get(phase) for phase in Attempt.PHASES}
    return {phase: max(float(ms), 0) for phase, ms in given.items() if isinstance(ms, int | float)}
