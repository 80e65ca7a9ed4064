import errno
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.datasets import partitioning
from apps.datasets.chunks import read_chunk, sample_chunks
from apps.datasets.lifecycle import (
    NewFile,
    add_dataset,
    create_dataset,
    create_range,
    delete_dataset,
    retry_dataset,
)
from apps.datasets.models import Chunk, Dataset, Leftover
from apps.datasets.partitioning import partition_next
from apps.datasets.sweeping import awaits_partitioning, tidy_datasets
from apps.datasets.uploads import store_piece
from barnraise import limits
from barnraise.claims import MOST_LAPSES
from barnraise.errors import Refusal
from tests.datasets.stored import partitioned, queued, stored_files, stored_records

LINES = [f"line {number}" for number in range(200)]
TEXT = "\n".join(LINES).encode()


class Killed(BaseException):
    """Like kill -9, it gives the partitioner no chance to tidy up."""


def later(**delta):
    return timezone.now() + timedelta(**delta)


def midway(monkeypatch, happen):
    """Call `happen` once, in the partitioner, after it has published some chunks."""
    pack_ahead = partitioning.pack_ahead

    def interrupted(cuts, pack):
        monkeypatch.setattr(partitioning, "pack_ahead", pack_ahead)
        for chunk in pack_ahead(cuts, pack):
            if chunk.number == 5:
                assert Chunk.objects.exists()
                happen()
            yield chunk

    monkeypatch.setattr(partitioning, "REPORT_SECONDS", -1)
    monkeypatch.setattr(partitioning, "pack_ahead", interrupted)


def die():
    raise Killed


def assert_whole_and_alone(dataset):
    dataset.refresh_from_db()
    assert (dataset.state, dataset.records, dataset.size) == ("ready", len(LINES), len(TEXT) + 1)
    assert stored_records(dataset) == LINES
    tidy_datasets(now=later(hours=1))
    assert stored_files() == set(dataset.chunks.values_list("stored_name", flat=True))
    assert len(stored_files()) == dataset.chunk_count
    assert not Leftover.objects.exists()


def test_an_upload_of_many_pieces_becomes_chunks_and_is_then_let_go(owner, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_PIECE_BYTES", 77)
    dataset = queued(owner, TEXT, chunk_size=100)
    assert dataset.audience == "server"
    assert awaits_partitioning(now=timezone.now())
    assert_whole_and_alone(partitioned(dataset))
    assert [chunk.number for chunk in sample_chunks(dataset, 2)] == [0, dataset.chunk_count // 2]


def test_a_task_delivered_twice_finds_nothing_to_do(owner, monkeypatch):
    dataset = queued(owner, TEXT, chunk_size=100)
    seen = []
    midway(monkeypatch, lambda: seen.append(partition_next(now=timezone.now())))
    partitioned(dataset)
    assert seen == [False]
    assert not partition_next(now=later(hours=1))
    assert_whole_and_alone(dataset)


def test_a_killed_workers_dataset_is_taken_over_once_its_claim_lapses(owner, monkeypatch):
    dataset = queued(owner, TEXT, chunk_size=100)
    midway(monkeypatch, die)
    with pytest.raises(Killed):
        partition_next(now=timezone.now())
    assert not awaits_partitioning(now=timezone.now())
    assert awaits_partitioning(now=later(minutes=1))
    assert_whole_and_alone(partitioned(dataset, later(minutes=1)))


def test_a_worker_given_up_for_dead_cannot_spoil_its_successors_work(owner, monkeypatch):
    dataset = queued(owner, TEXT, chunk_size=100)
    midway(monkeypatch, lambda: partitioned(dataset, later(minutes=1)))
    partition_next(now=timezone.now())
    assert_whole_and_alone(dataset)


def test_a_dataset_that_kills_every_worker_fails_in_the_end(owner, monkeypatch):
    dataset = queued(owner, TEXT, chunk_size=100)
    for minutes in range(MOST_LAPSES):
        midway(monkeypatch, die)
        with pytest.raises(Killed):
            partition_next(now=later(minutes=minutes))
    assert "broke off" in partitioned(dataset, later(hours=1)).error
    retry_dataset(dataset)
    assert_whole_and_alone(partitioned(dataset))


def test_a_dataset_deleted_while_it_is_partitioned_leaves_nothing(owner, monkeypatch):
    dataset = queued(owner, TEXT, chunk_size=100)
    midway(monkeypatch, lambda: delete_dataset(dataset))
    partition_next(now=timezone.now())
    tidy_datasets(now=later(hours=1))
    assert (Dataset.objects.count(), Chunk.objects.count(), stored_files()) == (0, 0, set())


def test_a_full_disk_fails_clearly_and_the_upload_survives_it(owner, monkeypatch):
    dataset = queued(owner, TEXT, chunk_size=100)
    upload = stored_files()

    def no_space(name, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        midway(disk, lambda: disk.setattr(default_storage._wrapped, "_save", no_space))
        assert "disk is full" in partitioned(dataset).error
    assert (dataset.state, dataset.chunks.count(), stored_files()) == ("failed", 0, upload)
    retry_dataset(dataset)
    assert_whole_and_alone(partitioned(dataset))


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"line 0\n")])
def test_a_lost_or_shortened_piece_fails_the_dataset(owner, settings, harm):
    dataset = queued(owner, TEXT)
    harm(settings.MEDIA_ROOT / stored_files().pop())
    assert partitioned(dataset).error.startswith("a.txt has changed or gone")


def test_a_header_with_a_nul_is_refused_rather_than_sent_to_postgres(owner):
    assert "a.csv, line 1" in partitioned(queued(owner, b"long\0,other\n1,2\n", "a.csv")).error


def test_a_missing_chunk_and_one_from_a_newer_release_are_refused(owner):
    chunk = partitioned(queued(owner, TEXT)).chunks.get()
    default_storage.delete(chunk.stored_name)
    with pytest.raises(Refusal, match="missing from storage"):
        read_chunk(chunk)
    chunk.format_version += 1
    with pytest.raises(Refusal, match="newer Barnraise"):
        read_chunk(chunk)


def test_a_local_file_that_cannot_be_read_leaves_no_dataset(owner, tmp_path):
    with pytest.raises(Refusal, match="No such file"):
        add_dataset(owner, [tmp_path / "absent.txt"])
    assert not Dataset.objects.exists()


def test_an_abandoned_upload_is_freed_after_a_day(owner):
    dataset = create_dataset(owner, [NewFile("a.txt", 2), NewFile("b.txt", 2)])
    store_piece(dataset.files.first(), 0, b"a\n")
    tidy_datasets(now=later(hours=23))
    assert stored_files()
    tidy_datasets(now=later(hours=25))
    dataset.refresh_from_db()
    assert (dataset.state, stored_files()) == ("failed", set())


def test_a_failed_datasets_upload_is_kept_for_a_week(owner):
    dataset = partitioned(queued(owner, b"caf\xe9\n"))
    tidy_datasets(now=later(days=6))
    assert stored_files()
    tidy_datasets(now=later(days=8))
    assert not stored_files()
    with pytest.raises(Refusal, match="no longer kept"):
        retry_dataset(dataset, encoding="latin-1")


def test_a_range_is_ready_at_once_and_stores_nothing(owner):
    dataset = create_range(owner, 2_500_000)
    assert (dataset.state, dataset.records, dataset.chunk_count) == ("ready", 2_500_000, 3)
    assert [read_chunk(chunk) for chunk in dataset.chunks.all()] == [b""] * 3
