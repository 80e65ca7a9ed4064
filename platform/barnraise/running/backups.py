"""A home as one zip file: its format, its secret key, a dump of its database, and its stored files."""

import calendar
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import psycopg

from barnraise.errors import Refusal
from barnraise.home import Home, refuse_newer_format
from barnraise.running.addresses import database_url
from barnraise.running.roles import set_up_django, supervising
from barnraise.running.services import service_programs
from barnraise.storage import nothing_deleted

DUMP = "database.dump"


def back_up(home: Home, target: Path) -> None:
    _require_own_storage()
    if not home.format_file.exists():
        raise Refusal(f"There is no Barnraise home at {home.path}. Set BARNRAISE_HOME.")
    if target.exists():
        raise Refusal(f"{target} exists already. Choose another name.")
    with supervising(home), tempfile.TemporaryDirectory(dir=home.scratch) as folder:
        set_up_django()
        try:
            _freeze(home, Home(Path(folder)))
            _pack(Path(folder), target)
        except (OSError, psycopg.Error) as error:
            raise Refusal(f"Could not write {target}: {error}") from error


def _freeze(home: Home, copy: Home) -> None:
    """A file is stored before a row names it, so with deleting held up, the snapshot's files all exist."""
    with psycopg.connect(database_url(home)) as database:
        database.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        with nothing_deleted():
            [(snapshot,)] = database.execute("SELECT pg_export_snapshot()").fetchall()
            shutil.copytree(home.storage, copy.storage, copy_function=os.link)
        _run("pg_dump", home, "--format=custom", f"--snapshot={snapshot}", f"--file={copy.path / DUMP}")
    shutil.copy(home.format_file, copy.format_file)
    shutil.copy(home.secret_file, copy.secret_file)


def _pack(folder: Path, target: Path) -> None:
    # The draft is private, and takes the target's name only when it is whole.
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=f".{target.name}.", delete=False) as draft:
        try:
            with ZipFile(draft, "w", strict_timestamps=False) as archive:
                for path in folder.rglob("*"):
                    if path.is_file():
                        archive.write(path, path.relative_to(folder))
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(target)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def restore_into(home: Home, source: Path) -> None:
    _require_own_storage()
    # Built aside, so that a restore that fails leaves nothing that looks like a home.
    draft = Home(home.path / ".restoring")
    if home.path.exists() and set(home.path.iterdir()) - {draft.path}:
        raise Refusal(f"{home.path} is not empty. Restore into a new BARNRAISE_HOME.")
    try:
        shutil.rmtree(draft.path, ignore_errors=True)
        _unpack(source, draft)
        with supervising(draft):
            _run(
                "pg_restore", draft, "--no-owner", "--no-acl", "--single-transaction", str(draft.path / DUMP)
            )
        (draft.path / DUMP).unlink()
        home.path.chmod(0o700)
        for path in draft.path.iterdir():
            path.rename(home.path / path.name)
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)


def _unpack(source: Path, draft: Home) -> None:
    try:
        with ZipFile(source) as archive:
            archive.getinfo(DUMP)
            refuse_newer_format(archive.read(draft.format_file.name).decode(errors="replace"), str(source))
            draft.path.mkdir(mode=0o700, parents=True)
            for member in archive.infolist():
                path = Path(archive.extract(member, draft.path))
                path.chmod(0o600)
                # An upload is refused if its file seems to have changed since.
                written = calendar.timegm(member.date_time)
                os.utime(path, (written, written))
    except (BadZipFile, KeyError) as error:
        raise Refusal(f"{source} is damaged, or is not a Barnraise backup: {error}") from error
    except OSError as error:
        raise Refusal(f"Could not unpack {source}: {error}") from error


def _run(program: str, home: Home, *options: str) -> None:
    # Any user can read a command line, so the password goes by the environment.
    address = psycopg.conninfo.conninfo_to_dict(database_url(home))
    password = {"PGPASSWORD": str(address.pop("password"))} if "password" in address else {}
    command = [str(service_programs() / program), "--dbname", psycopg.conninfo.make_conninfo("", **address)]
    done = subprocess.run(
        [*command, *options], env={**os.environ, **password}, capture_output=True, text=True
    )
    if done.returncode:
        raise Refusal(f"{program} failed: {done.stderr.strip()}")


def _require_own_storage() -> None:
    if os.environ.get("BARNRAISE_S3_BUCKET") or os.environ.get("BARNRAISE_STORAGE"):
        raise Refusal(
            "This installation keeps its files outside the home, where a backup would miss them. "
            "Use pg_dump and that storage's own snapshots."
        )
