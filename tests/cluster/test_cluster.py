"""Two web processes behind nginx with TLS, two workers, each with its own home, and chunks in S3."""

import secrets
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from barnraise.home import Home
from barnraise.running.addresses import private_database_url, private_redis_url
from barnraise.running.services import start_postgres, start_redis
from barnraise.running.supervisor import Supervisor
from tests.browser.volunteering import start_helping, until, visitor
from tests.cluster.parts import free_ports, start_nginx, start_s3
from tests.slow_job import write_slow_job
from tests.stack import Stack, wait_for

pytestmark = pytest.mark.cluster


@pytest.fixture
def cluster(tmp_path):
    shared = Home(tmp_path / "services")
    shared.create()
    with Supervisor(shared.processes_file) as supervisor, ExitStack() as running:
        start_redis(supervisor, shared)
        start_postgres(supervisor, shared)
        [port] = free_ports(1)
        url = f"https://127.0.0.1:{port}"
        env = start_s3(supervisor, tmp_path / "s3") | {
            "DATABASE_URL": private_database_url(shared),
            "REDIS_URL": private_redis_url(shared),
            "BARNRAISE_SECRET_KEY": secrets.token_urlsafe(50),
            "BARNRAISE_PUBLIC_URL": url,
            "BARNRAISE_PROXIES": "127.0.0.1",
            "BARNRAISE_CORES": "1",
        }
        webs = [Stack(tmp_path / f"web-{n}", env=env, role="web") for n in (1, 2)]
        workers = [Stack(tmp_path / f"worker-{n}", env=env, role="worker") for n in (1, 2)]
        # All at once on an empty database: they must take turns to migrate it.
        for role in webs + workers:
            role.launch()
            running.callback(role.stop)
        for role in webs + workers:
            role.wait_until_ready()
        certificate = start_nginx(supervisor, tmp_path / "nginx", port, [web.port for web in webs])
        remote = {"BARNRAISE_URL": url, "BARNRAISE_TOKEN": webs[0].token, "SSL_CERT_FILE": str(certificate)}
        owner = Stack(tmp_path / "laptop", env=remote)
        yield SimpleNamespace(
            url=url, s3=env["BARNRAISE_S3_ENDPOINT"], webs=webs, workers=workers, owner=owner
        )


def test_losing_a_web_process_and_a_worker_mid_job_leaves_the_answer_exact(cluster, browser, tmp_path):
    owner = cluster.owner
    arguments, right = write_slow_job(tmp_path, core_seconds=60)
    started = owner.cli("run", *arguments, "--audience", "public", "--verify", "spot-check", "--detach")
    assert started.returncode == 0, started.stderr
    job = started.stdout.strip()
    wait_for(lambda: owner.status(job)["computed_by"]["server"], "the workers to begin")

    with visitor(browser, ignore_https_errors=True) as page:
        responses = []
        page.context.on("response", lambda response: responses.append(response))
        # With the second away, the browser's socket is sure to be on the web process that is lost.
        cluster.webs[1].stop()
        page.goto(cluster.url)
        start_helping(page)
        until(page, "s.entries > 0")
        cluster.webs[1].start()
        chunks = [response for response in responses if response.url.startswith(cluster.s3)]
        assert chunks and all(response.ok for response in chunks)
        assert httpx.get(chunks[0].url.partition("?")[0]).status_code == 403, "the bucket must be private"

        cluster.workers[0].process.kill()
        cluster.webs[0].process.kill()
        at_the_loss = owner.status(job)
        assert at_the_loss["chunks"]["done"] < at_the_loss["chunks"]["total"]

        assert owner.answer("result", job) == right
    assert owner.status(job)["computed_by"]["volunteers"] > at_the_loss["computed_by"]["volunteers"]
    assert [path for role in cluster.webs + cluster.workers for path in role.home.glob("storage/*")] == []
