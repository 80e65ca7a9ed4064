"""Files on their way in: stored piece by piece, read back by partitioning, then let go."""

from collections.abc import Iterator
from itertools import chain

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from apps.datasets.leftovers import discard
from apps.datasets.models import Dataset, SourceFile, UploadPiece
from apps.datasets.reading.sources import BLOCK_BYTES
from barnraise import limits
from barnraise.errors import Refusal, refusing_when_full


def missing_pieces(file: SourceFile) -> list[int]:
    step = limits.UPLOAD_PIECE_BYTES
    pieces = file.pieces.all()
    held = {start for piece in pieces for start in range(piece.offset, piece.offset + piece.size, step)}
    return [start // step for start in range(0, file.size, step) if start not in held]


def received_size(dataset: Dataset) -> int:
    return UploadPiece.objects.filter(file__dataset=dataset).aggregate(bytes=Sum("size"))["bytes"] or 0


def store_piece(file: SourceFile, number: int, data: bytes) -> None:
    """Keep one piece of a file. A piece that is there already stays as it is."""
    dataset = file.dataset
    offset = number * limits.UPLOAD_PIECE_BYTES
    due = min(limits.UPLOAD_PIECE_BYTES, file.size - offset)
    if due <= 0:
        raise Refusal(f"{file.name} has {file.size:,} bytes, so it has no piece {number}.")
    if len(data) != due:
        raise Refusal(f"Piece {number} of {file.name} has {due:,} bytes, but {len(data):,} came.")
    if file.pieces.filter(offset=offset).exists():
        return
    _check_uploading(dataset.state == Dataset.State.UPLOADING)
    stored_name = write_piece(dataset, file.number, offset, data)
    with transaction.atomic():
        uploading = Dataset.objects.filter(pk=dataset.pk, state=Dataset.State.UPLOADING)
        _check_uploading(uploading.update(active_at=timezone.now()) == 1)
        piece = UploadPiece(file=file, offset=offset, size=due, stored_name=stored_name)
        UploadPiece.objects.bulk_create([piece], ignore_conflicts=True)


def write_piece(dataset: Dataset, file_number: int, offset: int, data: bytes) -> str:
    with refusing_when_full():
        return default_storage.save(f"{dataset.upload_folder}/{file_number}-{offset}", ContentFile(data))


def _check_uploading(uploading: bool) -> None:
    if not uploading:
        raise Refusal("This dataset takes no more pieces. Add the files as a new dataset.")


def drop_name(file: SourceFile) -> str | None:
    """Where a client that can write to the storage folder itself may put the whole file."""
    if file.dataset.state != Dataset.State.UPLOADING or not isinstance(default_storage, FileSystemStorage):
        return None
    return f"{file.dataset.upload_folder}/{file.number}-whole"


def adopt_dropped(file: SourceFile) -> bool:
    """Take a file that was linked or copied to its drop name in place of its pieces."""
    name = drop_name(file)
    if name is None:
        return False
    try:
        with default_storage.open(name) as dropped:
            if dropped.size < file.size:
                return False
    except (FileNotFoundError, PermissionError):
        return False
    file.pieces.all().delete()
    UploadPiece.objects.create(file=file, offset=0, size=file.size, stored_name=name)
    return True


def read_upload(file: SourceFile) -> Iterator[bytes]:
    return chain.from_iterable(_read_piece(file, piece) for piece in file.pieces.all())


def _read_piece(file: SourceFile, piece: UploadPiece) -> Iterator[bytes]:
    # A linked log may have grown since. It counts as far as it went when the dataset was made.
    left = piece.size
    try:
        with default_storage.open(piece.stored_name) as stored:
            while block := stored.read(min(BLOCK_BYTES, left)):
                left -= len(block)
                yield block
    except FileNotFoundError as error:
        raise _changed(file) from error
    if left:
        raise _changed(file)


def check_unchanged(dataset: Dataset) -> None:
    """A linked file is still its owner's, who may well have mended it since it failed."""
    for piece in UploadPiece.objects.filter(file__dataset=dataset, stored_name__endswith="-whole"):
        name = piece.stored_name
        if not default_storage.exists(name) or default_storage.get_modified_time(name) > dataset.active_at:
            raise _changed(piece.file)


def _changed(file: SourceFile) -> Refusal:
    return Refusal(f"{file.name} has changed or gone since it was handed over. Add it as a new dataset.")


def release_upload(dataset: Dataset) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(keeps_upload=False)
    UploadPiece.objects.filter(file__dataset=dataset).delete()
    discard(dataset.upload_folder)
