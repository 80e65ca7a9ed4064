"""Programs from conda-forge, fetched once for each user and shared between homes."""

import asyncio
import fcntl
import os
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

from platformdirs import site_cache_path, user_cache_path

from barnraise.errors import Refusal


def cache_folder() -> Path:
    if chosen := os.environ.get("BARNRAISE_CACHE"):
        return Path(chosen).resolve()
    # Root runs Postgres as another user, who cannot see into root's home. Only root can write here.
    return site_cache_path("barnraise") if os.geteuid() == 0 else user_cache_path("barnraise")


def fetch_programs(*specs: str) -> Path:
    """The `bin` folder of an environment that holds these packages."""
    prefix = cache_folder() / re.sub(r"[^\w.]+", "-", "-".join([*specs, platform.machine()]))
    complete = prefix / ".complete"
    if not complete.exists():
        umask = os.umask(0o022)
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with (prefix.parent / ".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not complete.exists():
                    _install(specs, prefix)
                    complete.touch()
        finally:
            os.umask(umask)
    return prefix / "bin"


def _install(specs: tuple[str, ...], prefix: Path) -> None:
    import rattler  # Slow to import, and needed once.

    async def install(downloads: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)

    names = " and ".join(specs)
    print(f"Fetching {names} from conda-forge into {prefix.parent} (once)", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        try:
            asyncio.run(install(Path(downloads)))
        except Exception as error:  # Rattler's errors share no narrower base.
            raise Refusal(f"Could not fetch {names} from conda-forge: {error}. Check the network.") from error
