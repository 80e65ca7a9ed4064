"""The signed addresses for chunks and results."""

import errno
import gzip
import json
import time
import tracemalloc
from unittest.mock import MagicMock, Mock

import pytest
from asgiref.sync import async_to_sync

from apps.datasets.chunks import read_chunk
from apps.dispatch import uploads
from apps.hybrid.computing import compute_next
from barnraise import limits
from barnraise.storage import DiskStorage, list_folder
from tests.words import word_count


@pytest.fixture
def lease(crowd):
    word_count(2, server="checks-only")
    [member] = crowd.add(trusted=True)
    crowd.exchange()
    return member.leases[0]


@async_to_sync
async def body_of(response):
    return b"".join([block async for block in response])


def test_a_chunk_link_gives_the_stored_bytes_until_its_lease_ends(client, crowd, lease, monkeypatch):
    response = client.get(lease["url"])
    [(attempt, held)] = crowd.seats[0].held.values()
    assert body_of(response) == read_chunk(held.lease.chunk)
    assert response["Access-Control-Allow-Origin"] == "*"
    later = time.time() + lease["seconds"] + 2
    monkeypatch.setattr(time, "time", lambda: later)
    assert client.get(lease["url"]).status_code == 404


def test_a_link_cannot_be_altered_or_used_for_another_purpose(client, lease):
    upload = lease["tasks"][0]["upload"]
    for url in (lease["url"].replace("/0", "/1"), lease["url"][:-1], upload.replace("results", "files")):
        assert url != lease["url"]
        assert client.get(url).status_code == 404
    assert client.put(lease["url"].replace("files", "results"), b"").status_code == 404


def test_an_attempts_result_is_written_once(client, crowd, lease):
    task = lease["tasks"][0]
    packed = gzip.compress(crowd.output_of(lease, task))
    assert client.options(task["upload"])["Access-Control-Allow-Methods"] == "GET, PUT"
    assert [client.put(task["upload"], packed).status_code for _ in range(2)] == [204, 409]


def test_a_full_disk_is_not_blamed_on_the_upload(client, crowd, lease, monkeypatch):
    monkeypatch.setattr(limits, "INLINE_OUTPUT_BYTES", 0)
    monkeypatch.setattr(DiskStorage, "save", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    task = lease["tasks"][0]
    assert client.put(task["upload"], gzip.compress(crowd.output_of(lease, task))).status_code == 507


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"plain", "gzip"), (gzip.compress(b"x" * 99)[:-9], "gzip"), (gzip.compress(b"[[["), "not JSON")],
    ids=["plain", "cut off", "junk"],
)
def test_a_bad_upload_is_refused_with_its_cause(client, lease, body, cause):
    response = client.put(lease["tasks"][0]["upload"], body)
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)


def test_an_upload_that_unpacks_past_the_limit_is_refused_without_unpacking_it_all(client, lease):
    bomb = gzip.compress(bytes(16 * limits.MIB)) * 256
    tracemalloc.start()
    response = client.put(lease["tasks"][0]["upload"], bomb)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "limit of 128 MiB" in response.json()["detail"]
    assert peak < 2.5 * limits.OUTPUT_BYTES


def made_up(part=b"", **counters):
    summary = json.dumps({"counters": counters, "skipped": []}).encode()
    return gzip.compress(b"[%d,%d]\n%b%b" % (len(summary), len(part), summary, part))


def test_a_stranger_cannot_store_far_more_than_the_entry_could_give(client, crowd):
    job = word_count(2, server="checks-only")
    [stranger] = crowd.add()
    crowd.exchange()
    response = client.put(stranger.leases[0]["tasks"][0]["upload"], made_up(bytes(8 * limits.MIB)))
    assert (response.status_code, list_folder(job.scratch_folder)) == (400, ([], []))


def test_counter_names_cannot_carry_bulk_into_the_database(client, lease):
    response = client.put(lease["tasks"][0]["upload"], made_up(**{"n" * 100_000: 1}))
    assert response.status_code == 400


@pytest.mark.parametrize("ending", ["given back", "contradicted"])
def test_an_upload_that_will_never_count_is_deleted(
    client, crowd, django_capture_on_commit_callbacks, ending
):
    job = word_count(1, server="checks-only")
    [stranger] = crowd.add()
    crowd.exchange()
    [task] = stranger.leases.pop()["tasks"]
    assert client.put(task["upload"], made_up(bytes(100_000))).status_code == 204
    assert list_folder(job.scratch_folder)[1]
    if ending == "given back":
        stranger.say(type="release", attempts=[task["attempt"]])
    else:
        stranger.say(type="result", attempt=task["attempt"], timings={})
    with django_capture_on_commit_callbacks(execute=True):
        crowd.exchange()
        compute_next(clock=lambda: crowd.now)
    assert not list_folder(job.scratch_folder)[1]


def test_uploads_that_wait_their_turn_hold_no_database_connection(
    lease, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(uploads, "UNPACKING", MagicMock(**{"__enter__.side_effect": TimeoutError}))
    with django_assert_num_queries(0), pytest.raises(TimeoutError):
        uploads.take_upload(lease["tasks"][0]["attempt"], made_up)
