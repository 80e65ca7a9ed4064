"""The URLs under /api/v1/."""

from functools import cache
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from apps.datasets.api import DatasetViewSet
from apps.dispatch.reasons import why_waiting
from apps.jobs.api import JobViewSet


class Jobs(JobViewSet):
    why_waiting = staticmethod(why_waiting)


@cache
def openapi_document() -> Any:
    """Made once: anyone may ask for it, and making it is slow."""
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(openapi_document())


router = SimpleRouter()
router.register("datasets", DatasetViewSet, basename="dataset")
router.register("jobs", Jobs, basename="job")

# The split view serves its script apart from the page, as the content security policy demands.
docs = SpectacularSwaggerSplitView.as_view(url_name="api-schema", template_name="accounts/api_docs.html")

urlpatterns = [
    path("", docs, name="api-docs"),
    path("schema/", schema, name="api-schema"),
    *router.urls,
]
