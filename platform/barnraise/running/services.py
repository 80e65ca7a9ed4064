"""A home's private Postgres and Redis. They listen on sockets inside it, so only its owner gets in."""

import os
import pwd
import shutil
import signal
from collections.abc import Mapping
from pathlib import Path

from barnraise.errors import Refusal
from barnraise.home import Home
from barnraise.running.addresses import DATABASE_USER, REDIS_SOCKET
from barnraise.running.programs import fetch_programs
from barnraise.running.supervisor import Service, Supervisor

POSTGRES_SETTINGS = {
    "listen_addresses": "",
    "unix_socket_directories": ".",
    "port": "5432",
    "max_connections": str(100 + 6 * (os.cpu_count() or 1)),
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "max_wal_size": "512MB",
    "random_page_cost": "1.1",
    # Compiling a query takes longer than running any of ours.
    "jit": "off",
    # Schedule entries turn over in seconds, and the planner must keep up.
    "autovacuum_naptime": "10s",
    "log_min_messages": "fatal",
    "log_checkpoints": "off",
    "log_line_prefix": "%m postgres [%p] ",
}


def service_programs() -> Path:
    # Another major version of Postgres could not read the homes that exist.
    return fetch_programs("postgresql=17", "redis-server=8")


def start_missing_services(supervisor: Supervisor, home: Home) -> None:
    """Start whichever of the two the environment does not name."""
    if not os.environ.get("REDIS_URL"):
        start_redis(supervisor, home)
    if not os.environ.get("DATABASE_URL"):
        start_postgres(supervisor, home)


def start_redis(supervisor: Supervisor, home: Home) -> None:
    # It carries hints only, so it keeps nothing.
    options = {"port": "0", "unixsocket": REDIS_SOCKET, "save": "", "loglevel": "nothing"}
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    socket = home.path / REDIS_SOCKET
    socket.unlink(missing_ok=True)
    program = service_programs() / "redis-server"
    supervisor.start(Service("redis", [program, *arguments], home.path, stops_last=True))
    supervisor.wait_until(socket.exists, "Redis")


def start_postgres(supervisor: Supervisor, home: Home, settings: Mapping[str, str] = {}) -> None:
    if not home.postgres.exists():
        _create_cluster(home, durable=settings.get("fsync") != "off")

    def clear_locks() -> None:
        # We hold the home's lock, so these are stale, though their process number may be in use again.
        # Postgres still refuses to start while an old backend is attached to its shared memory.
        for name in ["postmaster.pid", ".s.PGSQL.5432.lock"]:
            (home.postgres / name).unlink(missing_ok=True)

    options = [f"--{name}={value}" for name, value in {**POSTGRES_SETTINGS, **settings}.items()]
    supervisor.start(
        Service(
            "postgres",
            [service_programs() / "postgres", "-D", _as_postgres_sees(home.postgres), *options],
            home.postgres,
            user=_postgres_user(),
            # First wait for clients to leave; then turn out any that stay.
            stopping=[(signal.SIGTERM, 1), (signal.SIGINT, 30)],
            stops_last=True,
            before_start=clear_locks,
        )
    )
    supervisor.wait_until(lambda: _accepts_connections(home), "Postgres")


def _postgres_user() -> pwd.struct_passwd | None:
    """Postgres refuses to run as root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def _as_postgres_sees(folder: Path) -> Path:
    # Root's home is closed to Postgres's user, and stays so. Postgres is started inside its folder,
    # and this name leads there without passing through the folders above.
    return Path("/proc/self/cwd") if _postgres_user() else folder


def _create_cluster(home: Home, *, durable: bool) -> None:
    # Made aside and then renamed, so that an interrupted first start leaves no half of a database.
    draft = home.postgres.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    if user := _postgres_user():
        os.chown(draft, user.pw_uid, user.pw_gid)
    options = [f"--username={DATABASE_USER}", "--auth=trust", "--encoding=UTF8", "--locale=C"]
    options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8", "--data-checksums"]
    options += [] if durable else ["--no-sync"]
    command: list[str | Path] = [service_programs() / "initdb", "-D", _as_postgres_sees(draft), *options]
    if Service("initdb", command, draft, {"PATH": os.defpath}, user=user, quiet=True).spawn().wait():
        raise Refusal(f"Could not create the database in {home.path}. The message above says why.")
    draft.rename(home.postgres)


def _accepts_connections(home: Home) -> bool:
    # As pg_ctl does. Each try at connecting too early would put a FATAL line before the user.
    try:
        return (home.postgres / "postmaster.pid").read_text().rstrip().endswith("ready")
    except FileNotFoundError:
        return False
