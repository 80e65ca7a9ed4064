"""The URLs under /api/v1/."""

from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from apps.datasets.api import DatasetViewSet
from apps.dispatch.reasons import why_waiting
from apps.jobs.api import JobViewSet


class Jobs(JobViewSet):
    why_waiting = staticmethod(why_waiting)


router = SimpleRouter()
router.register("datasets", DatasetViewSet, basename="dataset")
router.register("jobs", Jobs, basename="job")

# The split view serves its script apart from the page, as the content security policy demands.
docs = SpectacularSwaggerSplitView.as_view(url_name="api-schema", template_name="accounts/api_docs.html")

urlpatterns = [
    path("", docs, name="api-docs"),
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    *router.urls,
]
