"""A disk that a test can fill."""

import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psutil

from tests.chaos.rig import WORKERS, families


@contextmanager
def small_disk(folder, megabytes):
    """Mount a file system of this size on the folder. It stays a plain folder if this user may not."""
    folder.mkdir(parents=True)
    command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "barnraise-test", folder]
    mounted = subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder):
    assert folder.is_mount(), "Only a disk that the test made may be filled"
    ballast = folder / "ballast"
    with ballast.open("wb", buffering=0) as file:
        while free := shutil.disk_usage(folder).free:
            with suppress(OSError):
                os.posix_fallocate(file.fileno(), file.seek(0, os.SEEK_END), free)
    try:
        yield
    finally:
        ballast.unlink()


@contextmanager
def no_file_may_grow(rig):
    """For a user who may not mount: the kernel refuses the same writes as on a full disk, with EFBIG."""
    processes = families(rig.leaders("web", *WORKERS))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)

    def limit_to(limits):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, limits)

    limit_to((0, before[1]))
    try:
        yield
    finally:
        limit_to(before)
