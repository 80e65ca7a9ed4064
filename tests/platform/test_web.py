import http.client
import json

import httpx
import pytest
from django.contrib.auth.models import User
from prometheus_client.parser import text_string_to_metric_families

from barnraise import limits
from tests.factories import finish, make_dataset, make_job


def test_the_admin_allows_no_inline_or_foreign_script_and_no_framing(admin_client):
    header = admin_client.get("/admin/")["Content-Security-Policy"]
    policy = dict(part.split(" ", 1) for part in header.split("; "))
    assert policy["script-src"] == "'self'"
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert "unsafe" not in header
    assert header != admin_client.get("/admin/")["Content-Security-Policy"], "the nonce must be fresh"


def test_guessing_locks_out_the_guessers_network_but_not_the_owner(db, client):
    User.objects.create_superuser("owner", password="right")

    def sign_in(password, address):
        form = {"username": "owner", "password": password}
        return client.post("/admin/login/", form, REMOTE_ADDR=address).status_code

    for guess in range(limits.FAILED_SIGN_INS):
        sign_in("wrong", f"2001:db8::{guess + 1:x}")
    assert sign_in("right", "2001:db8::ffff") == 429
    assert sign_in("right", "198.51.100.1") == 302


def test_health_reports_a_lost_redis_but_stays_in_service(db, client, settings, tmp_path):
    assert client.get("/healthz").json() == {"database": True, "redis": True}
    settings.REDIS_URL = f"unix://{tmp_path}/none"
    response = client.get("/healthz")
    assert (response.status_code, response.json()) == (200, {"database": True, "redis": False})


@pytest.mark.parametrize(("token", "offered"), [("", ""), ("", "Bearer "), ("secret", "Bearer guess")])
def test_metrics_are_not_public(db, client, settings, token, offered):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics", headers={"Authorization": offered}).status_code == 403


def test_metrics_count_jobs_and_entries(db, client, settings):
    settings.METRICS_TOKEN = "secret"
    dataset = make_dataset({"a.txt": b"a\n", "b.txt": b"b\n", "c.txt": b"c\n"})
    finish(make_job("function map(line, emit) { emit(line, 1); }", dataset))
    make_job("function map() {}", make_dataset("x\n"))
    text = client.get("/metrics", headers={"Authorization": "Bearer secret"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    value = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert [value["barnraise_jobs", state] for state in ["done", "running", "failed"]] == [1, 1, 0]
    assert (value["barnraise_entries_done", "server"], value["barnraise_entries_left",]) == (3, 1)


@pytest.mark.parametrize(
    ("method", "path", "limit"),
    [
        ("POST", "/admin/login/", limits.REQUEST_BYTES),
        ("PUT", "/anything", limits.PACKED_OUTPUT_BYTES),
        ("POST", "/api/v1/jobs/", limits.OWNER_REQUEST_BYTES),
    ],
)
def test_a_body_announced_as_too_large_is_refused_before_it_is_sent(stack, method, path, limit):
    connection = http.client.HTTPConnection("127.0.0.1", stack.port, timeout=60)
    connection.request(method, path, headers={"Content-Length": str(limit + 1)})
    response = connection.getresponse()
    assert response.status == 413
    assert f"{limit // limits.MIB} MiB" in json.load(response)["detail"]


def test_a_body_of_unannounced_length_is_cut_off_at_the_limit(stack):
    def post(size):
        return httpx.post(f"{stack.url}/nowhere", content=iter([b"x" * size]), timeout=60).status_code

    assert (post(limits.REQUEST_BYTES), post(limits.REQUEST_BYTES + 1)) == (404, 413)


def test_a_foreign_host_name_is_refused_and_errors_show_no_internals(stack):
    response = httpx.get(f"{stack.url}/healthz", headers={"Host": "rebound.example"}, timeout=60)
    assert response.status_code == 400
    assert "ALLOWED_HOSTS" not in response.text


def test_bundles_are_sent_packed(stack):
    response = httpx.get(f"{stack.url}/static/barnraise/job-worker.js", timeout=60)
    assert (response.status_code, response.headers["Content-Encoding"]) == (200, "gzip")


def test_djangos_deployment_checks_pass_with_a_public_url(stack):
    public = {"BARNRAISE_PUBLIC_URL": "https://barnraise.example.org"}
    done = stack.cli("manage", "check", "--deploy", "--fail-level=WARNING", env=public)
    assert "no issues (0 silenced)" in done.stdout, done.stderr
