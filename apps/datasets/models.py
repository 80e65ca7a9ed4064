from dataclasses import fields

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q

from apps.datasets.reading.options import ReadOptions
from barnraise import limits
from barnraise.claims import Claimable

CHUNK_FORMAT = 1
READ_OPTIONS = tuple(field.name for field in fields(ReadOptions))


class Audience(models.TextChoices):
    """Who may read the data, from the narrowest to the widest."""

    SERVER = "server", "Server only"
    TRUSTED = "trusted", "Trusted volunteers"
    PUBLIC = "public", "Any visitor"


def is_wider(audience: str, than: str) -> bool:
    return Audience.values.index(audience) > Audience.values.index(than)


class Dataset(Claimable):
    class State(models.TextChoices):
        UPLOADING = "uploading"
        PARTITIONING = "partitioning"
        READY = "ready"
        FAILED = "failed"

    class Format(models.TextChoices):
        LINES = "lines", "Lines of text"
        CSV = "csv", "CSV"
        JSONL = "jsonl", "JSON Lines"
        RANGE = "range", "Range of numbers"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
    name = models.CharField(max_length=200)
    audience = models.CharField(
        max_length=10, choices=Audience, help_text="Volunteers can read the data that they compute on."
    )
    trusted_group = models.ForeignKey(
        Group, on_delete=models.PROTECT, related_name="+", help_text="Who counts as a trusted volunteer."
    )
    shared_with = models.ForeignKey(
        Group,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="Owners in this group may read the dataset and run jobs on it.",
    )

    format = models.CharField(max_length=10, choices=Format)
    encoding = models.CharField(
        max_length=40, blank=True, help_text="Such as windows-1252. Left empty, it is UTF-8."
    )
    delimiter = models.CharField(
        max_length=10, blank=True, help_text="One character, or “tab”. Left empty, the header shows it."
    )
    header_line = models.PositiveIntegerField(default=1, help_text="The line that names the columns.")
    pad_rows = models.BooleanField(default=False, help_text="Fill short rows up with empty cells.")
    chunk_size = models.PositiveIntegerField(default=limits.CHUNK_BYTES, help_text="In bytes.")

    state = models.CharField(max_length=12, choices=State, default=State.UPLOADING)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    active_at = models.DateTimeField(auto_now_add=True, help_text="The last piece or change of state.")
    keeps_upload = models.BooleanField(default=False, help_text="The files are still stored as they came.")
    passes = models.IntegerField(default=0, help_text="How often partitioning has begun.")
    upload_size = models.BigIntegerField(default=0)
    read_size = models.BigIntegerField(default=0, help_text="How much of the upload is partitioned.")

    records = models.BigIntegerField(default=0)
    chunk_count = models.IntegerField("chunks", default=0)
    size = models.BigIntegerField(default=0, help_text="Of all chunks, unpacked.")
    stored_size = models.BigIntegerField(default=0)

    class Meta:
        indexes = [
            # Serves the claim and the sweep, which look at every dataset that is not settled.
            models.Index(fields=["state"], condition=Q(keeps_upload=True), name="unsettled_datasets")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        return f"datasets/{self.pk}"

    @property
    def upload_folder(self) -> str:
        return f"{self.folder}/upload"

    @property
    def chunk_folder(self) -> str:
        """Each pass has its own, so a worker that was given up for dead cannot spoil its successor's."""
        return f"{self.folder}/chunks-{self.passes}"

    @property
    def can_retry(self) -> bool:
        return self.state == self.State.FAILED and self.keeps_upload

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in READ_OPTIONS})


class SourceFile(models.Model):
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="files", db_index=False)
    number = models.IntegerField()
    name = models.CharField(max_length=500)
    size = models.BigIntegerField()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_file_a_number")]

    def __str__(self) -> str:
        return self.name


class UploadPiece(models.Model):
    """A stretch of a source file. The row is written after the bytes, so it never stands for half of them."""

    file = models.ForeignKey(SourceFile, on_delete=models.CASCADE, related_name="pieces", db_index=False)
    offset = models.BigIntegerField()
    size = models.BigIntegerField()
    stored_name = models.TextField()

    class Meta:
        ordering = ["offset"]
        constraints = [models.UniqueConstraint(fields=["file", "offset"], name="one_piece_an_offset")]

    def __str__(self) -> str:
        return self.stored_name


class Chunk(models.Model):
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="chunks", db_index=False)
    number = models.IntegerField()
    file = models.TextField()
    columns = models.JSONField(null=True)
    first_line = models.BigIntegerField()
    first_record = models.BigIntegerField()
    records = models.BigIntegerField()
    size = models.IntegerField()
    stored_size = models.IntegerField()
    stored_name = models.TextField(blank=True)
    format_version = models.SmallIntegerField(default=CHUNK_FORMAT)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_chunk_a_number")]

    def __str__(self) -> str:
        return f"chunk {self.number} of dataset {self.dataset_id}"


class Leftover(models.Model):
    """A folder in storage that nothing refers to any more, kept in mind until it is surely gone."""

    folder = models.TextField()
    discarded_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.folder
