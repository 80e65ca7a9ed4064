from ipaddress import ip_address, ip_network

import pytest
from asgiref.sync import async_to_sync
from hypothesis import given
from hypothesis import strategies as st

from barnraise.web.proxies import RealClient, real_address

PROXIES = [ip_network("10.0.0.0/8")]


def seen(kind, peer, **headers):
    """The scope as the application gets it."""
    scopes = []

    async def application(scope, receive, send):
        scopes.append(scope)

    pairs = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": kind, "scheme": "plain", "client": (peer, 1), "headers": pairs, "root_path": "/x"}
    async_to_sync(RealClient(application).__call__)(scope, None, None)
    return scopes[0]


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("peer", "forwarded", "real"),
    [
        ("203.0.113.9", "198.51.100.1", "203.0.113.9"),
        ("10.0.0.1", "198.51.100.1", "198.51.100.1"),
        ("10.0.0.1", "192.0.2.7, 198.51.100.1, 10.0.0.2", "198.51.100.1"),
        ("10.0.0.1", "192.0.2.7, nonsense", "10.0.0.1"),
        ("::ffff:10.0.0.1", "2001:db8::1", "2001:db8::1"),
        ("::ffff:203.0.113.9", "", "203.0.113.9"),
    ],
)
def test_only_a_declared_proxy_can_name_the_client(settings, kind, peer, forwarded, real):
    settings.PROXIES = PROXIES
    assert seen(kind, peer, x_forwarded_for=forwarded)["client"][0] == real


def test_by_default_not_even_loopback_can_name_the_client():
    scope = seen("http", "127.0.0.1", x_forwarded_for="198.51.100.1", x_forwarded_proto="https")
    assert (scope["client"][0], scope["scheme"], scope["root_path"]) == ("127.0.0.1", "plain", "")


@given(st.lists(st.text() | st.ip_addresses().map(str)))
def test_nothing_that_a_client_puts_before_the_proxys_entry_counts(forged):
    forwarded = ",".join([*forged, " 198.51.100.1"])
    assert str(real_address(ip_address("10.0.0.1"), forwarded, PROXIES)) == "198.51.100.1"


def test_a_proxy_says_whether_the_visitor_used_tls(settings):
    settings.PROXIES, settings.PUBLIC_URL = PROXIES, "https://barn.example"
    assert seen("websocket", "10.0.0.1", x_forwarded_proto="https")["scheme"] == "wss"
    assert seen("http", "10.0.0.1", x_forwarded_proto="http", host="barn.example")["scheme"] == "plain"


def test_a_proxy_that_does_not_say_causes_no_redirect_loop(settings):
    settings.PUBLIC_URL = "https://barn.example"
    assert seen("http", "127.0.0.1", host="barn.example")["scheme"] == "https"
