from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from apps.feedback.views import cleaned, visitors_answers
from apps.snake import rules
from apps.snake.models import Score
from apps.snake.scores import issue_ticket, publish_score
from apps.volunteers.models import Site
from apps.volunteers.networks import network_of
from apps.volunteers.views import Reply, site_endpoint
from barnraise.errors import Refusal

LISTED = 10


class ScoreForm(forms.ModelForm[Score]):
    ticket = forms.CharField()

    class Meta:
        model = Score
        fields = ["name", "apples"]


def page(request: HttpRequest) -> HttpResponse:
    return render(request, "snake/page.html", {"rules": rules.FOR_THE_PAGE})


@site_endpoint
def start(request: HttpRequest, site: Site) -> Reply:
    return {"ticket": issue_ticket(now=timezone.now())}


@site_endpoint
def scores(request: HttpRequest, site: Site) -> Reply:
    own = Score.objects.filter(answer__in=visitors_answers(request, site)).first()
    ranked = list(enumerate(Score.objects.all()[:LISTED], start=1))
    if own and all(score != own for _, score in ranked):
        level = Score.objects.filter(apples=own.apples, published_at__lt=own.published_at)
        ranked.append((Score.objects.filter(apples__gt=own.apples).count() + level.count() + 1, own))
    rows = [{"rank": rank, "name": row.name, "apples": row.apples, "own": row == own} for rank, row in ranked]
    return {"scores": rows}


@site_endpoint
def publish(request: HttpRequest, site: Site) -> Reply:
    answer = visitors_answers(request, site).first()
    if answer is None or not site.own:
        raise Refusal("Answer the survey first; then your score can be published.")
    network = network_of(request.META.get("REMOTE_ADDR", ""))
    publish_score(answer, network=network, now=timezone.now(), **cleaned(ScoreForm(request.POST)))
    return {}
