"""Every HTTP address."""

from django.contrib import admin
from django.urls import include, path

from barnraise.web.health import health
from barnraise.web.metrics import metrics

urlpatterns = [
    path("healthz", health, name="health"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", include("barnraise.api")),
    path("", include("apps.volunteers.urls")),
    path("", include("apps.dispatch.page_urls")),
    path("", include("apps.dispatch.urls")),
    path("", include("apps.feedback.urls")),
    path("", include("apps.snake.urls")),
    # Last, because the admin answers for everything under its prefix.
    path("admin/", admin.site.urls),
]
