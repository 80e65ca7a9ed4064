"""A job as the sandbox sees it: its code, and its side files."""

from collections.abc import Iterator, Mapping

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from isal import isal_zlib

from apps.datasets.reading.sources import BAD_GZIP
from apps.jobs.models import Job, SideFile
from apps.sandbox.work import GZIP_WINDOW, JobError, Program
from barnraise.storage import make_durable

LOST: tuple[type[Exception], ...] = (FileNotFoundError, *BAD_GZIP)


class StoredSideFiles(Mapping[str, bytes]):
    """Read on demand, because a warm sandbox already has them."""

    def __init__(self, stored_names: Mapping[str, str]) -> None:
        self.stored_names = stored_names

    def __getitem__(self, name: str) -> bytes:
        try:
            with default_storage.open(self.stored_names[name]) as file:
                return isal_zlib.decompress(file.read(), GZIP_WINDOW)
        except LOST as error:
            raise JobError(
                f"The side file {name} is missing or corrupt in storage. Submit the job again."
            ) from error

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored_names)

    def __len__(self) -> int:
        return len(self.stored_names)


def store_side_files(job: Job, side_files: Mapping[str, bytes]) -> None:
    for number, (name, content) in enumerate(side_files.items()):
        packed = isal_zlib.compress(content, wbits=GZIP_WINDOW)
        stored_name = default_storage.save(f"{job.folder}/side/{number}.gz", ContentFile(packed))
        make_durable(stored_name)
        SideFile.objects.create(
            job=job, name=name, stored_name=stored_name, size=len(content), stored_size=len(packed)
        )


def side_files_of(job: Job) -> Mapping[str, bytes]:
    return StoredSideFiles({file.name: file.stored_name for file in job.side_files.all()})


def program_of(job: Job) -> Program:
    # A restored database hands out ids again, so the id alone could name another job's warm code.
    key = f"job-{job.pk}-{job.created_at.timestamp()}"
    return Program(job.code, job.params, job.seed, job.skip_bad, side_files_of(job), key, job.parts)
