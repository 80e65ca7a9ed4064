"""Who may see a job, and which visitors may compute it."""

from django.contrib.auth.models import AnonymousUser, User
from django.db.models import QuerySet

from apps.datasets.models import Audience, Dataset
from apps.jobs.models import Job
from apps.volunteers.admission import Access


def jobs_of(user: User | AnonymousUser) -> QuerySet[Job]:
    if not isinstance(user, User):
        return Job.objects.none()
    return Job.objects.all() if user.is_superuser else Job.objects.filter(owner=user)


def running_jobs() -> QuerySet[Job]:
    running = Job.objects.filter(state=Job.State.RUNNING).select_related("dataset")
    return running.defer("code", "params", "log", "skipped", "counters").order_by("pk")


def jobs_open_to(access: Access) -> list[Job]:
    return [job for job in running_jobs().exclude(audience=Audience.SERVER) if may_run(job, access)]


def may_run(job: Job, access: Access) -> bool:
    """The dataset is asked too, because its owner can narrow its audience while the job runs."""
    served = access.owner_ids is None or job.owner_id in access.owner_ids
    return served and _admits(job, access) and _admits(job.dataset, access)


def admits_volunteers(job: Job) -> bool:
    return Audience.SERVER not in (job.audience, job.dataset.audience)


def is_trusted(job: Job, access: Access) -> bool:
    return job.trusted_group_id in access.group_ids


def _admits(holder: Job | Dataset, access: Access) -> bool:
    if holder.audience == Audience.TRUSTED:
        return holder.trusted_group_id in access.group_ids
    return holder.audience == Audience.PUBLIC
