from celery import shared_task
from django.utils import timezone

from apps.datasets.partitioning import partition_next
from barnraise.hints import Task


@shared_task(name=Task.PARTITION.value)
def partition() -> None:
    while partition_next(now=timezone.now()):
        pass
