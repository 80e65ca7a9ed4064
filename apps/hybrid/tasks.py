import threading
import time
from datetime import timedelta

from billiard.process import current_process
from celery import current_app, shared_task, signals
from django.utils import timezone

from apps.datasets.sweeping import tidy_datasets
from apps.hybrid.computing import compute_next
from apps.hybrid.reducing import reduce_next
from apps.hybrid.sweep import sweep_for_ever
from apps.hybrid.tidying import tidy_jobs
from apps.jobs.models import ServerWorker
from apps.jobs.pruning import prune_attempts
from apps.sandbox.pool import warm_sandbox
from apps.volunteers.consent import forget_lapsed
from barnraise.celery import MAP_QUEUE
from barnraise.hints import Task, wake_workers

# Far within the broker's visibility timeout, and soon enough for a worker that was told to stop.
TASK_SECONDS = 30


@shared_task(name=Task.COMPUTE.value)
def compute() -> None:
    # Each process that finds work wakes one more, so all join in, whatever their number.
    stop_at = time.monotonic() + TASK_SECONDS
    busy = compute_next(on_lease=lambda: wake_workers(Task.COMPUTE))
    while busy and time.monotonic() < stop_at:
        busy = compute_next()


@shared_task(name=Task.REDUCE.value)
def reduce() -> None:
    while reduce_next(now=timezone.now()):
        pass


@shared_task(name=Task.TIDY.value)
def tidy() -> None:
    now = timezone.now()
    tidy_jobs(now=now)
    tidy_datasets(now=now)
    prune_attempts(now=now)
    forget_lapsed(now=now)
    ServerWorker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()


@signals.worker_process_init.connect
def get_ready(**_: object) -> None:
    warm_sandbox()
    # In one child a machine, not in the parent: a process that forks must not have threads.
    if getattr(current_process(), "index", 0) == 0 and MAP_QUEUE in current_app.amqp.queues.consume_from:
        threading.Thread(target=sweep_for_ever, name="sweep", daemon=True).start()
