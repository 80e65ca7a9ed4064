import base64
import os

import pytest
from django.contrib.auth.models import Group
from django.utils import timezone

from apps.datasets.models import Dataset
from apps.datasets.partitioning import partition_next
from apps.jobs.models import Job
from barnraise import limits
from tests.datasets.stored import partitioned, queued, stored_files, stored_records
from tests.factories import make_user

DATASETS = "/api/v1/datasets/"


@pytest.fixture
def call(signed_in):
    def call(method, path="", **body):
        return getattr(signed_in, method)(f"{DATASETS}{path}", body, content_type="application/json")

    return call


@pytest.fixture
def put(signed_in, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_PIECE_BYTES", 4)

    def put(dataset, piece, data, file=0):
        address = f"{DATASETS}{dataset}/files/{file}/pieces/{piece}/"
        return signed_in.put(address, data, content_type="application/octet-stream")

    return put


def records_once_partitioned(id):
    return stored_records(partitioned(Dataset.objects.get(pk=id)))


def test_small_files_come_in_one_request(call):
    content = base64.b64encode(b"k;v\n1;2\n").decode()
    files = [{"name": "a.csv", "size": 8, "content": content}, {"name": "b.csv", "size": 0, "content": ""}]
    made = call("post", files=files).json()
    assert (made["state"], made["audience"], made["format"]) == ("partitioning", "server", "csv")
    assert partition_next(now=timezone.now())
    assert call("get", f"{made['id']}/preview/").json() == [
        {"file": "a.csv", "line": 2, "record": {"k": "1", "v": "2"}}
    ]


def test_pieces_come_in_any_order_and_an_upload_resumes(call, put):
    id = call("post", files=[{"name": "a.txt", "size": 10}]).json()["id"]
    assert put(id, 2, b"c\n").status_code == 204
    assert put(id, 0, b"a\nbb").status_code == put(id, 0, b"xxxx").status_code == 204
    unfinished = call("post", f"{id}/finish/").json()
    assert (unfinished["state"], unfinished["files"][0]["missing"]) == ("uploading", [1])
    put(id, 1, b"b\ncc")
    assert [call("post", f"{id}/finish/").json()["state"] for _ in range(2)] == ["partitioning"] * 2
    assert records_once_partitioned(id) == ["a", "bbb", "ccc"]
    assert put(id, 0, b"xxxx").status_code == 400


def test_storage_that_is_no_folder_offers_no_drop_and_still_works(call, put, settings):
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }
    made = call("post", files=[{"name": "a.txt", "size": 2}]).json()
    assert made["files"][0]["drop"] is None
    put(made["id"], 0, b"a\n")
    call("post", f"{made['id']}/finish/")
    assert records_once_partitioned(made["id"]) == ["a"]
    assert not stored_files()


def test_a_piece_of_the_wrong_size_or_place_is_not_kept(call, put):
    id = call("post", files=[{"name": "a.txt", "size": 6}]).json()["id"]
    replies = [put(id, 0, b"abc"), put(id, 1, b"abcd"), put(id, 2, b"ab"), put(id, 0, b"abcd", file=1)]
    assert [reply.status_code for reply in replies] == [400, 400, 400, 404]
    assert not stored_files()


@pytest.fixture
def link(call, settings, tmp_path):
    def link(data):
        path = tmp_path / "mine.txt"
        path.write_bytes(data)
        made = call("post", files=[{"name": path.name, "size": len(data)}]).json()
        target = settings.MEDIA_ROOT / made["files"][0]["drop"]
        target.parent.mkdir(parents=True)
        os.link(path, target)
        assert call("post", f"{made['id']}/finish/").json()["state"] == "partitioning"
        return made["id"], path

    return link


def test_a_linked_file_is_read_as_far_as_announced_and_left_alone(link, django_capture_on_commit_callbacks):
    id, path = link(b"a\nb\n")
    with path.open("ab") as log:
        log.write(b"c\n")
    with django_capture_on_commit_callbacks(execute=True):
        assert records_once_partitioned(id) == ["a", "b"]
    assert (path.read_bytes(), path.stat().st_nlink) == (b"a\nb\nc\n", 1)


def test_a_linked_file_that_was_mended_since_is_not_read_again_at_its_old_size(call, link):
    id, path = link(b"caf\xe9\nb\n")
    failed_at = partitioned(Dataset.objects.get(pk=id)).active_at.timestamp()
    path.write_text("café\nb\nc\n")
    os.utime(path, (failed_at + 1, failed_at + 1))
    assert "has changed" in call("post", f"{id}/retry/").json()["detail"]


def test_a_failed_dataset_is_read_again_with_other_options(call, owner):
    dataset = partitioned(queued(owner, b"Title\nk;v\n1;caf\xe9\n", "a.csv", header_line=2))
    assert "--encoding" in call("get", f"{dataset.pk}/").json()["error"]
    assert call("post", f"{dataset.pk}/retry/", encoding="klingon").status_code == 400
    assert call("post", f"{dataset.pk}/retry/", encoding="windows-1252").json()["error"] == ""
    assert records_once_partitioned(dataset.pk) == [{"k": "1", "v": "café"}]
    assert call("post", f"{dataset.pk}/retry/").status_code == 400


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"files": []},
        {"range": -1},
        {"range": limits.RANGE_RECORDS + 1},
        {"range": 5, "format": "csv"},
        {"range": 5, "audience": "everyone"},
        {"range": 5, "shared_with": "No such group"},
        {"files": [{"name": "a", "size": limits.UPLOAD_BYTES + 1}]},
        {"files": [{"name": "a", "size": 1, "content": "!"}]},
        {"files": [{"name": "a", "size": 2, "content": "YQ=="}]},
        {"files": [{"name": "a\0", "size": 1}]},
        {"files": [{"name": "a", "size": 1}], "chunk_size": 10**12},
    ],
)
def test_a_request_that_makes_no_sense_makes_no_dataset(call, body):
    assert call("post", **body).status_code == 400
    assert not Dataset.objects.exists()


def test_a_misspelt_option_is_refused_rather_than_left_at_its_default(call):
    refused = call("post", files=[{"name": "a.csv", "size": 1}], header_lines=3)
    assert (refused.status_code, list(refused.json())) == (400, ["header_lines"])
    assert not Dataset.objects.exists()
    made = call("post", range=1, audience="public").json()
    assert call("patch", f"{made['id']}/", audiance="server").status_code == 400


def test_another_owners_dataset_is_hidden_until_shared_and_never_changeable(call, put, owner):
    dataset = partitioned(queued(make_user("other"), b"secret\n"))
    path = f"{dataset.pk}/"
    assert call("get").json()["count"] == 0
    assert call("get", path).status_code == call("get", f"{path}preview/").status_code == 404

    dataset.shared_with = owner.groups.create(name="Analysts")
    dataset.save()
    assert call("get").json()["count"] == 1
    assert call("get", f"{path}preview/").json()[0]["record"] == "secret"
    changes = [
        call("patch", path, audience="public"),
        call("delete", path),
        call("post", f"{path}finish/"),
        call("post", f"{path}retry/"),
        put(dataset.pk, 0, b"abcd"),
    ]
    assert {reply.status_code for reply in changes} == {404}


def test_an_owner_changes_the_audience_and_shares_by_group_name(call):
    Group.objects.create(name="Analysts")
    id = call("post", range=3, audience="public").json()["id"]
    call("patch", f"{id}/", audience="trusted", shared_with="Analysts")
    changed = call("get", f"{id}/").json()
    assert (changed["name"], changed["audience"], changed["shared_with"]) == (
        "Range of 3",
        "trusted",
        "Analysts",
    )
    assert [shown["record"] for shown in call("get", f"{id}/preview/").json()] == [0, 1, 2]


def test_deleting_frees_the_storage_once_no_job_uses_it(call, owner, django_capture_on_commit_callbacks):
    dataset = partitioned(queued(owner, b"a\n"))
    job = Job.objects.create(owner=owner, dataset=dataset, trusted_group=dataset.trusted_group)
    with django_capture_on_commit_callbacks(execute=True):
        assert "Jobs still use" in call("delete", f"{dataset.pk}/").json()["detail"]
    assert stored_records(dataset) == ["a"]
    job.delete()
    with django_capture_on_commit_callbacks(execute=True):
        assert call("delete", f"{dataset.pk}/").status_code == 204
    assert not stored_files()
