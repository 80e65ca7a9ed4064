"""Faults other than a kill, on real processes: a full disk, tasks that come twice, a chunk gone."""

import psutil
import pytest
from celery import Celery

from barnraise.celery import DEFAULT_QUEUE, MAP_QUEUE
from barnraise.hints import Task
from barnraise.running.addresses import private_redis_url
from tests.chaos.disk import filled, no_file_may_grow, small_disk
from tests.chaos.faults import ACCEPTED_SQL, progress_of
from tests.chaos.rig import Rig, alive
from tests.chaos.visiting import steady_volunteers
from tests.chaos.workload import WIDTHS
from tests.stack import wait_for

IN_FILES = WIDTHS["in files"]
ON_VOLUNTEERS = {"audience": "public", "server": "checks-only"}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    home = tmp_path_factory.mktemp("mishaps") / "home"
    with small_disk(home, 256), small_disk(home / "storage", 128), Rig(home) as rig, steady_volunteers(rig):
        yield rig


@pytest.fixture(scope="module")
def dataset(rig):
    dataset = rig.add_dataset()
    wait_for(lambda: not (rig.folders.storage / f"datasets/{dataset}/upload").exists(), "partitioning")
    return dataset


def full_disk(rig):
    # Otherwise the sweep might make room by tidying an earlier test's job.
    for (job,) in rig.rows("SELECT id FROM jobs_job WHERE state = 'done'"):
        rig.api("DELETE", f"jobs/{job}/")
    return filled(rig.folders.storage) if rig.folders.storage.is_mount() else no_file_may_grow(rig)


def task_sender(rig):
    broker = private_redis_url(rig.folders).replace("unix://", "redis+socket://")
    return Celery(broker=broker, set_as_current=False, fixups=[])


def check_fails_for_space(rig, job):
    state, error = rig.await_end(job)
    assert state == "failed" and "disk is full" in error


# First, while the table of attempts is empty and cannot take a row without growing.
def test_a_job_waits_while_the_disk_of_postgres_is_full_and_goes_on_unaided(rig, dataset):
    if not rig.home.is_mount():
        pytest.skip("Only a user who may mount can fill the disk under Postgres")
    with rig.frozen("map-worker") as thaw:
        job = rig.add_job(dataset, width=WIDTHS["in Postgres"])
        wait_for(lambda: progress_of(rig, job).state == "running")
        with filled(rig.home):
            thaw()
            wait_for(lambda: "No space left on device" in rig.log, "Postgres to run out of room")
    rig.check_answer(job)


def test_a_disk_that_is_full_for_partitioning_fails_clearly_and_needs_no_second_upload(rig):
    with rig.frozen("worker") as thaw:
        dataset = rig.add_dataset()
        job = rig.add_job(dataset, width=IN_FILES)
        with full_disk(rig):
            thaw()
            check_fails_for_space(rig, job)
    rig.api("POST", f"datasets/{dataset}/retry/")
    rig.api("POST", f"jobs/{job}/retry/")
    rig.check_answer(job)


@pytest.mark.parametrize("who", [{}, ON_VOLUNTEERS], ids=["server", "volunteers"])
def test_a_disk_that_is_full_for_mapping_fails_clearly_and_a_retry_finishes(rig, dataset, who):
    with rig.frozen("worker") as thaw:
        job = rig.add_job(dataset, width=IN_FILES, **who)
        with full_disk(rig):
            thaw()
            check_fails_for_space(rig, job)
    assert progress_of(rig, job).parts and rig.rows(ACCEPTED_SQL, job) == []
    rig.api("POST", f"jobs/{job}/retry/")
    rig.check_answer(job)


def test_a_disk_that_is_full_for_reducing_fails_clearly_and_a_retry_maps_nothing_again(rig, dataset):
    with rig.frozen("map-worker") as let_map:
        job = rig.add_job(dataset, width=WIDTHS["in several parts"])
        wait_for(lambda: progress_of(rig, job).state == "running")
        with rig.frozen("worker") as let_reduce:
            let_map()
            wait_for(lambda: progress_of(rig, job).state == "reducing")
            accepted = set(rig.rows(ACCEPTED_SQL, job))
            with full_disk(rig):
                let_reduce()
                check_fails_for_space(rig, job)
    rig.api("POST", f"jobs/{job}/retry/")
    rig.check_answer(job)
    assert set(rig.rows(ACCEPTED_SQL, job)) == accepted


def test_tasks_that_are_delivered_over_and_over_do_each_piece_of_work_once(rig):
    with task_sender(rig) as sender:
        with rig.frozen("worker"):
            job = rig.add_job(rig.add_dataset(), width=WIDTHS["in several parts"], reduce_ms=200)

        def ended():
            for task in Task:
                sender.send_task(task.value, queue=MAP_QUEUE if task == Task.COMPUTE else DEFAULT_QUEUE)
            return progress_of(rig, job).state in ("done", "failed")

        wait_for(ended)
    rig.check_answer(job)
    assert progress_of(rig, job).passes == 1
    computed = rig.rows("SELECT entry_id FROM jobs_attempt WHERE job_id = %s AND digest <> ''", job)
    assert len(computed) == len(set(computed))
    assert rig.log.count(f"Job {job} is prepared") == rig.log.count(f"Job {job} is done") == 1


def test_a_worker_that_takes_up_tasks_just_as_redis_dies_goes_on_reading(rig, dataset):
    [worker], [redis] = rig.leaders("map-worker"), rig.leaders("redis")
    with task_sender(rig) as sender, rig.frozen("map-worker") as let_children_go:
        for _ in range(3):
            sender.send_task(Task.COMPUTE.value, queue=MAP_QUEUE)
        worker.resume()
        wait_for(lambda: rig.redis.llen(MAP_QUEUE) <= 1, "the worker to fetch a task for each child")
        supervisor, seen = psutil.Process(rig.process.pid), len(rig.log)
        supervisor.suspend()
        try:
            redis.kill()
            wait_for(lambda: not alive(redis))
            let_children_go()
            wait_for(lambda: f"[{worker.pid}] celery" in rig.log[seen:], "the worker to miss Redis")
        finally:
            supervisor.resume()
    rig.check_answer(rig.add_job(dataset, width=WIDTHS["in Postgres"]))


def test_a_chunk_that_volunteers_cannot_fetch_fails_the_job_until_it_is_put_back(rig, dataset):
    query = "SELECT stored_name FROM datasets_chunk WHERE dataset_id = %s AND number = 3"
    chunk = rig.folders.storage / rig.rows(query, dataset)[0].stored_name
    aside = chunk.rename(chunk.with_name("aside"))
    job = rig.add_job(dataset, width=WIDTHS["in Postgres"], **ON_VOLUNTEERS)
    state, error = rig.await_end(job)
    aside.rename(chunk)
    assert state == "failed" and f"Chunk 3 of dataset {dataset}" in error and "missing" in error
    rig.api("POST", f"jobs/{job}/retry/")
    rig.check_answer(job)


def test_nothing_is_left_but_chunks_and_answers_even_of_an_abandoned_upload(rig):
    upload = rig.api("POST", "datasets/", files=[{"name": "a.txt", "size": 4}]).json()["id"]
    rig.api("PUT", f"datasets/{upload}/files/0/pieces/0/", b"abc\n")
    assert any((rig.folders.storage / f"datasets/{upload}/upload").iterdir())
    assert rig.litter() == []
