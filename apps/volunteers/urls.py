from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from apps.volunteers import views

urlpatterns = [
    path("volunteer/agree/", views.agree),
    path("volunteer/check-in/", views.check_in),
    path("volunteer/withdraw/", views.withdraw),
    path("volunteer/forget/", views.forget),
    path("volunteer/count/", views.count),
    # The admin's own sign-in is for staff, and a trusted volunteer need not be one.
    path(
        "sign-in/", LoginView.as_view(template_name="volunteers/sign_in.html", next_page="/"), name="sign-in"
    ),
    path("sign-out/", LogoutView.as_view(next_page="/"), name="sign-out"),
]
