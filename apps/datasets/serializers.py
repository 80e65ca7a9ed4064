"""The shapes that the datasets API takes and gives."""

import base64
from typing import Any

from django.contrib.auth.models import Group
from rest_framework import serializers

from apps.accounts.api import Strict
from apps.datasets.lifecycle import AMENDABLE
from apps.datasets.models import READ_OPTIONS, Audience, Dataset, SourceFile
from apps.datasets.reading.options import FORMATS
from apps.datasets.uploads import drop_name, missing_pieces
from barnraise import limits


def _group(*, allow_null: bool = False) -> "serializers.SlugRelatedField[Group]":
    return serializers.SlugRelatedField(
        slug_field="name", queryset=Group.objects.all(), required=False, allow_null=allow_null
    )


class DescriptionSerializer(Strict):
    name = serializers.CharField(max_length=200, required=False)
    audience = serializers.ChoiceField(Audience.choices, required=False, help_text="The default is server.")
    trusted_group = _group()
    shared_with = _group(allow_null=True)


class ReadOptionsSerializer(Strict):
    format = serializers.ChoiceField(FORMATS, required=False, help_text="The default goes by file ending.")
    encoding = serializers.CharField(max_length=40, required=False, allow_blank=True)
    delimiter = serializers.CharField(max_length=10, required=False, allow_blank=True, trim_whitespace=False)
    header_line = serializers.IntegerField(required=False)
    pad_rows = serializers.BooleanField(required=False)
    chunk_size = serializers.IntegerField(required=False)


class NewFileSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=500, trim_whitespace=False)
    size = serializers.IntegerField(min_value=0)
    content = serializers.CharField(
        required=False, allow_blank=True, help_text="A file of at most one piece, whole, in Base64."
    )

    def validate_content(self, content: str) -> bytes:
        try:
            return base64.b64decode(content, validate=True)
        except ValueError as error:
            raise serializers.ValidationError("This is not Base64.") from error

    def validate(self, file: dict[str, Any]) -> dict[str, Any]:
        if "content" in file and not len(file["content"]) == file["size"] <= limits.UPLOAD_PIECE_BYTES:
            raise serializers.ValidationError("`content` is the whole file, and at most one piece long.")
        return file


class NewDatasetSerializer(DescriptionSerializer, ReadOptionsSerializer):
    files = serializers.ListField(child=NewFileSerializer(), required=False, max_length=limits.DATASET_FILES)
    range = serializers.IntegerField(required=False, help_text="N, for the records 0 to N-1.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        super().validate(given)
        if ("files" in given) == ("range" in given):
            raise serializers.ValidationError("Give either `files` or `range`.")
        if "range" in given and given.keys() & set(READ_OPTIONS):
            raise serializers.ValidationError("A range is not read from files, so it takes no read options.")
        return given


class SourceFileSerializer(serializers.ModelSerializer[SourceFile]):
    missing = serializers.SerializerMethodField(help_text="The numbers of the pieces that have yet to come.")
    drop = serializers.SerializerMethodField(
        help_text="Where in the storage folder a client on the server's machine may put the whole file."
    )

    class Meta:
        model = SourceFile
        fields = ["number", "name", "size", "missing", "drop"]

    def get_missing(self, file: SourceFile) -> list[int]:
        return missing_pieces(file) if file.dataset.state == Dataset.State.UPLOADING else []

    def get_drop(self, file: SourceFile) -> str | None:
        return drop_name(file)


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    owner = serializers.CharField(source="owner.username")
    trusted_group = _group()
    shared_with = _group(allow_null=True)
    chunks = serializers.IntegerField(source="chunk_count")

    class Meta:
        model = Dataset
        fields = [
            *("id", "owner", *AMENDABLE, "state", "error", "created_at", *READ_OPTIONS),
            *("records", "chunks", "size", "stored_size", "upload_size", "read_size", "keeps_upload"),
        ]


class DatasetDetailSerializer(DatasetSerializer):
    files = SourceFileSerializer(many=True)
    piece_size = serializers.SerializerMethodField()

    class Meta(DatasetSerializer.Meta):
        fields = [*DatasetSerializer.Meta.fields, "piece_size", "files"]

    def get_piece_size(self, dataset: Dataset) -> int:
        return limits.UPLOAD_PIECE_BYTES


class PreviewedSerializer(serializers.Serializer[Any]):
    file = serializers.CharField()
    line = serializers.IntegerField()
    record = serializers.JSONField()
