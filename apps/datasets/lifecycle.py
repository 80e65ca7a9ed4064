"""Everything an owner can do to a dataset. The admin, the API and the demo all come through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from django.contrib.auth.models import Group, User
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError
from django.utils import timezone

from apps.accounts.trust import default_trusted_group
from apps.datasets import uploads
from apps.datasets.chunks import chunk_for
from apps.datasets.leftovers import discard
from apps.datasets.models import Audience, Chunk, Dataset, SourceFile, UploadPiece
from apps.datasets.reading.cutting import range_pieces
from apps.datasets.reading.options import ReadOptions
from apps.datasets.reading.sources import blocks_of, file_names, read_path
from barnraise import limits
from barnraise.errors import Refusal
from barnraise.hints import Task, wake_dispatchers, wake_workers

State = Dataset.State
AMENDABLE = ("name", "audience", "trusted_group", "shared_with")


class NewFile(NamedTuple):
    name: str
    size: int
    content: bytes | None = None


def create_dataset(owner: User, files: Sequence[NewFile], **settings: Any) -> Dataset:
    """A dataset that awaits the pieces of its files, unless they all bring their content.

    The settings are those in AMENDABLE and those of ReadOptions.
    """
    dataset, sources = _announce(owner, files, settings)
    for file, source in zip(files, sources, strict=True):
        if file.content:
            uploads.store_piece(source, 0, file.content)
    if all(file.content is not None for file in files):
        _queue(dataset)
    return dataset


@transaction.atomic
def _announce(
    owner: User, files: Sequence[NewFile], settings: dict[str, Any]
) -> tuple[Dataset, list[SourceFile]]:
    if not 1 <= len(files) <= limits.DATASET_FILES:
        raise Refusal(f"A dataset has from 1 to {limits.DATASET_FILES:,} files. Join small files into one.")
    names = [file.name for file in files]
    described = {key: settings.pop(key) for key in AMENDABLE if key in settings}
    options = ReadOptions(**settings).settled(names)
    upload_size = sum(file.size for file in files)
    if upload_size > limits.UPLOAD_BYTES:
        limit = limits.UPLOAD_BYTES // limits.GIB
        raise Refusal(f"An upload has at most {limit:,} GiB. Pack the files with gzip, or make two datasets.")
    usual_name = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
    dataset = _create(
        owner, usual_name, **described, **asdict(options), upload_size=upload_size, keeps_upload=True
    )
    sources = SourceFile.objects.bulk_create(
        SourceFile(dataset=dataset, number=number, name=file.name, size=file.size)
        for number, file in enumerate(files)
    )
    return dataset, sources


def _create(
    owner: User,
    usual_name: str,
    *,
    name: str = "",
    audience: str = Audience.SERVER,
    trusted_group: Group | None = None,
    **fields: Any,
) -> Dataset:
    return Dataset.objects.create(
        owner=owner,
        name=(name or usual_name)[:200],
        audience=Audience(audience),
        trusted_group=trusted_group or default_trusted_group(),
        **fields,
    )


@transaction.atomic
def finish_upload(dataset: Dataset) -> None:
    """Hand the dataset to the partitioners, if all its files are there."""
    _lock(dataset)
    if dataset.state != State.UPLOADING:
        return
    lacking = [file for file in dataset.files.prefetch_related("pieces") if uploads.missing_pieces(file)]
    if sum(map(uploads.adopt_dropped, lacking)) == len(lacking):
        _queue(dataset)


@transaction.atomic
def retry_dataset(dataset: Dataset, **changes: Any) -> None:
    """Partition a failed dataset's files again, with other read options if any are given."""
    _lock(dataset)
    if dataset.state != State.FAILED:
        raise Refusal(f"Only a failed dataset can be read again, and this one is {dataset.state}.")
    if not dataset.keeps_upload:
        raise Refusal("This dataset's files are no longer kept. Add them as a new dataset.")
    uploads.check_unchanged(dataset)
    names = [file.name for file in dataset.files.all()]
    _queue(dataset, **asdict(replace(dataset.read_options, **changes).settled(names)))


def _lock(dataset: Dataset) -> None:
    try:
        dataset.refresh_from_db(from_queryset=Dataset.objects.select_for_update(no_key=True))
    except Dataset.DoesNotExist as error:
        raise Refusal("This dataset has been deleted.") from error


def _queue(dataset: Dataset, **changes: Any) -> None:
    afresh = {"error": "", "read_size": 0, "claim": None, "claimed_until": None}
    _change(dataset, state=State.PARTITIONING, active_at=timezone.now(), **afresh, **changes)
    wake_workers(Task.PARTITION)


def _change(dataset: Dataset, **changes: Any) -> None:
    """Write these fields alone, so that a slow upload cannot undo a narrowing of the audience."""
    for field, value in changes.items():
        setattr(dataset, field, value)
    Dataset.objects.filter(pk=dataset.pk).update(**changes)


def add_dataset(owner: User, paths: Sequence[Path], **settings: Any) -> Dataset:
    """A dataset from files on this machine, queued for partitioning."""
    paths = [Path(path) for path in paths]
    contents = (read_path(path, limits.UPLOAD_PIECE_BYTES) for path in paths)
    return _add(owner, file_names(paths), contents, settings)


def add_streams(owner: User, files: Sequence[tuple[str, BinaryIO]], **settings: Any) -> Dataset:
    """A dataset from open files, each with its name, queued for partitioning."""
    contents = (blocks_of(file, limits.UPLOAD_PIECE_BYTES) for _, file in files)
    return _add(owner, [name for name, _ in files], contents, settings)


def _add(
    owner: User, names: list[str], contents: Iterable[Iterator[bytes]], settings: dict[str, Any]
) -> Dataset:
    dataset, files = _announce(owner, [NewFile(name, 0) for name in names], settings)
    pieces = []
    try:
        for file, blocks in zip(files, contents, strict=True):
            for block in blocks:
                stored_name = uploads.write_piece(dataset, file.number, file.size, block)
                pieces.append(
                    UploadPiece(file=file, offset=file.size, size=len(block), stored_name=stored_name)
                )
                file.size += len(block)
    except Refusal:
        delete_dataset(dataset)
        raise
    with transaction.atomic():
        SourceFile.objects.bulk_update(files, ["size"])
        UploadPiece.objects.bulk_create(pieces)
        _queue(dataset, upload_size=sum(file.size for file in files))
    return dataset


@transaction.atomic
def create_range(owner: User, n: int, **described: Any) -> Dataset:
    """The numbers from 0 to n-1, ready at once."""
    pieces = list(range_pieces(n))
    dataset = _create(
        owner,
        f"Range of {n:,}",
        **described,
        format=Dataset.Format.RANGE,
        state=State.READY,
        records=n,
        chunk_count=len(pieces),
    )
    chunks = (chunk_for(dataset, number, piece) for number, piece in enumerate(pieces))
    Chunk.objects.bulk_create(chunks, batch_size=1000)
    return dataset


def amend_dataset(dataset: Dataset, **changes: Any) -> None:
    """Change AMENDABLE fields. Every lease looks at the audience afresh, so it holds for running jobs."""
    _change(dataset, **changes)
    wake_dispatchers()
    wake_workers(Task.COMPUTE)


def delete_dataset(dataset: Dataset) -> None:
    try:
        with transaction.atomic():
            _lock(dataset)
            discard(dataset.folder)
            dataset.delete()
    except (ProtectedError, IntegrityError) as error:
        raise Refusal(f"Jobs still use the dataset “{dataset.name}”. Delete them first.") from error
