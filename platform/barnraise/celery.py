"""The Celery app. Its tasks are hints with no arguments and no results; Postgres holds the work."""

from celery import Celery, signals
from django.conf import settings
from django.db import close_old_connections
from kombu.transport.virtual import QoS

from barnraise.hints import Task

DEFAULT_QUEUE = "celery"
# Mapping has processes of its own, so that a long partition or reduce never starves it, nor it them.
MAP_QUEUE = "map"

# Celery's Django fixup would reconnect to Postgres for every task.
app = Celery("barnraise", fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL.replace("unix://", "redis+socket://", 1),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # An acknowledgement that fails to reach Redis keeps its prefetch slot for good, and a worker with none
    # left never reads again. A hint needs no redelivery, so none is sent.
    broker_transport_options={"ack_emulation": False},
    task_default_queue=DEFAULT_QUEUE,
    task_routes={Task.COMPUTE.value: {"queue": MAP_QUEUE}},
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_redirect_stdouts=False,
    # A busy machine may take longer than the default four seconds to warm a new process.
    worker_proc_alive_timeout=60,
)
# Nor is one put back when the connection is lost: Kombu would fail to, and dump it in a file that stays.
QoS.restore_at_shutdown = False
app.autodiscover_tasks(lambda: [name for name in settings.INSTALLED_APPS if name.startswith("apps.")])
# `current_app` is local to a thread, and falls back on this.
app.set_default()


@signals.setup_logging.connect
def keep_django_logging(**_: object) -> None:
    """With a receiver here, Celery leaves logging as the settings made it."""


@signals.task_prerun.connect
def drop_broken_connections(**_: object) -> None:
    close_old_connections()
