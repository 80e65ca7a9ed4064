"""Guards for WebSocket routes."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from channels.auth import AuthMiddlewareStack
from channels.middleware import BaseMiddleware
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.urls import URLPattern, re_path

from barnraise.web.asgi_types import Receive, Scope, Send, header

deny = WebsocketDenier.as_asgi()
no_such_socket = re_path("", deny)


class SameOrigin(BaseMiddleware):  # type: ignore[misc]
    """Admit only our own pages. Cookies ignore ports, so the host name alone would not do."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = header(scope, b"origin")
        ours = origin and (origin == settings.PUBLIC_URL or urlsplit(origin).netloc == header(scope, b"host"))
        await (self.inner if ours else deny)(scope, receive, send)


def signed_in(routes: Iterable[URLPattern]) -> list[URLPattern]:
    """The routes, opened only from our own pages and with the session's user in `scope["user"]`."""
    return [URLPattern(route.pattern, SameOrigin(AuthMiddlewareStack(route.callback))) for route in routes]
