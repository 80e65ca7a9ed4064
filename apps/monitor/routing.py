from django.urls import path

from apps.monitor.consumer import MonitorConsumer

websocket_urlpatterns = [path("ws/jobs/<int:job_id>/", MonitorConsumer.as_asgi())]
