"""What the database and the storage need before anything is served."""

import json
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from apps.accounts.tokens import issue_home_token
from barnraise.claims import UPKEEP_LOCK
from barnraise.errors import Refusal, means_full_disk
from barnraise.home import Home, write_private


@contextmanager
def preparing() -> Iterator[None]:
    """Bring the tables up to date, and keep other hosts waiting for the length of the block."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [UPKEEP_LOCK])
    except OperationalError as error:
        raise Refusal(f"Could not reach the database. Check DATABASE_URL. {error}") from error
    try:
        _migrate()
        if settings.STORAGE_IS_REMOTE:
            from barnraise.running.bucket import prepare_bucket  # boto3 is slow to import.

            prepare_bucket()
        else:
            _prepare_folder(settings.MEDIA_ROOT)
        yield
    finally:
        connection.close()


def _migrate() -> None:
    loader = MigrationExecutor(connection).loader
    unknown = [key for key in loader.applied_migrations if key not in loader.disk_migrations]
    if unknown := [key for key in unknown if key[0] in loader.migrated_apps]:
        raise Refusal(
            f"The database was migrated by a newer release of Barnraise ({'.'.join(unknown[0])}). "
            "Nothing was changed. Upgrade Barnraise to use it."
        )
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def _prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        # On a full disk the server must still start, so that jobs and datasets can be deleted.
        if not means_full_disk(error):
            raise Refusal(
                f"Cannot write to {folder}: {error.strerror}. Check BARNRAISE_STORAGE and, under systemd, "
                "the unit's ReadWritePaths."
            ) from error


def first_admin() -> tuple[User, str | None]:
    """The oldest active superuser, with the password if the account had to be made."""
    if admin := User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first():
        return admin, None
    if User.objects.filter(username="admin").exists():
        raise Refusal("No superuser is active. Make one with `barnraise manage createsuperuser`.")
    password = secrets.token_urlsafe(15)
    return User.objects.create_superuser("admin", password=password), password


def write_server_file(home: Home, admin: User, url: str) -> None:
    current = json.loads(home.server_file.read_text())["token"] if home.server_file.exists() else ""
    write_private(home.server_file, json.dumps({"url": url, "token": issue_home_token(admin, current)}))
