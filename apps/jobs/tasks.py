from celery import shared_task
from django.utils import timezone

from apps.jobs.preflight import prepare_next
from barnraise.hints import Task


@shared_task(name=Task.PREPARE.value)
def prepare() -> None:
    while prepare_next(now=timezone.now()):
        pass
