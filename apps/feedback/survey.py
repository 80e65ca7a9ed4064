"""Taking a visitor's answer, once."""

import secrets
from datetime import datetime, timedelta

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from apps.feedback.models import Answer
from apps.volunteers.consent import with_token
from apps.volunteers.models import Site
from barnraise import limits
from barnraise.errors import Refusal

ONCE = "You have already answered the survey. Thank you."


def answers_of(site: Site, *, survey_token: str, token: str) -> QuerySet[Answer]:
    """A visitor's answer, known by the survey's own token or else by their token as a volunteer."""
    volunteer = with_token(token).values_list("pk", flat=True)
    return site.answers.filter(Q(token_digest=_digest(survey_token)) | Q(volunteer__in=list(volunteer)))


def record_answer(answer: Answer, *, survey_token: str, token: str, now: datetime) -> str:
    """Saves `answer`, and returns the survey's token for that visitor."""
    if not (answer.site.survey or answer.site.own):
        raise Refusal("This site has not switched the survey on.")
    if answers_of(answer.site, survey_token=survey_token, token=token).exists():
        raise Refusal(ONCE)
    recent = Answer.objects.filter(network=answer.network, created_at__gt=now - timedelta(hours=1))
    if recent.count() >= limits.ANSWERS_PER_NETWORK_HOUR:
        raise Refusal("Too many answers have come from your network. Try again in an hour.")

    answer.volunteer = with_token(token).filter(site=answer.site).first()
    if answer.part == Answer.Part.HELPED and answer.volunteer is None:
        # They withdrew with "forget me", or never agreed.
        answer.part = Answer.Part.DECLINED
    if answer.part != Answer.Part.HELPED:
        answer.effort = None
    survey_token = secrets.token_urlsafe(24)
    answer.token_digest = _digest(survey_token)
    try:
        with transaction.atomic():
            answer.save()
    except IntegrityError:
        raise Refusal(ONCE) from None
    return survey_token


def _digest(survey_token: str) -> str:
    return salted_hmac("barnraise.survey", survey_token, algorithm="sha256").hexdigest()
