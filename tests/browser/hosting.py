"""Another site that embeds the script, and jobs for its visitors."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from apps.volunteers.embedding import policy_lines
from tests.stack import wait_for

PURPOSE = "Help us count <b>things</b>."
# What a careless page might do to a guest.
STYLE = "* { color: red !important; } dialog, button, section, barnraise-ui { display: none !important; }"


class Listener(ThreadingHTTPServer):
    """Serves `pages` on loopback, and notes every path that is asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.asked = {}, []
        # To a browser, localhost and 127.0.0.1 are two sites.
        self.url = f"http://localhost:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body, headers = self.server.pages.get(self.path, ("", {"Content-Type": "text/javascript"}))
        self.send_response(200)
        for name, value in (
            {"Content-Type": "text/html", "Access-Control-Allow-Origin": "*"} | headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def embedding_site(stack):
    """Its `/` has the strictest policy that the admin's lines allow; its `/open` has none."""
    with Listener() as host:
        host.key = stack.shell(
            "from django.contrib.auth.models import User\n"
            "from apps.volunteers.models import Site\n"
            f"site = Site.objects.create(name='The news', origins={host.url!r}, purpose={PURPOSE!r})\n"
            "site.owners.set(User.objects.filter(username='admin'))\n"
            "print(site.key)"
        ).strip()
        tag = f'<script src="{stack.url}/embed.js" data-site="{host.key}" defer></script>'
        page = f"<!DOCTYPE html><title>The news</title><h1>The news</h1>{tag}"
        policy = "; ".join(["default-src 'none'", *policy_lines(stack.url)])
        host.pages["/"] = (page, {"Content-Security-Policy": policy})
        host.pages["/open"] = (f"{page}<style>{STYLE}</style>", {"Set-Cookie": "secret=host"})
        host.pages["/no-workers"] = (page, {"Content-Security-Policy": "worker-src 'none'"})
        yield host


class Jobs:
    """Jobs that only volunteers compute, unless told otherwise. The fixture cancels what is left."""

    def __init__(self, stack, api, folder):
        self.stack, self.api, self.folder, self.started = stack, api, folder, []

    def start(self, code, *options, text=None):
        (script := self.folder / "job.js").write_text(code)
        if text is not None:
            (self.folder / "data.txt").write_text(text)
            options = (self.folder / "data.txt", *options)
        # Of an option that is given twice, the last counts.
        done = self.stack.cli(
            "run", script, "--audience", "public", "--server", "checks-only", *options, "--detach"
        )
        assert done.returncode == 0, done.stderr
        self.started.append(job := int(done.stdout))
        status = self.until(job, lambda status: status["state"] != "preparing")
        assert status["state"] != "failed", status["error"]
        return job

    def status(self, job):
        return self.api.get(f"jobs/{job}/").raise_for_status().json()

    def until(self, job, condition):
        return wait_for(lambda: condition(status := self.status(job)) and status, f"job {job}")

    def ended(self, job):
        return self.until(job, lambda status: status["state"] in ("done", "failed"))

    def answer(self, job):
        return dict(self.stack.answer("result", job))

    def cancel(self, job):
        self.api.post(f"jobs/{job}/cancel/")
