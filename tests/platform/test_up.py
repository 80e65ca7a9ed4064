"""One installation's life, beside the shared one: crashes, a backup with a job in flight, and stopping."""

import os
import signal
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.slow_job import write_slow_job
from tests.stack import Stack, wait_for


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    # Too long for a socket, and with characters that mean something in a URL or to libpq.
    with Stack(tmp_path_factory.mktemp("up") / f"my home, 100% #é {'long' * 25}") as own:
        yield own


def alive(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(running, processes))


def family(stack):
    return psutil.Process(stack.process.pid).children(recursive=True)


def healthy(stack):
    with suppress(httpx.TransportError):
        return httpx.get(f"{stack.url}/healthz", timeout=60).json() == {"database": True, "redis": True}


def test_two_homes_run_side_by_side_with_their_own_secrets(stack, own):
    assert healthy(stack) and healthy(own)
    assert stack.admin_password != own.admin_password
    asking = {"url": f"{own.url}/api/v1/jobs/", "timeout": 60}
    statuses = [httpx.get(**asking, headers={"Authorization": f"Bearer {s.token}"}) for s in (own, stack)]
    assert [response.status_code for response in statuses] == [200, 401]


def test_the_home_is_private_and_only_the_web_port_is_open_on_loopback(own):
    modes = [(own.home / name).stat().st_mode & 0o777 for name in [".", "secret-key", "server.json"]]
    assert modes == [0o700, 0o600, 0o600]
    sockets = [c for pid in own.pids().values() for c in psutil.Process(pid).net_connections()]
    assert {tuple(c.laddr) for c in sockets if c.status == psutil.CONN_LISTEN} == {("127.0.0.1", own.port)}


def test_children_that_are_killed_are_replaced_and_a_job_then_runs(own, tmp_path):
    before = own.pids()
    victims = ["postgres", "redis", "web", "worker"]
    pool = psutil.Process(before["map-worker"]).children()
    for pid in [*(before[name] for name in victims), *(process.pid for process in pool)]:
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: all(own.pids().get(name, before[name]) != before[name] for name in victims))
    wait_for(lambda: healthy(own))
    arguments, right = write_slow_job(tmp_path, core_seconds=1)
    assert own.answer("run", *arguments) == right
    assert own.pids()["map-worker"] == before["map-worker"]


def test_a_job_in_flight_survives_kill_9_and_also_a_backup_and_restore(own, tmp_path):
    arguments, right = write_slow_job(tmp_path, core_seconds=3 * os.cpu_count())
    job = own.cli("run", *arguments, "--detach").stdout.strip()
    wait_for(lambda: own.status(job)["chunks"]["done"])
    # Held still, so that the job cannot end before the backup does.
    mappers = own.pids()["map-worker"]
    os.killpg(mappers, signal.SIGSTOP)
    cells = own.status(job)["chunks"]
    assert cells["done"] < cells["total"]
    backup = tmp_path / "backup.zip"
    assert own.cli("backup", backup).returncode == 0
    assert backup.stat().st_mode & 0o777 == 0o600
    os.killpg(mappers, signal.SIGCONT)

    processes = family(own)
    own.process.kill()
    own.process.wait()
    wait_for(lambda: not alive(processes), "the orphans to end")
    own.start()
    assert "password:" not in own.log
    assert own.answer("result", job) == right

    restored = Stack(tmp_path / "restored")
    done = restored.cli("restore", backup)
    assert done.returncode == 0, done.stderr
    with restored:
        assert restored.answer("result", job) == right
        assert (restored.home / "secret-key").read_text() == (own.home / "secret-key").read_text()


def test_ctrl_c_stops_every_process(own):
    processes = family(own)
    own.process.send_signal(signal.SIGINT)
    assert own.process.wait(120) == 0
    wait_for(lambda: not alive(processes), "every process to end")
