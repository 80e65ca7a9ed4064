"""What the jobs API takes and returns."""

from typing import Any

from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework import serializers

from apps.accounts.api import Strict
from apps.datasets.access import datasets_open_to
from apps.datasets.models import Audience, Dataset
from apps.datasets.serializers import DescriptionSerializer
from apps.jobs.forecast import seconds_left
from apps.jobs.lifecycle import AMENDABLE
from apps.jobs.models import Job

Plain = serializers.Serializer[Any]

SETTINGS = [
    "dataset",
    "params",
    "seed",
    "skip_bad",
    "audience",
    "trusted_group",
    "verify",
    *sorted(AMENDABLE),
]


class OpenDataset(serializers.PrimaryKeyRelatedField[Dataset]):
    default_error_messages = {
        "does_not_exist": "You have no dataset {pk_value}. `barnraise dataset list` shows yours."
    }

    def get_queryset(self) -> QuerySet[Dataset]:
        return datasets_open_to(self.context["request"].user)


class NewJobSerializer(Strict, serializers.ModelSerializer[Job]):
    dataset = OpenDataset()
    code = serializers.CharField(trim_whitespace=False)
    name = serializers.CharField(max_length=200, default="Untitled job")
    params = serializers.JSONField(required=False, help_text="An object of strings.")
    audience = serializers.ChoiceField(Audience.choices, default=Audience.SERVER)
    trusted_group = serializers.SlugRelatedField(
        slug_field="name",
        queryset=Group.objects.all(),
        required=False,
        help_text="By default, the dataset's.",
    )
    side_files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True, max_length=200),
        required=False,
        help_text="Only in a multipart request.",
    )

    class Meta:
        model = Job
        fields = ["code", *SETTINGS, "side_files"]


class AmendmentSerializer(Strict, serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = sorted(AMENDABLE)


class ChunksSerializer(Plain):
    total = serializers.IntegerField(source="entries_total")
    done = serializers.IntegerField(source="entries_done")


class ComputedBySerializer(Plain):
    volunteers = serializers.IntegerField(source="done_by_volunteers")
    server = serializers.IntegerField(source="done_by_server")


class JobSerializer(serializers.ModelSerializer[Job]):
    owner = serializers.CharField(source="owner.username")
    trusted_group = serializers.CharField(source="trusted_group.name")
    chunks = ChunksSerializer(source="*", help_text="The cells of the job's grid.")
    computed_by = ComputedBySerializer(source="*", help_text="Whose result came first.")

    class Meta:
        model = Job
        fields = [
            *("id", "state", "error", "chunks", "computed_by", "bytes_served", "bytes_saved", "counters"),
            *("skipped_count", "answer_rows", "owner", *SETTINGS, "created_at", "started_at", "finished_at"),
        ]


class JobDetailSerializer(JobSerializer):
    seconds_left = serializers.SerializerMethodField()
    waiting = serializers.SerializerMethodField(help_text="Why the job is not moving, if it is not.")
    side_files = serializers.SlugRelatedField[Any](slug_field="name", many=True, read_only=True)

    class Meta(JobSerializer.Meta):
        fields = [
            *JobSerializer.Meta.fields,
            "seconds_left",
            "waiting",
            "skipped",
            "log",
            "side_files",
            "code",
        ]

    def get_seconds_left(self, job: Job) -> float | None:
        return seconds_left(job, now=timezone.now())

    def get_waiting(self, job: Job) -> str:
        return str(self.context["view"].why_waiting(job, now=timezone.now()))


class RowSerializer(Plain):
    key = serializers.JSONField()
    value = serializers.JSONField()


class TrialSerializer(Plain):
    records = serializers.IntegerField(help_text="How many were in the sample.")
    record_ms = serializers.FloatField()
    rows = RowSerializer(many=True, help_text="The first rows of the sample's answer.")
    log = serializers.CharField()
    counters = serializers.DictField(child=serializers.FloatField())
    reduce_error = serializers.CharField()
    advice = serializers.CharField(help_text="The estimated time, and whether volunteers will pay off.")


class OutputSerializer(Plain):
    top = serializers.IntegerField(
        min_value=1, default=None, help_text="Only this many, largest value first."
    )
    by = serializers.CharField(default=None, help_text="The value's field that `top` ranks by.")
    csv = serializers.BooleanField(default=False)
    bom = serializers.BooleanField(default=False, help_text="Begin CSV with a byte order mark, for Excel.")


class PagingSerializer(Plain):
    offset = serializers.IntegerField(min_value=0, default=0)
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    search = serializers.CharField(default="", max_length=200, help_text="Text in the key or the value.")
    sort = serializers.ChoiceField(["key", "value"], default="key")
    by = serializers.CharField(default=None, help_text="The value's field to sort by.")
    descending = serializers.BooleanField(default=False)


class AnswerPageSerializer(Plain):
    total = serializers.IntegerField(help_text="How many rows match.")
    rows = RowSerializer(many=True)


class AnswerDatasetSerializer(DescriptionSerializer):
    format = serializers.ChoiceField(["jsonl", "lines"], required=False)
    chunk_size = serializers.IntegerField(min_value=1, required=False)


class GridSerializer(Plain):
    cells = serializers.CharField(
        help_text="A letter a cell: w waiting, c being computed, k awaits confirmation, d done, f failed."
    )
