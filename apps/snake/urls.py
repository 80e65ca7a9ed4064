from django.urls import path

from apps.snake import views

urlpatterns = [
    path("snake/", views.page, name="snake"),
    path("snake/start/", views.start),
    path("snake/scores/", views.scores),
    path("snake/publish/", views.publish),
]
