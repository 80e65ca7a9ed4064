"""Datasets in the REST API. The admin's uploader and the command line both use it."""

from django.db.models import QuerySet, prefetch_related_objects
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import permissions, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import caller, validated
from apps.datasets import lifecycle
from apps.datasets.access import datasets_of, datasets_open_to
from apps.datasets.models import Dataset
from apps.datasets.preview import preview_of
from apps.datasets.serializers import (
    DatasetDetailSerializer,
    DatasetSerializer,
    DescriptionSerializer,
    NewDatasetSerializer,
    PreviewedSerializer,
    ReadOptionsSerializer,
)
from apps.datasets.uploads import store_piece
from barnraise import limits


class DatasetViewSet(viewsets.GenericViewSet[Dataset]):
    queryset = Dataset.objects.none()
    serializer_class = DatasetDetailSerializer
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Dataset]:
        reach = datasets_open_to if self.request.method in permissions.SAFE_METHODS else datasets_of
        return reach(self.request.user).select_related("owner", "trusted_group", "shared_with")

    @extend_schema(
        parameters=[OpenApiParameter("state", enum=Dataset.State.values)],
        responses=DatasetSerializer(many=True),
    )
    def list(self, request: Request) -> Response:
        """Your datasets and those shared with you, newest first."""
        datasets = self.get_queryset().order_by("-pk")
        if state := request.query_params.get("state"):
            datasets = datasets.filter(state__in={state} & set(Dataset.State.values))
        page = self.paginate_queryset(datasets)
        return self.get_paginated_response(DatasetSerializer(page, many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        """A dataset's state, and which pieces of its upload are still missing."""
        return _described(self.get_object())

    @extend_schema(request=NewDatasetSerializer, responses={201: DatasetDetailSerializer})
    def create(self, request: Request) -> Response:
        """Make a range, or announce files. If every file comes with its content, the upload is finished."""
        settings = validated(NewDatasetSerializer, request.data)
        if "range" in settings:
            dataset = lifecycle.create_range(caller(request), settings.pop("range"), **settings)
        else:
            files = [lifecycle.NewFile(**file) for file in settings.pop("files")]
            dataset = lifecycle.create_dataset(caller(request), files, **settings)
        return _described(dataset, status.HTTP_201_CREATED)

    @extend_schema(request=DescriptionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Rename or share a dataset, or change its audience, which holds for running jobs too."""
        dataset = self.get_object()
        lifecycle.amend_dataset(dataset, **validated(DescriptionSerializer, request.data))
        return _described(dataset)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a dataset that no job uses, and free its storage."""
        lifecycle.delete_dataset(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(
        request={"application/octet-stream": OpenApiTypes.BINARY},
        parameters=[OpenApiParameter(name, int, OpenApiParameter.PATH) for name in ("file", "piece")],
        responses={204: None},
    )
    @action(detail=True, methods=["put"], url_path=r"files/(?P<file>\d{1,9})/pieces/(?P<piece>\d{1,9})")
    def piece(self, request: Request, pk: str, file: str, piece: str) -> Response:
        """Send `piece_size` bytes of a file, from `piece * piece_size` on. Any order; repeats do no harm."""
        source = get_object_or_404(self.get_object().files, number=file)
        # Not request.body: a request is part of a cycle, and would keep its piece until the next collection.
        store_piece(source, int(piece), request.read(limits.UPLOAD_PIECE_BYTES + 1))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def finish(self, request: Request, pk: str) -> Response:
        """Start partitioning. While pieces are missing, the dataset stays `uploading` and lists them."""
        dataset = self.get_object()
        lifecycle.finish_upload(dataset)
        return _described(dataset)

    @extend_schema(request=ReadOptionsSerializer)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Read a failed dataset's files again. Options that are left out stay as they were."""
        dataset = self.get_object()
        lifecycle.retry_dataset(dataset, **validated(ReadOptionsSerializer, request.data))
        return _described(dataset)

    @extend_schema(responses=PreviewedSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def preview(self, request: Request, pk: str) -> JsonResponse:
        """The first records, as `map` will get them."""
        # JsonResponse escapes half a surrogate pair, which a JSON record may hold and UTF-8 cannot.
        return JsonResponse([record._asdict() for record in preview_of(self.get_object())], safe=False)


def _described(dataset: Dataset, code: int = status.HTTP_200_OK) -> Response:
    if dataset.state == Dataset.State.UPLOADING:
        prefetch_related_objects([dataset], "files__pieces")
    return Response(DatasetDetailSerializer(dataset).data, code)
