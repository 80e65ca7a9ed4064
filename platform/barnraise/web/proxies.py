"""Who is really calling. Verification counts networks, so a client must not be able to choose its own."""

import logging
from collections.abc import Sequence
from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

from barnraise.web.asgi_types import Application, Receive, Scope, Send, header

log = logging.getLogger(__name__)

Address = IPv4Address | IPv6Address
Proxies = Sequence[IPv4Network | IPv6Network]

SECURE_SCHEME = {"http": "https", "websocket": "wss"}


def parse_address(text: str) -> Address:
    address = ip_address(text.strip())
    # A socket open to both families reports an IPv4 client as ::ffff:a.b.c.d.
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def is_proxy(address: Address, proxies: Proxies) -> bool:
    return any(address in network for network in proxies)


def real_address(peer: Address, forwarded_for: str, proxies: Proxies) -> Address:
    """Walk back through the declared proxies. Whatever lies beyond them was written by the client."""
    address = peer
    for hop in reversed(forwarded_for.split(",")):
        if not is_proxy(address, proxies):
            break
        try:
            address = parse_address(hop)
        except ValueError:
            break
    return address


class RealClient:
    """Put the real client and scheme in the scope, of requests and sockets alike."""

    def __init__(self, application: Application) -> None:
        self.application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Daphne lets a request header set the root path, which would end up in every link.
        scope = {**scope, "root_path": ""}
        if scope.get("client"):
            peer = parse_address(scope["client"][0])
            forwarded_for = header(scope, b"x-forwarded-for")
            if forwarded_for and not settings.PROXIES:
                _warn_of_undeclared_proxy()
            scope["client"] = (str(real_address(peer, forwarded_for, settings.PROXIES)), scope["client"][1])
            if _came_by_tls(scope, peer):
                scope["scheme"] = SECURE_SCHEME[scope["type"]]
        await self.application(scope, receive, send)


def _came_by_tls(scope: Scope, peer: Address) -> bool:
    if is_proxy(peer, settings.PROXIES) and (stated := header(scope, b"x-forwarded-proto")):
        return stated == "https"
    # Behind a proxy that does not say, a redirect to HTTPS would loop for ever.
    public = urlsplit(settings.PUBLIC_URL)
    return public.scheme == "https" and header(scope, b"host") == public.netloc


@cache
def _warn_of_undeclared_proxy() -> None:
    log.warning(
        "Ignoring X-Forwarded-For. If Barnraise is behind a proxy, name it in BARNRAISE_PROXIES; "
        "until then all visitors count as one network."
    )


def sign_in_address(request: HttpRequest) -> str:
    """What failed sign-ins are counted by. One IPv6 subscriber has a whole /64 to draw on."""
    address = parse_address(request.META.get("REMOTE_ADDR", "0.0.0.0"))
    return str(ip_network((address, 64 if address.version == 6 else 32), strict=False).network_address)
