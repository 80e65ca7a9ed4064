from django.urls import path

from apps.dispatch.consumer import VolunteerConsumer

websocket_urlpatterns = [path("ws/volunteer/", VolunteerConsumer.as_asgi())]
