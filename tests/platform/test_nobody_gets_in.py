"""Every address there is, asked for by people who own nothing. A new address joins the walk by itself."""

import re
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.db import connection
from django.test import Client
from django.urls import get_resolver

from apps.accounts.models import Token
from apps.accounts.roles import FEEDBACK_REVIEWERS, JOB_OWNERS, SITE_MANAGERS
from apps.accounts.tokens import issue_token
from apps.datasets.models import Dataset
from apps.jobs.models import Job
from barnraise.asgi import application, sockets
from tests.factories import WORD_COUNT, finish, make_dataset, make_job, make_user
from tests.visitors import OWN_ORIGIN, make_volunteer, socket_headers

SECRET = "unspeakable"
ID = 4242
OWNED = [Dataset, Job, Token]
PUBLIC = re.compile(r"/(|healthz|embed\.js|(volunteer|survey|snake)/.*|admin/login/|api/v1/(schema/)?)")


def fill(pattern):
    path = re.sub(r"<(\w+:)?(pk|id|object_id|job_id)>", str(ID), simplify_regex(pattern))
    return re.sub(r"<[^>]+>", "0", path)


def every_request():
    paths = {fill(pattern) for _, pattern, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns)}
    for path in sorted(paths - {"/admin/logout/"}):
        more = ["PUT", "PATCH", "DELETE"] if path.startswith("/api/") else []
        yield from ((method, path) for method in ["GET", "POST", *more])


def ask(client, method, path):
    # `post=yes` confirms a deletion in the admin.
    form = b"" if method == "GET" else b"post=yes"
    response = client.generic(method, path, form, "application/x-www-form-urlencoded")
    if response.streaming and response.is_async:

        async def read():
            return b"".join([part async for part in response.streaming_content])

        return response.status_code, async_to_sync(read)().decode(errors="replace")
    return response.status_code, response.getvalue().decode(errors="replace")


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def outsiders():
    return {
        "a stranger": Client(),
        "a volunteer": Client(headers={"Authorization": f"Bearer {make_volunteer(trusted=True)}"}),
        "another owner": signed_in(make_user("other", [JOB_OWNERS, SITE_MANAGERS])),
        "a reviewer": signed_in(make_user("reviewer", [FEEDBACK_REVIEWERS])),
    }


@pytest.fixture
def private(db):
    """A dataset, a finished job and a token, all numbered ID, with the secret in everything they hold."""
    with connection.cursor() as cursor:
        for model in OWNED:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [model._meta.db_table, ID - 1]
            )
    owner = make_user()
    dataset = make_dataset({f"{SECRET}.txt": SECRET}, owner, audience="server")
    job = finish(make_job(f"{WORD_COUNT} // {SECRET}", dataset, name=SECRET, purpose=SECRET))
    issue_token(owner, SECRET)
    assert (dataset.pk, job.pk, job.state) == (ID, ID, "done")
    return SimpleNamespace(owner=owner, rows=lambda: [list(model.objects.values()) for model in OWNED])


def test_the_walk_finds_the_secret_when_its_owner_asks(private):
    owner = signed_in(private.owner)
    showing = [
        path for method, path in every_request() if method == "GET" and SECRET in ask(owner, method, path)[1]
    ]
    assert {f"/api/v1/jobs/{ID}/answer/", f"/admin/datasets/dataset/{ID}/change/", "/admin/jobs/job/"} <= set(
        showing
    )


def test_nobody_else_sees_or_changes_it_at_any_address(private):
    before = private.rows()
    for who, client in outsiders().items():
        anonymous = who in ("a stranger", "a volunteer")
        for method, path in every_request():
            status, text = ask(client, method, path)
            assert SECRET not in text, (who, method, path)
            assert status < 500, (who, method, path)
            if str(ID) in path or (anonymous and not PUBLIC.fullmatch(path)):
                assert status >= 300, (who, method, path)
    assert private.rows() == before


@pytest.mark.django_db(transaction=True)
def test_a_jobs_socket_opens_only_for_its_owner_on_our_own_pages(private):
    # The volunteers' socket admits anyone who consents; the crowd tests hold what it then gives out.
    assert {fill(str(route.pattern)) for route in sockets} == {"/ws/volunteer/", f"/ws/jobs/{ID}/", "/"}

    async def hears(client, origin=OWN_ORIGIN):
        cookie = client.cookies.output(attrs=[], header="", sep=";").encode()
        socket = WebsocketCommunicator(
            application, f"/ws/jobs/{ID}/", [*socket_headers(origin), (b"cookie", cookie)]
        )
        opened, _ = await socket.connect(timeout=60)
        heard = opened and (await socket.receive_output(timeout=60))["type"] == "websocket.send"
        await socket.disconnect(timeout=60)
        return heard

    owner = signed_in(private.owner)
    assert async_to_sync(hears)(owner)
    assert not async_to_sync(hears)(owner, f"{OWN_ORIGIN}:8080")
    assert [who for who, client in outsiders().items() if async_to_sync(hears)(client)] == []
