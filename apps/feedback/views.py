"""What the survey's script asks of the server, from any site."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from apps.feedback.models import QUESTIONS, Answer
from apps.feedback.survey import answers_of, record_answer
from apps.volunteers.models import Site
from apps.volunteers.networks import network_of
from apps.volunteers.views import Reply, browser_behind, site_endpoint
from barnraise.errors import Refusal


class AnswerForm(forms.ModelForm[Answer]):
    effort = forms.IntegerField(min_value=1, max_value=100, required=False)
    frame_rate = forms.FloatField(min_value=0, max_value=1000, required=False)

    class Meta:
        model = Answer
        fields = ["smoothness", "opinion", "comment", "part", "effort", "frame_rate"]


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise Refusal(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


def visitors_answers(request: HttpRequest, site: Site) -> QuerySet[Answer]:
    return answers_of(site, **_tokens(request))


def _tokens(request: HttpRequest) -> dict[str, str]:
    return {name: request.POST.get(name, "") for name in ("survey_token", "token")}


@site_endpoint
def questions(request: HttpRequest, site: Site) -> Reply:
    """None are left for a visitor who has answered."""
    if not (site.survey or site.own) or visitors_answers(request, site).exists():
        return {"questions": []}
    asked = [
        {"name": name, "text": text, "labels": scale.labels} for name, (text, scale) in QUESTIONS.items()
    ]
    return {"questions": asked}


@site_endpoint
def answer(request: HttpRequest, site: Site) -> Reply:
    given = Answer(
        site=site,
        network=network_of(request.META.get("REMOTE_ADDR", "")),
        **browser_behind(request).as_fields(),
        **cleaned(AnswerForm(request.POST)),
    )
    return {"token": record_answer(given, now=timezone.now(), **_tokens(request))}


@site_endpoint
def forget(request: HttpRequest, site: Site) -> Reply:
    visitors_answers(request, site).delete()
    return {}
