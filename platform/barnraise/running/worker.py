"""A Celery worker for one queue."""

import gc
import os
import sys

import django
from celery import current_app, signals
from django.conf import settings

from barnraise.running.readiness import announce_ready


def work(queue: str) -> None:
    django.setup()
    current_app.loader.import_default_modules()
    # The pool's processes then share this memory, and their collections skip it.
    gc.freeze()
    signals.worker_ready.connect(lambda **_: announce_ready(), weak=False)
    options = [f"--queues={queue}", f"--concurrency={settings.CORES}", f"--hostname={queue}-{os.getpid()}@%h"]
    options += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    current_app.start(["--quiet", "worker", *options])


if __name__ == "__main__":
    work(sys.argv[1])
