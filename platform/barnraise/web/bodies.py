"""Bounds a request's body while it arrives. Daphne would take in all of it before Django could object."""

import json
from typing import Any

from daphne.http_protocol import WebRequest

from barnraise import limits

OWNER_PATHS = (b"/api/v1/", b"/admin/")


def body_limit(method: bytes, path: bytes) -> int:
    if method == b"PUT":  # A piece of an upload, or a volunteer's result.
        return max(limits.UPLOAD_PIECE_BYTES, limits.PACKED_OUTPUT_BYTES)
    if method == b"POST" and path.startswith(OWNER_PATHS) and not path.startswith(b"/admin/login/"):
        return limits.OWNER_REQUEST_BYTES
    return limits.REQUEST_BYTES


class BoundedRequest(WebRequest):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse every form in memory, only for Django to parse it again.
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.received = 0
        self.refused = False

    def gotLength(self, length: int | None) -> None:
        # Twisted tells a request its own method and path only once the body is in.
        self.limit = body_limit(self.channel._command, self.channel._path)
        super().gotLength(length)
        if length and length > self.limit:
            self.refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        if self.received > self.limit and not self.refused:
            self.refuse()
        if not self.refused:
            super().handleContentChunk(data)

    def requestReceived(self, *request_line: bytes) -> None:
        if self.refused:
            self.channel.loseConnection()
        else:
            super().requestReceived(*request_line)

    def refuse(self) -> None:
        self.refused = True
        detail = f"The request is too large: the limit here is {self.limit // limits.MIB} MiB."
        body = json.dumps({"detail": detail}).encode()
        transport = self.channel.transport
        transport.write(
            b"HTTP/1.1 413 Content Too Large\r\nConnection: close\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        )
        # Hanging up on a client that is still sending would lose it the answer, so it gets a moment.
        self.channel.callLater(2, transport.abortConnection)
