"""The command line's connection to the REST API.

It uses the standard library's client, because importing a richer one takes longer than a small job does.
"""

import json
import os
import secrets
import select
import ssl
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection, IncompleteRead
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from barnraise.cli.terminal import say
from barnraise.errors import Refusal
from barnraise.home import current_home

Json = dict[str, Any]

PATIENCE_SECONDS = 300
RETRY_SECONDS = 0.5
CONNECT_SECONDS = 10
# Ranking a huge answer, or finding its CSV columns, comes before the first byte.
REPLY_SECONDS = 600
BLOCK_BYTES = 1024 * 1024
SERVER_AWAY = {502, 503, 504}


class NotFound(Refusal):
    pass


class Rejected(Refusal):
    """The server understood the request, and did not do it."""


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    home: Path | None  # Set when the server runs from this machine's home.


def find_server() -> Server:
    url, token = (
        os.environ.get("BARNRAISE_URL", "").rstrip("/"),
        os.environ.get("BARNRAISE_TOKEN", "").strip(),
    )
    if not (token.isascii() and token.isprintable()):
        raise Refusal("BARNRAISE_TOKEN is not a token. Make one in the admin, under API tokens.")
    if url and token:
        return Server(url, token, None)
    home = current_home()
    try:
        local = json.loads(home.server_file.read_text())
    except FileNotFoundError:
        local = None
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot read {home.server_file}: {error}. `barnraise up` writes it afresh.") from None
    # The home's token goes to the home's server and nowhere else.
    if local and url in ("", local["url"].rstrip("/")):
        return Server(local["url"].rstrip("/"), token or local["token"], home.path)
    if url:
        raise Refusal(
            "BARNRAISE_URL is set, but not BARNRAISE_TOKEN. Make one in the admin, under API tokens."
        )
    raise Refusal(
        f"No server is running from {home.path}. Start one with `barnraise up`, or set BARNRAISE_URL and "
        "BARNRAISE_TOKEN. `barnraise try` needs no server."
    )


class Client:
    """One connection, kept open. Once the server has answered, what can be repeated outlasts a restart."""

    def __init__(self) -> None:
        self.server = find_server()
        self._connection: HTTPConnection | None = None
        self.reached = False
        self._lost_at: float | None = None

    def get(self, path: str) -> Json:
        return self.send("GET", path, repeatable=True)

    def post(self, path: str, fields: Json | None = None, *, repeatable: bool = False) -> Json:
        return self.send("POST", path, json.dumps(fields or {}).encode(), repeatable=repeatable)

    def post_files(self, path: str, fields: Json, name: str, files: Mapping[str, bytes]) -> Json:
        boundary = secrets.token_hex(16)
        parts = [
            (f'name="{field}"', os.fsencode(value if isinstance(value, str) else json.dumps(value)))
            for field, value in fields.items()
        ]
        for file, content in files.items():
            parts.append((f"name=\"{name}\"; filename*=utf-8''{quote(os.fsencode(file))}", content))
        body = b"".join(
            b"%b%b\r\n"
            % (f"--{boundary}\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode(), content)
            for head, content in parts
        )
        end = f"--{boundary}--\r\n".encode()
        return self.send("POST", path, body + end, f"multipart/form-data; boundary={boundary}")

    def list(self, path: str) -> Iterator[Json]:
        offset = 0
        while True:
            page = self.get(f"{path}?limit=1000&offset={offset}")
            yield from page["results"]
            offset += len(page["results"])
            if not page["next"]:
                return

    def send(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        content_type: str = "application/json",
        *,
        repeatable: bool = False,
    ) -> Json:
        while True:
            try:
                content = self._request(method, path, body, content_type).read()
                reply: Json = json.loads(content) if content else {}
                return reply
            except (OSError, HTTPException) as error:
                self._outlast(error, repeatable or isinstance(error, ConnectionRefusedError))
            except ValueError:
                raise Refusal(f"{self.server.url} is not a Barnraise server. Check BARNRAISE_URL.") from None

    def download(self, path: str) -> Iterator[bytes]:
        """The same path always gives the same bytes, so after a break those already seen are passed over."""
        delivered = 0
        while True:
            try:
                response, position = self._request("GET", path), 0
                while block := response.read1(BLOCK_BYTES):
                    position += len(block)
                    if position > delivered:
                        yield block[delivered - position :]
                        delivered = position
                if response.length:
                    raise IncompleteRead(b"")
                response.close()
                return
            except (OSError, HTTPException) as error:
                self._outlast(error, True)

    def _request(
        self, method: str, path: str, body: bytes | None = None, content_type: str = "application/json"
    ) -> HTTPResponse:
        connection = self._connect()
        headers = {"Authorization": f"Bearer {self.server.token}", "Content-Type": content_type}
        connection.request(method, f"{urlsplit(self.server.url).path}/api/v1/{path}", body, headers)
        response = connection.getresponse()
        if response.status in SERVER_AWAY:
            raise HTTPException(f"{response.status} {response.reason}")
        if self._lost_at is not None:
            say("The server is back.")
        self.reached, self._lost_at = True, None
        if response.status >= 300:
            kind = {400: Rejected, 404: NotFound}.get(response.status, Refusal)
            raise kind(self._explain(response))
        return response

    def _connect(self) -> HTTPConnection:
        # An idle connection with something to read has been closed by the other end.
        kept = self._connection
        if kept and kept.sock and not select.select([kept.sock], [], [], 0)[0]:
            return kept
        self._close()
        try:
            address = urlsplit(self.server.url)
            kind = {"http": HTTPConnection, "https": HTTPSConnection}[address.scheme]
            connection: HTTPConnection = kind(address.hostname or "", address.port, timeout=CONNECT_SECONDS)
        except (KeyError, ValueError):
            raise Refusal("BARNRAISE_URL must be an address such as https://compute.example.org.") from None
        self._connection = connection
        connection.connect()
        connection.sock.settimeout(REPLY_SECONDS)
        return connection

    def _close(self) -> None:
        if self._connection:
            self._connection.close()

    def _outlast(self, error: Exception, repeatable: bool) -> None:
        """Return when it is worth trying again."""
        self._close()
        url, cause = self.server.url, getattr(error, "strerror", None) or str(error)
        if not self.reached or isinstance(error, ssl.SSLCertVerificationError):
            remedy = "Start one with `barnraise up`." if self.server.home else "Check BARNRAISE_URL."
            raise Refusal(f"No server answers at {url} ({cause}). {remedy}")
        if not repeatable:
            raise Refusal(
                f"The server at {url} did not answer ({cause}). It may have taken the request: "
                "see `barnraise status` and `barnraise dataset list` before you repeat it."
            )
        if self._lost_at is None:
            self._lost_at = time.monotonic()
            say(f"Lost the server ({cause}). Trying again for up to {PATIENCE_SECONDS // 60} minutes.")
        elif time.monotonic() - self._lost_at > PATIENCE_SECONDS:
            raise Refusal(f"The server at {url} has not come back. Its jobs go on when it does.")
        time.sleep(RETRY_SECONDS)
        if self.server.home and current_home().server_file.exists():
            self.server = find_server()  # It may come back on another port.

    def _explain(self, response: HTTPResponse) -> str:
        try:
            return describe_problem(json.loads(response.read(BLOCK_BYTES)))
        except ValueError:
            moved = response.getheader("Location")
            remedy = "Its log may say why." if response.status >= 500 else "Check the address and the id."
            if moved:
                remedy = f"It points to {moved}; correct BARNRAISE_URL."
            return f"The server at {self.server.url} answered {response.status} {response.reason}. {remedy}"


def describe_problem(problem: object) -> str:
    """The API's `{"detail": ...}`, or its messages by field."""
    if isinstance(problem, dict):
        return " ".join(
            ("" if field in ("detail", "non_field_errors") else f"{field}: ") + describe_problem(messages)
            for field, messages in problem.items()
        )
    return " ".join(map(describe_problem, problem)) if isinstance(problem, list) else str(problem)
