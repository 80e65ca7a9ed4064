"""A stored chunk as workers get it."""

from django.core.files.storage import default_storage

from apps.datasets.models import CHUNK_FORMAT, Chunk, Dataset
from apps.sandbox.work import Piece
from barnraise.errors import Refusal


def chunk_for(dataset: Dataset, number: int, piece: Piece) -> Chunk:
    """The unsaved row for a piece, so far without bytes."""
    return Chunk(
        dataset=dataset,
        number=number,
        file=piece.file,
        columns=piece.columns,
        first_line=piece.first_line,
        first_record=piece.first_record,
        records=piece.records,
        size=0,
        stored_size=0,
    )


def piece_of(chunk: Chunk) -> Piece:
    return Piece(
        chunk.dataset.format, chunk.file, chunk.columns, chunk.first_line, chunk.first_record, chunk.records
    )


def read_chunk(chunk: Chunk) -> bytes:
    """The bytes as stored: gzip, or nothing for a range."""
    if chunk.format_version > CHUNK_FORMAT:
        raise Refusal(f"Dataset {chunk.dataset_id} was stored by a newer Barnraise. Upgrade this one.")
    if not chunk.stored_name:
        return b""
    try:
        with default_storage.open(chunk.stored_name) as file:
            packed: bytes = file.read()
    except FileNotFoundError as error:
        raise Refusal(describe_loss(chunk, "missing from")) from error
    return packed


def describe_loss(chunk: Chunk, fault: str = "corrupt in") -> str:
    return (
        f"Chunk {chunk.number} of dataset {chunk.dataset_id} ({chunk.file} from line {chunk.first_line}) "
        f"is {fault} storage. Restore it from a backup, or add the dataset again."
    )


def sample_chunks(dataset: Dataset, n: int) -> list[Chunk]:
    """Up to `n` chunks, spread evenly from the first on."""
    numbers = {place * dataset.chunk_count // n for place in range(n)}
    return list(dataset.chunks.filter(number__in=numbers).order_by("number"))
