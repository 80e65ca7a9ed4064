"""The listening socket, and the names by which it may be reached."""

import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil

from barnraise.errors import Refusal


def listen(host: str, port: int) -> socket.socket:
    """The supervisor holds it, so that callers wait rather than fail while Daphne is being restarted."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=4096, dualstack_ipv6=host == "::")
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise Refusal(
            f"Cannot listen on {host}:{port}: {reason}. Choose another --port or --host."
        ) from error


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{'127.0.0.1' if ip_address(host).is_unspecified else _in_url(host)}:{port}"


def host_names(listener: socket.socket, host: str) -> list[str]:
    bound = listener.getsockname()[0]
    if not ip_address(bound).is_unspecified:
        return [_in_url(host), _in_url(bound)]
    cards = psutil.net_if_addrs().values()
    addresses = [a.address for card in cards for a in card if a.family in (socket.AF_INET, socket.AF_INET6)]
    return [socket.gethostname(), *map(_in_url, addresses)]


def check_public_url(url: str) -> None:
    parts = urlsplit(url)
    extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username
    if parts.scheme not in ("http", "https") or not parts.hostname or extras:
        raise Refusal(f"The public URL must look like https://barnraise.example.org, with no path: not {url}")
