import json

import pytest
from asgiref.sync import async_to_sync
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from apps.accounts.roles import JOB_OWNERS
from apps.accounts.tokens import issue_token
from apps.datasets.models import Dataset
from apps.datasets.partitioning import partition_next
from apps.jobs import answers
from apps.jobs.models import Job
from apps.jobs.programs import side_files_of
from barnraise import limits
from barnraise.api import openapi_document
from tests.factories import answer_of, finish, make_dataset, make_job, make_user

COUNT = "function map(line, emit) { emit(line, 1) }\nfunction combine(a, b) { return a + b }\n"
JSON = "application/json"


@pytest.fixture
def owner(db):
    return make_user("ada", groups=[JOB_OWNERS])


@pytest.fixture
def api(owner):
    return Client(headers={"Authorization": f"Bearer {issue_token(owner, 'test')}"})


@pytest.fixture
def dataset(owner):
    return make_dataset("b\na\nb\nc\nb\nc\n", owner=owner, audience="public")


@pytest.fixture
def job(dataset, owner):
    return make_job(COUNT, dataset, owner=owner, audience="public", name='Count "é"\r\nX: y')


@pytest.fixture
def done(job):
    finish(job)
    return job


def downloaded(response):
    async def read():
        return b"".join([block async for block in response.streaming_content])

    assert response.is_async, "Daphne would read a synchronous stream whole before sending it"
    return async_to_sync(read)()


def test_a_job_is_for_the_server_only_unless_it_says_otherwise(api, dataset):
    made = api.post("/api/v1/jobs/", {"dataset": dataset.pk, "code": COUNT}, JSON)
    assert made.status_code == 201
    assert (made.json()["audience"], made.json()["state"], made.json()["code"]) == (
        "server",
        "preparing",
        COUNT,
    )


def test_side_files_and_parameters_arrive_whole_in_a_form(api, dataset):
    files = [SimpleUploadedFile("a.wasm", b"\0asm\xff\r\n"), SimpleUploadedFile("empty.txt", b"")]
    form = {"dataset": dataset.pk, "code": COUNT, "params": '{"n": "1"}', "side_files": files}
    job = Job.objects.get(pk=api.post("/api/v1/jobs/", form).json()["id"])
    assert dict(side_files_of(job)) == {"a.wasm": b"\0asm\xff\r\n", "empty.txt": b""}
    assert job.params == {"n": "1"}


def test_side_files_past_the_limit_are_refused_and_not_cut_short(api, dataset, monkeypatch):
    monkeypatch.setattr(limits, "SIDE_FILES_BYTES", 10)
    files = [SimpleUploadedFile(name, b"123456") for name in "abc"]
    refused = api.post("/api/v1/jobs/", {"dataset": dataset.pk, "code": COUNT, "side_files": files})
    assert "over the limit" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"audiance": "public"}, "audiance"),
        ({"owner": 1}, "owner"),
        ({"params": {"n": 1}}, "text values"),
        ({"params": {"n": "\0"}}, "NUL"),
        ({"params": None}, "params"),
        ({"name": "\ud83d"}, "name"),
        ({"seed": 2**40}, "seed"),
        ({"dataset": 10**30}, "no dataset"),
        ({"dataset": "x"}, "dataset"),
        ({"trusted_group": "a\0"}, "NUL"),
        ({"server": "checks-only"}, "nobody would compute"),
    ],
)
def test_a_bad_job_is_refused_with_its_reason(api, dataset, fields, told):
    refused = api.post("/api/v1/jobs/", {"dataset": dataset.pk, "code": COUNT, **fields}, JSON)
    assert refused.status_code == 400 and told in refused.text
    assert not Job.objects.exists()


def test_another_owners_dataset_is_as_good_as_absent(api):
    theirs = make_dataset("secret\n", owner=make_user("bob", groups=[JOB_OWNERS]))
    for path in ("/api/v1/jobs/", "/api/v1/jobs/try/"):
        assert "no dataset" in api.post(path, {"dataset": theirs.pk, "code": COUNT}, JSON).text


def test_try_shows_a_samples_rows_or_its_error_and_saves_nothing(api, dataset):
    tried = api.post("/api/v1/jobs/try/", {"dataset": dataset.pk, "code": COUNT}, JSON).json()
    assert tried["rows"][0] == {"key": "a", "value": 1} and tried["advice"]
    code = "function map() { console.log('here'); throw new Error('oops') }"
    failed = api.post("/api/v1/jobs/try/", {"dataset": dataset.pk, "code": code}, JSON)
    assert failed.status_code == 400
    assert "oops" in failed.json()["detail"] and "here" in failed.json()["log"]
    assert not Job.objects.exists()


def test_a_job_is_paused_resumed_cancelled_retried_cloned_and_deleted(api, job):
    url = f"/api/v1/jobs/{job.pk}/"
    states = [api.post(f"{url}{move}/").json()["state"] for move in ("pause", "resume", "cancel", "retry")]
    assert states == ["paused", "running", "cancelled", "running"]
    assert "cannot be resumed" in api.post(f"{url}resume/").json()["detail"]
    clone = api.post(f"{url}clone/").json()
    assert clone["code"] == COUNT
    assert api.delete(url).status_code == 204
    assert [listed["id"] for listed in api.get("/api/v1/jobs/").json()["results"]] == [clone["id"]]
    assert api.get("/api/v1/jobs/?state=done").json()["count"] == 0


def test_settings_can_be_amended_but_code_cannot(api, job):
    url = f"/api/v1/jobs/{job.pk}/"
    assert api.patch(url, {"priority": 5}, JSON).json()["priority"] == 5
    assert api.patch(url, {"code": "function map() {}"}, JSON).status_code == 400
    assert api.get(url).json()["code"] == COUNT


def test_an_unfinished_job_has_a_grid_but_no_answer(api, job):
    assert api.get(f"/api/v1/jobs/{job.pk}/grid/").json() == {"cells": "w"}
    for part in ("answer", "rows"):
        assert "has no answer" in api.get(f"/api/v1/jobs/{job.pk}/{part}/").json()["detail"]


def test_the_answer_streams_as_json_lines_or_csv_under_a_safe_name(api, done):
    url = f"/api/v1/jobs/{done.pk}/answer/"
    whole = api.get(url)
    content = downloaded(whole)
    assert int(whole["Content-Length"]) == len(content)
    rows = [json.loads(line) for line in content.splitlines()]
    assert rows == [{"key": key, "value": value} for key, value in [("a", 1), ("b", 3), ("c", 2)]]
    table = api.get(f"{url}?csv=true&top=2&bom=true", headers={"Accept": "text/csv"})
    assert table["Content-Disposition"] == 'attachment; filename="count-e-x-y.csv"'
    assert downloaded(table) == b"\xef\xbb\xbfkey,value\r\nb,3\r\nc,2\r\n"


@pytest.mark.parametrize("few_rows", [1, 100])
@pytest.mark.parametrize(
    ("query", "total", "keys"),
    [
        ("offset=1&limit=1", 3, "b"),
        ("descending=true", 3, "cba"),
        ("sort=value&limit=3", 3, "acb"),
        ("sort=value&descending=true&offset=1&limit=5", 3, "ca"),
        ("search=B", 1, "b"),
        ("offset=9", 3, ""),
    ],
)
def test_the_answer_is_paged_sorted_and_searched(api, done, monkeypatch, few_rows, query, total, keys):
    monkeypatch.setattr(answers, "FEW_ROWS", few_rows)
    page = api.get(f"/api/v1/jobs/{done.pk}/rows/?{query}").json()
    assert (page["total"], "".join(row["key"] for row in page["rows"])) == (total, keys)


def test_an_answer_that_is_gone_from_storage_is_refused_and_never_sent_empty(api, done):
    done.refresh_from_db()
    default_storage.delete(done.answer_name)
    assert "missing from storage" in api.get(f"/api/v1/jobs/{done.pk}/answer/").json()["detail"]


def test_a_public_jobs_answer_becomes_a_dataset_for_the_server_only(api, done, owner):
    made = api.post(f"/api/v1/jobs/{done.pk}/answer-dataset/", {}, JSON).json()
    assert made["audience"] == "server"
    partition_next(now=timezone.now())
    code = "function map(row, emit) { emit(row.value, row.key) }"
    inverted = make_job(code, Dataset.objects.get(pk=made["id"]), owner=owner, audience="server")
    finish(inverted)
    assert answer_of(inverted) == [(1, "a"), (2, "c"), (3, "b")]


def test_the_openapi_document_is_valid_and_describes_every_call_without_guessing(client, db):
    openapi_document.cache_clear()
    GENERATOR_STATS.reset()
    schema = client.get("/api/v1/schema/").json()
    validate_schema(schema)
    assert not GENERATOR_STATS
    assert {"/api/v1/jobs/{id}/answer/", "/api/v1/datasets/"} <= set(schema["paths"])
