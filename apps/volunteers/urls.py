from django.urls import path

from apps.volunteers import views

urlpatterns = [
    path("volunteer/agree/", views.agree),
    path("volunteer/check-in/", views.check_in),
    path("volunteer/withdraw/", views.withdraw),
    path("volunteer/forget/", views.forget),
    path("volunteer/count/", views.count),
]
