"""A web process: Daphne, on a listening socket that its supervisor holds and passes down."""

import daphne.server  # isort: skip (it must install its reactor before anything imports Twisted)

import gc
import logging
import resource
import socket
import sys
from contextlib import suppress
from typing import Any

from daphne.http_protocol import HTTPFactory
from django.urls import get_resolver
from twisted.internet import reactor

from barnraise.asgi import application
from barnraise.running.readiness import announce_ready
from barnraise.web.bodies import BoundedRequest

log = logging.getLogger("barnraise.web")

IDLE_SECONDS = 75


class BoundedFactory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, address: object) -> Any:
        channel = super().buildProtocol(address)
        channel.requestFactory = BoundedRequest
        channel.timeOut = IDLE_SECONDS
        return channel


def log_request(protocol: str, action: str, details: dict[str, Any]) -> None:
    """No address and no query string: one would name a visitor, the other may hold a signed link."""
    if protocol == "http":
        path = details["path"].partition("?")[0]
        log.debug(
            "%s %r %s %.0f ms", details["method"], path, details["status"], details["time_taken"] * 1000
        )


def serve(listener: socket.socket) -> None:
    # Every volunteer holds a socket, and the usual soft limit is 1,024.
    with suppress(ValueError):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 1 << 20) if hard > 0 else 10_240, hard))
    # Import every view now, so that the first request does not wait for it.
    get_resolver().reverse_dict  # noqa: B018
    gc.freeze()
    # With thousands of sockets, the default would walk all their objects many times a minute.
    gc.set_threshold(50_000)

    def listen() -> None:
        reactor.adoptStreamPort(listener.fileno(), listener.family, BoundedFactory(server))
        announce_ready()

    # Daphne insists on an endpoint, but would put its own unbounded factory on it.
    server = daphne.server.Server(
        application,
        endpoints=["none"],
        ready_callable=listen,
        action_logger=log_request,
        request_buffer_size=1 << 20,
    )
    server.endpoints = []
    server.run()


if __name__ == "__main__":
    inherited = socket.socket(fileno=int(sys.argv[1]))
    inherited.setblocking(False)
    inherited.set_inheritable(False)
    serve(inherited)
