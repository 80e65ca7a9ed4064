"""Connections that break: the client against a scripted server, and uploads against a real one."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from barnraise import limits
from barnraise.cli import client as client_module
from barnraise.cli import following
from barnraise.cli.client import Client, find_server
from barnraise.cli.uploading import await_partitioning, upload_files
from barnraise.errors import Refusal

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
HANG_UP = b""


def reply(body, status=200, length=None):
    return b"HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%b" % (
        *(status, length or len(body), body),
    )


@pytest.fixture
def scripted(monkeypatch):
    """A client whose server gives these replies in turn, and hangs up after each."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.wfile.write(replies.pop(0))

        do_POST = do_GET

    def script(*planned):
        replies.extend(planned)
        return Client()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("BARNRAISE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("BARNRAISE_TOKEN", "token")
        monkeypatch.setattr(client_module, "RETRY_SECONDS", 0)
        yield script
        server.shutdown()


def test_a_download_that_breaks_off_goes_on_without_losing_or_repeating_a_byte(scripted):
    client = scripted(
        CHUNKED + b"3\r\nabc\r\n", reply(b"", 502), reply(b"abcde", length=8), reply(b"abcdefgh")
    )
    assert b"".join(client.download("answer")) == b"abcdefgh"


def test_a_request_that_may_have_made_a_job_is_never_sent_twice(scripted):
    client = scripted(reply(b"{}"), HANG_UP, reply(b'{"id": 2}'))
    client.get("jobs/")
    with pytest.raises(Refusal, match="may have taken the request"):
        client.post("jobs/")


def test_waiting_for_a_job_outlasts_a_restart(scripted, monkeypatch):
    monkeypatch.setattr(following, "QUIET_SECONDS", 0)
    job = {"waiting": "", "chunks": {"done": 0, "total": 1}, "seconds_left": None}
    running, done = (reply(json.dumps({**job, "state": state}).encode()) for state in ("running", "done"))
    client = scripted(running, HANG_UP, reply(b"", 503), done)
    assert following.await_end(client, 1)["state"] == "done"


def test_waiting_gives_up_when_the_server_stays_away(scripted, monkeypatch):
    monkeypatch.setattr(client_module, "PATIENCE_SECONDS", -1)
    client = scripted(reply(b"{}"), HANG_UP, HANG_UP)
    client.get("jobs/1/")
    with pytest.raises(Refusal, match="has not come back"):
        client.get("jobs/1/")


def test_the_homes_token_is_not_sent_to_another_address(tmp_path, monkeypatch):
    (tmp_path / "server.json").write_text(json.dumps({"url": "http://127.0.0.1:1", "token": "secret"}))
    monkeypatch.setenv("BARNRAISE_HOME", str(tmp_path))
    assert find_server().token == "secret"
    monkeypatch.setenv("BARNRAISE_URL", "http://127.0.0.1:2")
    with pytest.raises(Refusal, match="BARNRAISE_TOKEN"):
        find_server()


class Interrupted(Client):
    """A remote client whose user presses Ctrl-C after some pieces."""

    def __init__(self, pieces):
        super().__init__()
        self.allowed, self.sent = pieces, []

    def send(self, method, path, *rest, **options):
        if method == "PUT":
            if len(self.sent) == self.allowed:
                raise KeyboardInterrupt
            self.sent.append(int(path.split("/")[-2]))
        return super().send(method, path, *rest, **options)


@pytest.mark.parametrize(("edited", "pieces"), [(False, [1]), (True, [0, 1])])
def test_a_rerun_sends_only_the_missing_pieces_unless_the_file_changed(
    stack, tmp_path, monkeypatch, edited, pieces
):
    monkeypatch.setenv("BARNRAISE_URL", stack.url)
    monkeypatch.setenv("BARNRAISE_TOKEN", stack.token)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    lines = limits.UPLOAD_PIECE_BYTES // 10 + 1
    data = tmp_path / "data.txt"
    data.write_text("".join(f"{n:09}\n" for n in range(lines)))
    with pytest.raises(KeyboardInterrupt):
        upload_files(Interrupted(1), [data], {})
    if edited:
        data.write_text(data.read_text().replace("0", "o"))

    client = Interrupted(None)
    dataset = await_partitioning(client, upload_files(client, [data], {}).dataset)
    assert client.sent == pieces
    assert (dataset["state"], dataset["records"]) == ("ready", lines)


def test_the_server_holds_little_of_a_large_answer_for_a_reader_who_stalls(stack, tmp_path):
    (tmp_path / "job.js").write_text("function map(n, emit) { emit(n, 'x'.repeat(10000)) }")
    job = stack.cli("run", tmp_path / "job.js", "--range", 4000, "--detach").stdout.strip()
    assert stack.cli("result", job, "--top", 1).returncode == 0
    headers = {"Authorization": f"Bearer {stack.token}"}

    def web_has_read():
        return int(Path(f"/proc/{stack.pids()['web']}/io").read_text().split()[1])

    before = web_has_read()
    with httpx.stream(
        "GET", f"{stack.url}/api/v1/jobs/{job}/answer/", headers=headers, timeout=60
    ) as stalled:
        # A second download of the same answer gives the first all the time that it could use.
        size = len(httpx.get(stalled.url, headers=headers, timeout=60).content)
        assert web_has_read() - before < size * 1.5
        assert len(stalled.read()) == size > 40_000_000
