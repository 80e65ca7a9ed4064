from django.urls import path

from apps.dispatch import views
from apps.dispatch.links import FILES, RESULTS

urlpatterns = [
    path(f"{FILES}<path:ticket>", views.stored_file, name="volunteer-file"),
    path(f"{RESULTS}<path:ticket>", views.upload_result, name="volunteer-result"),
]
