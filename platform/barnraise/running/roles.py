"""Runs the web role, the worker role or both, in the foreground, until it is told to stop."""

import os
import shutil
import signal
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import django

from barnraise.errors import Refusal
from barnraise.home import Home
from barnraise.running.listening import local_url
from barnraise.running.readiness import READY_FILE
from barnraise.running.services import start_missing_services
from barnraise.running.supervisor import Service, Supervisor

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "barnraise.settings"
    django.setup()


@contextmanager
def supervising(home: Home) -> Iterator[Supervisor | None]:
    """A supervisor with the home's Postgres and Redis running, or None if another process runs the home."""
    home.create()
    with home.lock() as held:
        if not held:
            yield None
            return
        with Supervisor(home.processes_file) as supervisor:
            # Nothing is running, so whatever is here was left by a process that was killed.
            shutil.rmtree(home.scratch)
            home.scratch.mkdir()
            start_missing_services(supervisor, home)
            yield supervisor


def serve(home: Home, *, listener: socket.socket | None, workers: bool, demo: bool = False) -> None:
    _exit_on_stop_signals()
    with supervising(home) as supervisor:
        if supervisor is None:
            raise Refusal(f"Barnraise is already running in {home.path}. Stop it, or set BARNRAISE_HOME.")
        set_up_django()
        from barnraise.running.preparing import first_admin, preparing, write_server_file

        sign_in = ""
        with preparing():
            if listener:
                admin, password = first_admin()
                write_server_file(home, admin, local_url(listener))
                sign_in = _how_to_sign_in(admin.username, password)
                # At once, because it cannot be shown again if the start goes on to fail.
                print(sign_in, flush=True)
            if demo:
                from barnraise.running.demo import load_demo

                load_demo(admin, home.scratch)

        children = [_web(home, listener)] if listener else []
        children += _workers(home) if workers else []
        for child in children:
            supervisor.start(child)
        supervisor.wait_until(lambda: all(Path(c.env[READY_FILE]).exists() for c in children), "Barnraise")
        _announce(listener)
        supervisor.watch()


def _exit_on_stop_signals() -> None:
    def stop(*_: object) -> None:
        # A second Ctrl-C must not cut short the stopping of Postgres.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(0)

    for number in STOP_SIGNALS:
        # nohup asks for hang-ups to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)


def _how_to_sign_in(username: str, password: str | None) -> str:
    if password:
        return f"Sign in at /admin/ as {username}, password: {password}  (shown only this once)"
    return f"Sign in at /admin/ as {username}. Forgotten? Run: barnraise manage changepassword {username}"


def _announce(listener: socket.socket | None) -> None:
    if listener is None:
        print("Ready: worker", flush=True)
        return
    if public := os.environ.get("BARNRAISE_PUBLIC_URL"):
        print(f"Public address: {public}")
    print(f"Ready: {local_url(listener)}", flush=True)


def _web(home: Home, listener: socket.socket) -> Service:
    pool = {"BARNRAISE_DB_POOL": os.environ.get("BARNRAISE_WEB_CONNECTIONS", "24")}
    arguments = ["barnraise.web.server", str(listener.fileno())]
    return _python(home, "web", arguments, pool, pass_fds=[listener.fileno()])


def _workers(home: Home) -> list[Service]:
    from barnraise.celery import DEFAULT_QUEUE, MAP_QUEUE

    # Celery warns root of pickled messages, which this app does not accept.
    env = {"C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore:You're running the worker with superuser"}
    queues = {"worker": DEFAULT_QUEUE, "map-worker": MAP_QUEUE}
    return [_python(home, name, ["barnraise.running.worker", queue], env) for name, queue in queues.items()]


def _python(
    home: Home, name: str, arguments: list[str], env: dict[str, str], pass_fds: Sequence[int] = ()
) -> Service:
    # Spill files go to the home: /tmp is often memory, and is not emptied after a kill.
    shared = {"BARNRAISE_HOME": str(home.path), "TMPDIR": str(home.scratch)}
    env = {**env, **shared, READY_FILE: str(home.scratch / f"{name}.ready")}
    return Service(
        name, [sys.executable, "-P", "-m", *arguments], home.path, env, pass_fds=pass_fds, quiet=True
    )
