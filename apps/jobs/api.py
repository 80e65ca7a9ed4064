"""The REST API for jobs."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.api import HasRole, caller, validated
from apps.datasets.serializers import DatasetSerializer
from apps.jobs import lifecycle
from apps.jobs import serializers as shapes
from apps.jobs.access import jobs_of
from apps.jobs.answers import dataset_from_answer, download_answer, page_of_answer
from apps.jobs.cells import cells_of
from apps.jobs.forecast import estimate_trial
from apps.jobs.models import Job
from apps.jobs.preflight import try_job
from apps.jobs.waiting import LONGEST_WAIT_SECONDS
from apps.sandbox.work import JobError
from barnraise import limits
from barnraise.errors import Refusal
from barnraise.rows import Output


class MayChange(HasRole):
    perms_map = {**HasRole.perms_map, "POST": ["jobs.change_job"]}


def move(method: Callable[..., Response]) -> Any:
    routed = action(detail=True, methods=["post"], permission_classes=[MayChange])(method)
    return extend_schema(request=None)(routed)


@extend_schema_view(
    list=extend_schema(
        description="Your jobs, the newest first.",
        parameters=[OpenApiParameter("state", enum=Job.State.values)],
    ),
    retrieve=extend_schema(
        description="A job's settings and progress.",
        parameters=[
            OpenApiParameter(
                "wait",
                float,
                description=f"Reply when the job ends, or after this many seconds (at most "
                f"{LONGEST_WAIT_SECONDS}). It needs a token.",
            )
        ],
    ),
)
class JobViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Job]):
    queryset = Job.objects.none()
    parser_classes = [JSONParser, MultiPartParser]
    lookup_value_regex = "[0-9]{1,18}"
    # Only dispatch knows, and it lies above this app, so the router's module passes it in.
    why_waiting: Callable[..., str]

    def get_queryset(self) -> QuerySet[Job]:
        if not self.request.user.is_authenticated or getattr(self, "swagger_fake_view", False):
            return Job.objects.none()
        jobs = jobs_of(caller(self.request)).select_related("owner", "trusted_group", "dataset")
        state = self.request.query_params.get("state")
        if state is not None:
            jobs = jobs.filter(state=serializers.ChoiceField(Job.State.values).run_validation(state))
        return jobs.order_by("-pk")

    def get_object(self) -> Job:
        try:
            return super().get_object()
        except Http404:
            raise NotFound(f"You have no job {self.kwargs['pk']}. `barnraise status` lists yours.") from None

    def get_serializer_class(self) -> type[shapes.JobSerializer]:
        return shapes.JobSerializer if self.action == "list" else shapes.JobDetailSerializer

    @extend_schema(request=shapes.NewJobSerializer, responses={201: shapes.JobDetailSerializer})
    def create(self, request: Request) -> Response:
        """Submit a job. Its dataset may still be partitioning."""
        return self._show(lifecycle.submit_job(*self._new_job()), status.HTTP_201_CREATED)

    @extend_schema(request=shapes.NewJobSerializer, responses=shapes.TrialSerializer)
    @action(detail=False, methods=["post"], url_path="try", url_name="try")
    def try_sample(self, request: Request) -> Response:
        """Run a job on a sample of its dataset. Nothing is saved."""
        job, side_files = self._new_job()
        try:
            trial = try_job(job, side_files)
        except JobError as error:
            return Response({"detail": str(error), "log": error.log}, status.HTTP_400_BAD_REQUEST)
        advice = estimate_trial(job, trial).advice
        return Response(shapes.TrialSerializer({**asdict(trial), "advice": advice}).data)

    @extend_schema(request=shapes.AmendmentSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a job's settings. Its code and data never change: submit another job for that."""
        job = self.get_object()
        lifecycle.amend_job(job, **validated(shapes.AmendmentSerializer, request.data, partial=True))
        return self._show(self.get_object())

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a job and its answer. Its dataset stays."""
        lifecycle.delete_job(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @move
    def pause(self, request: Request, pk: str) -> Response:
        """Hand out no more of the job until it is resumed."""
        return self._after(lifecycle.pause_job)

    @move
    def resume(self, request: Request, pk: str) -> Response:
        """Go on with a paused job."""
        return self._after(lifecycle.resume_job)

    @move
    def cancel(self, request: Request, pk: str) -> Response:
        """End a job without an answer."""
        return self._after(lifecycle.cancel_job)

    @move
    def retry(self, request: Request, pk: str) -> Response:
        """Start a failed or cancelled job again."""
        return self._after(lifecycle.retry_job)

    @extend_schema(request=None, responses={201: shapes.JobDetailSerializer})
    @action(detail=True, methods=["post"])
    def clone(self, request: Request, pk: str) -> Response:
        """Run the same code with the same settings as a new job."""
        return self._show(lifecycle.clone_job(self.get_object(), caller(request)), status.HTTP_201_CREATED)

    @extend_schema(responses=shapes.GridSerializer)
    @action(detail=True)
    def grid(self, request: Request, pk: str) -> Response:
        """The state of every cell, in input order."""
        return Response({"cells": cells_of(self.get_object())})

    @extend_schema(
        parameters=[shapes.OutputSerializer],
        responses={(200, kind): OpenApiTypes.STR for kind in ("application/x-ndjson", "text/csv")},
    )
    @action(detail=True)
    def answer(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The whole answer, streamed as JSON Lines or CSV."""
        job = self.get_object()
        options = validated(shapes.OutputSerializer, request.query_params)
        bom = options.pop("bom")
        return download_answer(job, Output(**options), bom=bom)

    @extend_schema(parameters=[shapes.PagingSerializer], responses=shapes.AnswerPageSerializer)
    @action(detail=True)
    def rows(self, request: Request, pk: str) -> Response:
        """One page of the answer, searched and sorted."""
        page = page_of_answer(self.get_object(), **validated(shapes.PagingSerializer, request.query_params))
        return Response({"total": page.total, "rows": page.rows})

    @extend_schema(request=shapes.AnswerDatasetSerializer, responses={201: DatasetSerializer})
    @action(detail=True, methods=["post"], url_path="answer-dataset")
    def answer_dataset(self, request: Request, pk: str) -> Response:
        """Make a dataset whose records are the answer's rows."""
        job = self.get_object()
        if not request.user.has_perm("datasets.add_dataset"):
            raise PermissionDenied(HasRole.message)
        options = validated(shapes.AnswerDatasetSerializer, request.data)
        dataset = dataset_from_answer(job, caller(request), **options)
        return Response(DatasetSerializer(dataset).data, status.HTTP_201_CREATED)

    def _new_job(self) -> tuple[Job, dict[str, bytes]]:
        fields = validated(shapes.NewJobSerializer, self.request.data, context={"request": self.request})
        files = fields.pop("side_files", [])
        fields.setdefault("trusted_group", fields["dataset"].trusted_group)
        # One byte past the limit is enough for the refusal, and no more is held in memory.
        room, side_files = limits.SIDE_FILES_BYTES + 1, {}
        for file in files:
            if file.name in side_files:
                raise Refusal(f"Two side files are named {file.name}. Rename one.")
            side_files[file.name] = file.read(room)
            room -= len(side_files[file.name])
        return Job(owner=caller(self.request), **fields), side_files

    def _after(self, change: Callable[[Job], object]) -> Response:
        change(self.get_object())
        return self._show(self.get_object())

    def _show(self, job: Job, code: int = status.HTTP_200_OK) -> Response:
        return Response(self.get_serializer(job).data, code)
