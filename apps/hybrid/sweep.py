"""The pass that finds whatever a lost hint or a dead process left lying. Any machine may make it."""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from apps.datasets.sweeping import awaits_partitioning
from apps.dispatch.exchange import DATABASE_AWAY
from apps.dispatch.expiry import expire_leases, give_up_on_partners, give_up_on_second_tries
from apps.hybrid.reducing import unreduced_parts
from apps.jobs.access import running_jobs
from apps.jobs.forecast import would_miss
from apps.jobs.models import Job, ServerWorker
from apps.jobs.preflight import unprepared_jobs
from apps.jobs.states import advance, lock_job
from barnraise.claims import UPKEEP_LOCK, unclaimed
from barnraise.hints import Task, wake_workers

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1
SWEEPS_A_TIDY = 30
# Volunteers who are there have their first results in by then, and the forecast has something to go on.
BEFORE_HURRYING = timedelta(seconds=3)


def sweep(*, now: datetime) -> None:
    expire_leases(now=now)
    for job_id in Job.objects.filter(state=Job.State.SCHEDULED, start_at__lte=now).values_list(
        "pk", flat=True
    ):
        with transaction.atomic():
            if (job := lock_job(job_id)) and job.state == Job.State.SCHEDULED:
                advance(job, now=now)
    running = list(running_jobs())
    if running:
        give_up_on_partners(now=now)
    for job in running:
        if job.server == Job.Server.CHECKS_ONLY:
            give_up_on_second_tries(job, now=now)
        if (
            not job.hurried
            and job.started_at
            and now - job.started_at > BEFORE_HURRYING
            and would_miss(job, now=now)
        ):
            Job.objects.filter(pk=job.pk).update(hurried=True)
    for task, due in (
        (Task.PARTITION, awaits_partitioning(now=now)),
        (Task.PREPARE, unclaimed(unprepared_jobs(), now=now).exists()),
        (Task.COMPUTE, bool(running)),
        (Task.REDUCE, unclaimed(unreduced_parts(), now=now).exists()),
    ):
        if due:
            wake_workers(task)


def sweep_for_ever() -> None:
    turn = 0
    while True:
        try:
            now = timezone.now()
            _report_alive(now)
            with _alone() as alone:
                if alone:
                    sweep(now=now)
            if turn % SWEEPS_A_TIDY == 0:
                wake_workers(Task.TIDY)
        except Exception as error:
            log.warning(
                "The sweep will try again after: %r", error, exc_info=not isinstance(error, DATABASE_AWAY)
            )
            connection.close()
        turn += 1
        time.sleep(SWEEP_SECONDS)


def _report_alive(now: datetime) -> None:
    machine = ServerWorker(name=socket.gethostname(), cores=settings.CORES, seen_at=now)
    ServerWorker.objects.bulk_create(
        [machine], update_conflicts=True, unique_fields=["name"], update_fields=["cores", "seen_at"]
    )


@contextmanager
def _alone() -> Iterator[bool]:
    # The session's lock and not a transaction's, because the sweep commits as it goes. After an error the
    # connection is closed, which frees it.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [UPKEEP_LOCK])
        yield cursor.fetchone()[0]
        cursor.execute("SELECT pg_advisory_unlock_all()")
