from django.urls import path

from apps.feedback import views

urlpatterns = [
    path("survey/questions/", views.questions),
    path("survey/answer/", views.answer),
    path("survey/forget/", views.forget),
]
