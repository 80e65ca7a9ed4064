"""A job as the sandbox sees it."""

from collections.abc import Iterator, Mapping

from django.core.files.storage import default_storage

from apps.jobs.models import Job
from apps.sandbox.work import JobError, Program


class StoredSideFiles(Mapping[str, bytes]):
    """Read on demand, because a warm sandbox already has them."""

    def __init__(self, stored_names: Mapping[str, str]) -> None:
        self.stored_names = stored_names

    def __getitem__(self, name: str) -> bytes:
        try:
            with default_storage.open(self.stored_names[name]) as file:
                content: bytes = file.read()
        except FileNotFoundError:
            raise JobError(f"The side file {name} is missing from storage. Submit the job again.") from None
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored_names)

    def __len__(self) -> int:
        return len(self.stored_names)


def side_files_of(job: Job) -> Mapping[str, bytes]:
    return StoredSideFiles({file.name: file.stored_name for file in job.side_files.all()})


def program_of(job: Job) -> Program:
    # A restored database hands out ids again, so the id alone could name another job's warm code.
    key = f"job-{job.pk}-{job.created_at.timestamp()}"
    return Program(job.code, job.params, job.seed, job.skip_bad, side_files_of(job), key, job.parts)
