"""Starts, backups and restores that must stop with a reason, and change nothing."""

import socket
from zipfile import ZipFile

import pytest

from barnraise.home import FORMAT
from tests.stack import Stack


@pytest.fixture
def idle(tmp_path):
    return Stack(tmp_path / "home")


def refusal(stack, *command, **options):
    done = stack.cli(*command, **options)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize("command", [["up", "--port", "0"], ["manage", "migrate"]])
def test_a_home_from_a_newer_release_is_refused_untouched(idle, command):
    idle.home.mkdir(mode=0o750)
    (idle.home / "format").write_text(f"{FORMAT + 1}\n")
    before = idle.home.stat()
    assert "newer release" in refusal(idle, *command)
    assert idle.home.stat().st_ctime_ns == before.st_ctime_ns
    assert [path.read_text() for path in idle.home.iterdir()] == [f"{FORMAT + 1}\n"]


def test_a_folder_of_other_things_is_not_taken_for_a_home(idle):
    (idle.home / "scratch").mkdir(parents=True)
    (idle.home / "scratch" / "thesis.tex").touch()
    assert "not a Barnraise home" in refusal(idle, "up", "--port", 0)
    assert (idle.home / "scratch" / "thesis.tex").exists()


def test_storage_that_cannot_be_written_stops_the_start(idle, tmp_path):
    (tmp_path / "a file").touch()
    idle.env["BARNRAISE_STORAGE"] = str(tmp_path / "a file" / "storage")
    assert "Cannot write to" in refusal(idle, "up", "--port", 0)


def test_a_port_in_use_is_named(idle):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal(idle, "up", "--port", taken.getsockname()[1])


def test_a_public_url_needs_a_scheme(idle):
    assert "must look like" in refusal(idle, "up", "--public-url", "barnraise.example.org")


def test_a_home_runs_only_once(stack):
    assert "already running" in refusal(stack, "up", "--port", 0)
    assert stack.cli("status").returncode == 0


def test_a_role_does_not_start_on_its_own_secret_key_and_files(idle):
    message = refusal(idle, "worker")
    assert "BARNRAISE_SECRET_KEY" in message and "BARNRAISE_S3_BUCKET" in message


@pytest.mark.parametrize(
    ("members", "reason"),
    [
        ({"format": str(FORMAT + 1), "database.dump": ""}, "newer release"),
        ({"a": ""}, "not a Barnraise backup"),
    ],
)
def test_a_backup_that_cannot_be_read_leaves_the_home_empty(idle, tmp_path, members, reason):
    with ZipFile(tmp_path / "backup.zip", "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    assert reason in refusal(idle, "restore", tmp_path / "backup.zip")
    assert list(idle.home.glob("*")) == []


def test_a_restore_never_writes_over_a_home(stack):
    assert "not empty" in refusal(stack, "restore", __file__)
