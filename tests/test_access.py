"""Walks every URL and socket as people who should get nothing of one owner's, so a new route is walked too.

The first row of every table has the id 7001 and is private; whatever belongs to the intruders comes later.
"""

import re
from fnmatch import fnmatchcase

import pytest
from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.apps import apps
from django.contrib import admin
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import get_resolver

from apps.accounts.roles import FEEDBACK_REVIEWERS, JOB_OWNERS, SITE_MANAGERS
from apps.accounts.tokens import issue_token
from apps.accounts.trust import TRUSTED_VOLUNTEERS, default_trusted_group
from apps.feedback.models import Answer
from apps.volunteers.models import Invite
from barnraise import asgi
from tests.browsers import USER_AGENT
from tests.factories import WORD_COUNT, finish, make_dataset, make_job, make_user
from tests.visitors import make_site, make_visit, make_volunteer, socket_headers

ID = 7001
PRIVATE = "s3cret"
COMMENT = "a private comment"

PUBLIC = [
    *("/", "/embed.js", "/healthz", "/admin/login/", "/sign-in/", "/api/v1/", "/api/v1/schema/"),
    *("/snake/", "/snake/start/", "/snake/scores/", "/survey/questions/", "/survey/forget/"),
    *(f"/volunteer/{name}/" for name in ("activity", "frame", "offer", "check-in", "withdraw", "forget")),
]
STAFF = [
    *PUBLIC,
    "/admin/",
    "/admin/logout/",
    "/admin/password_change/*",
    "/admin/jsi18n/",
    "/admin/autocomplete/",
]
OWN_LISTS = [
    *(f"/admin/{model}/{page}" for model in ("jobs/job", "datasets/dataset") for page in ("", "add/")),
    "/admin/monitor/analytics/",
    *("/admin/accounts/token/", "/admin/accounts/token/add/", "/api/v1/jobs/", "/api/v1/datasets/"),
]
# Each intruder's groups (None: not signed in), and the only routes that may answer them with success.
INTRUDERS = {
    "stranger": (None, PUBLIC),
    "volunteer": ([TRUSTED_VOLUNTEERS], PUBLIC),
    "another owner": ([JOB_OWNERS], STAFF + OWN_LISTS),
    "reviewer": ([FEEDBACK_REVIEWERS], [*STAFF, "/admin/feedback/*"]),
    "another site manager": (
        [SITE_MANAGERS],
        [*STAFF, "/admin/volunteers/site/", "/admin/volunteers/site/add/", "/admin/volunteers/volunteer/"],
    ),
}


def tables():
    return [model for model in apps.get_models() if not model._meta.proxy and model._meta.pk.name == "id"]


@pytest.fixture
def victim(db):
    with connection.cursor() as cursor:
        for model in tables():
            if model._meta.app_label not in ("auth", "contenttypes") or model is User:
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [model._meta.db_table, ID - 1]
                )
    owner = make_user("victim", groups=[JOB_OWNERS, SITE_MANAGERS])
    User.objects.filter(pk=ID).update(email=f"{PRIVATE}@example.org")
    issue_token(owner, PRIVATE)
    site = make_site(owner, name=PRIVATE)
    site.managers.add(owner)
    make_visit(site=site)
    Invite.objects.create(label=PRIVATE, code=PRIVATE, group=default_trusted_group())
    dataset = make_dataset({f"{PRIVATE}.txt": f"{PRIVATE}\n"}, owner, audience="server", name=PRIVATE)
    code = f"function map(line, emit, context) {{ context.count('{PRIVATE}'); emit(line, 1) }}"
    secrets = {"name": PRIVATE, "purpose": PRIVATE, "params": {PRIVATE: PRIVATE}}
    assert finish(make_job(code, dataset, {PRIVATE: PRIVATE.encode()}, **secrets)).state == "done"
    make_job(code, dataset, **secrets)  # Running, which is when the volunteers' pages tell of a job.
    own_site = make_visit().volunteer.site
    Answer.objects.create(site=own_site, token_digest="x", smoothness=3, opinion=3, comment=COMMENT)
    return owner


def signed_in_as(name):
    groups, _ = INTRUDERS[name]
    if groups is None:
        return None
    user = make_user(name.replace(" ", "-"), groups=groups)
    user.is_staff = name != "volunteer"
    user.save()
    return user


def routes():
    found = extract_views_from_urlpatterns(get_resolver().url_patterns)
    return sorted({simplify_regex(pattern) for _, pattern, *_ in found})


def address(route, row=ID):
    first = re.sub(r"<(\w+:)?(file|piece|number)>", "0", route)
    return re.sub(r"<[^>]+>", str(row), first)


def requests_for(route):
    """The ways to ask for a route: each method, with the private ids wherever a form or query takes one."""
    names = ("job", "dataset", "site", "clone", "copy", "from", "_selected_action")
    ids = dict.fromkeys(names, ID)
    yield "get", {}
    yield "get", {"data": ids}
    form = {**ids, "post": "yes", "code": "function map(r, emit) { emit(r, 1) }", "audience": "server"}
    if route.startswith("/api/"):
        for method in ("post", "put", "patch", "delete"):
            body = {"dataset": ID, "code": form["code"]} if method == "post" else {"name": "mine"}
            yield method, {"data": body, "content_type": "application/json"}
        return
    yield "post", {"data": form}
    if route.startswith("/volunteer/"):
        yield "post", {}
        yield "put", {}
    for model, model_admin in admin.site._registry.items():
        if route == f"/admin/{model._meta.app_label}/{model._meta.model_name}/":
            for action in ("delete_selected", *(model_admin.actions or ())):
                yield "post", {"data": {**form, "action": getattr(action, "__name__", action)}}
        if route == "/admin/autocomplete/":
            for field in (field for field in model._meta.fields if field.is_relation):
                source = {"app_label": model._meta.app_label, "model_name": model._meta.model_name}
                yield "get", {"data": {**source, "field_name": field.name}}


def text_of(response):
    async def read():
        return b"".join([block async for block in response.streaming_content])

    if not response.streaming:
        body = response.content
    else:
        body = async_to_sync(read)() if response.is_async else response.getvalue()
    return f"{response.headers} {body.decode(errors='replace')}"


def walk(user, only=lambda route, method: True, row=ID):
    client = Client(headers={"User-Agent": USER_AGENT, "Origin": "http://testserver"})
    for route in routes():
        if user and "_auth_user_id" not in client.session:
            client.force_login(user)
        for method, options in requests_for(route):
            if only(route, method):
                yield route, method, getattr(client, method)(address(route, row), **options)


def private_rows(but=None):
    return {
        model: list(model._base_manager.filter(pk=ID).values())
        for model in tables()
        if model._meta.app_label not in (but, "admin", "axes")
    }


@pytest.mark.parametrize("name", INTRUDERS)
def test_no_url_shows_or_changes_what_is_anothers(victim, name):
    reviewed = "feedback" if name == "reviewer" else None
    hidden = [PRIVATE] if reviewed else [PRIVATE, COMMENT]
    before = private_rows(but=reviewed)
    faults = set()
    for route, method, response in walk(signed_in_as(name)):
        text = text_of(response)
        faults |= {f"{method} {route} shows “{secret}”" for secret in hidden if secret in text}
        is_open = any(fnmatchcase(route, own) for own in INTRUDERS[name][1])
        if response.status_code >= 500 or (response.status_code < 300 and not is_open):
            faults.add(f"{method} {route} answers {response.status_code}")
    assert sorted(faults) == []
    assert {model: rows for model, rows in private_rows(but=reviewed).items() if before[model]} == {
        model: rows for model, rows in before.items() if rows
    }
    assert victim.job_set.count() == 2 == apps.get_model("jobs.Job").objects.count()


def test_the_same_walk_does_reach_the_private_things_for_their_owner(victim):
    pages = walk(victim, only=lambda route, method: method == "get" and "<" in route)
    shown = {route for route, _, response in pages if PRIVATE in text_of(response)}
    assert shown >= {
        *("/api/v1/jobs/<pk>/", "/api/v1/jobs/<pk>/answer/", "/api/v1/datasets/<pk>/preview/"),
        *(
            f"/admin/{model}/<path:object_id>/change/"
            for model in ("jobs/job", "datasets/dataset", "accounts/token", "volunteers/site")
        ),
    }


def test_sharing_a_dataset_shows_nothing_of_the_other_jobs_on_it(victim):
    other = signed_in_as("another owner")
    shared = make_dataset("a\n", victim, audience="server", shared_with=other.groups.get())
    make_job(WORD_COUNT, shared, name=PRIVATE, purpose=PRIVATE)
    own = make_job(WORD_COUNT, shared, owner=other, name="their own")

    def of_jobs_and_datasets(route, method):
        return method == "get" and re.search("job|dataset|analytics", route)

    pages = [page for row in (shared.pk, own.pk) for page in walk(other, of_jobs_and_datasets, row)]
    texts = [(route, text_of(response)) for route, _, response in pages]
    assert any("their own" in text for _, text in texts)
    assert {route for route, text in texts if PRIVATE in text} == set()


def heard_on(path, user, origin="http://testserver", token=None):
    """All that a socket says to someone who greets it, or None if it turns them away at the door."""
    headers = socket_headers(origin)
    if user:
        client = Client()
        client.force_login(user)
        headers.append((b"cookie", f"sessionid={client.cookies['sessionid'].value}".encode()))

    async def listen():
        socket = WebsocketCommunicator(asgi.application, path, headers)
        socket.scope["client"] = ("192.0.2.9", 40000)
        if not (await socket.connect(timeout=60))[0]:
            return None
        await socket.send_json_to({"type": "hello", "protocol": 1, "token": token or "none", "slots": 1})
        heard = [await socket.receive_output(timeout=60)]
        while not await socket.receive_nothing(timeout=0.2):
            heard.append(await socket.receive_output())
        await socket.disconnect(timeout=60)
        return str(heard)

    return async_to_sync(listen)()


@pytest.mark.django_db(transaction=True)
def test_no_socket_tells_anyone_of_what_is_anothers(victim, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "CONN_MAX_AGE", 0)
    paths = [address(simplify_regex(str(route.pattern))) for route in asgi.sockets]
    monitor = f"/ws/jobs/{ID}/"
    assert monitor in paths and PRIVATE in heard_on(monitor, victim)
    assert heard_on(monitor, victim, origin="http://testserver:81") is None

    for name in INTRUDERS:
        user = signed_in_as(name)
        token = make_volunteer(trusted=True) if name == "volunteer" else None
        heard = {path: heard_on(path, user, token=token) for path in paths}
        greeting = heard.pop("/ws/volunteer/")
        assert ("welcome" if token else "refused") in greeting
        assert PRIVATE not in greeting and "lease" not in greeting
        assert set(heard.values()) == {None}, name
