"""What a site adds to its pages and to its Content Security Policy."""

import re
from urllib.parse import urlsplit

from apps.volunteers.models import Site
from barnraise.errors import Refusal
from barnraise.storage import storage_origin

DEFAULT_PORTS = {"http": 80, "https": 443}


def snippet_for(site: Site, server: str) -> str:
    key = "" if site.own else f' data-site="{site.key}"'
    return f'<script src="{server}/embed.js"{key} defer></script>'


def policy_lines(server: str) -> list[str]:
    connections = [server, server.replace("http", "ws", 1), storage_origin()]
    return [
        f"script-src {server}",
        f"connect-src {' '.join(filter(None, connections))}",
        f"frame-src {server}",
        "worker-src blob:",
    ]


def tidy_origin(text: str) -> str:
    """The origin as a browser would send it."""
    remedy = "Give a scheme and a host, such as https://www.example.org"
    try:
        url = urlsplit(text)
        host, port = (url.hostname or "").encode("idna").decode(), url.port
    except ValueError:
        raise Refusal(f"“{text}” is not an origin. {remedy}.") from None
    if "*" in text:
        raise Refusal(f"“{text}” has a wildcard. List each origin on a line of its own.")
    if url.scheme not in DEFAULT_PORTS or not re.fullmatch(r"[a-z0-9._:-]+", host) or url.username:
        raise Refusal(f"“{text}” is not an origin. {remedy}.")
    if url.path.strip("/") or url.query or url.fragment:
        raise Refusal(
            f"“{text}” names a page, but a browser reports only the origin. {remedy}, with no path."
        )
    host = f"[{host}]" if ":" in host else host
    return f"{url.scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[url.scheme]) else f":{port}")
