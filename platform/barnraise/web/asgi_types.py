"""The shapes that ASGI passes around."""

from collections.abc import Awaitable, Callable
from typing import Any

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]


def header(scope: Scope, name: bytes) -> str:
    """A request header, with its repeats joined by commas; empty if it is absent."""
    return b",".join(value for key, value in scope["headers"] if key == name).decode("latin-1")
