from django.urls import path

from apps.dispatch import offers, pages

urlpatterns = [
    path("", pages.volunteer_page, name="volunteer"),
    path("embed.js", pages.embed_script, name="embed"),
    path("volunteer/activity/", pages.activity),
    path("volunteer/frame/", pages.sandbox_frame),
    path("volunteer/offer/", offers.offer),
]
