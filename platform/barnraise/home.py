"""The folder that holds an installation's state. Naming a home creates nothing."""

import fcntl
import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from barnraise.errors import Refusal

# Raise it with any change that an older release would misread: a migration, the layout, Postgres's version.
FORMAT = 1

# A socket's path ends at 107 bytes (103 on macOS), and it must survive being put in a URL.
FIT_FOR_SOCKETS = re.compile(r"[\w./-]{1,76}", re.ASCII)


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def storage(self) -> Path:
        return self.path / "storage"

    @property
    def postgres(self) -> Path:
        return self.path / "postgres"

    @property
    def scratch(self) -> Path:
        return self.path / "scratch"

    @property
    def secret_file(self) -> Path:
        return self.path / "secret-key"

    @property
    def server_file(self) -> Path:
        """Where the command line finds the local server: `{"url": ..., "token": ...}`."""
        return self.path / "server.json"

    @property
    def processes_file(self) -> Path:
        return self.path / "processes.json"

    @property
    def format_file(self) -> Path:
        return self.path / "format"

    @property
    def short_path(self) -> Path:
        """The home itself, or a link to it where its own path cannot hold a socket."""
        if FIT_FOR_SOCKETS.fullmatch(str(self.path)):
            return self.path
        return Path("/tmp") / f"barnraise-{hashlib.sha256(bytes(self.path)).hexdigest()[:20]}"

    def secret_key(self) -> str | None:
        return self.secret_file.read_text().strip() if self.secret_file.exists() else None

    def refuse_if_newer(self) -> None:
        if self.format_file.exists():
            refuse_newer_format(self.format_file.read_text(), f"The home {self.path}")

    def create(self) -> None:
        """Make whatever is missing, and close the folder to other users."""
        self.refuse_if_newer()
        # A start empties scratch/, which must never happen to a folder that is somebody else's.
        if not self.format_file.exists() and any(path.exists() for path in [self.scratch, self.postgres]):
            raise Refusal(f"{self.path} is not a Barnraise home. Set BARNRAISE_HOME to a new folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        self.path.chmod(0o700)
        if not self.format_file.exists() or int(self.format_file.read_text()) < FORMAT:
            write_private(self.format_file, f"{FORMAT}\n")
        self.scratch.mkdir(exist_ok=True)
        if not self.secret_file.exists():
            write_private(self.secret_file, secrets.token_urlsafe(50))
        if self.short_path != self.path:
            self._link()

    def _link(self) -> None:
        link = self.short_path
        if not os.path.lexists(link):
            link.symlink_to(self.path)
        if link.lstat().st_uid != os.geteuid() or link.resolve() != self.path:
            raise Refusal(f"{link} is not ours. Remove it, or choose a shorter BARNRAISE_HOME.")

    @contextmanager
    def lock(self) -> Iterator[bool]:
        """Whether this process has the home to itself. The system lets go if the process is killed."""
        folder = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except BlockingIOError:
            held = False
        try:
            yield held
        finally:
            os.close(folder)


def current_home() -> Home:
    return Home(Path(os.environ.get("BARNRAISE_HOME") or user_data_path("barnraise")).expanduser().resolve())


def refuse_newer_format(stated: str, what: str) -> None:
    if not stated.strip().isdecimal() or int(stated) > FORMAT:
        raise Refusal(
            f"{what} was written by a newer release of Barnraise (format {stated.strip()[:20]}; this one "
            f"reads up to {FORMAT}). Nothing was changed. Upgrade Barnraise to use it."
        )


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that no reader sees half of it and no other user sees any."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
