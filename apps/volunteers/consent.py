"""Giving, withdrawing and forgetting consent."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.db.models import F, QuerySet

from apps.volunteers.browsers import Browser
from apps.volunteers.funnel import count_step
from apps.volunteers.models import FunnelCount, Site, Volunteer
from barnraise import limits
from barnraise.errors import Refusal

TERM = timedelta(days=30)
KEPT_AFTER_CONSENT = timedelta(days=180)


def with_token(token: str) -> QuerySet[Volunteer]:
    return Volunteer.objects.filter(token_digest=_digest(token))


def consenting(volunteers: QuerySet[Volunteer], *, now: datetime) -> QuerySet[Volunteer]:
    return volunteers.filter(consent_until__gt=now, agreed_purpose=F("site__purpose"), site__enabled=True)


def give_consent(
    site: Site, *, token: str, purpose: str, browser: Browser, network: str, now: datetime
) -> str:
    """Record a yes to `purpose`, the text that the visitor read. Returns their token, new unless known."""
    if not site.enabled:
        raise Refusal("This site is not taking volunteers at present.")
    if purpose != site.purpose:
        raise Refusal("The purpose changed while you were reading. Reload the page to see the new one.")
    agreed = {"agreed_purpose": purpose, "agreed_at": now, "consent_until": now + TERM, **browser.as_fields()}
    if not with_token(token).filter(site=site).update(**agreed):
        recent = Volunteer.objects.filter(network=network, created_at__gt=now - timedelta(hours=1))
        if recent.count() >= limits.REGISTRATIONS_PER_NETWORK_HOUR:
            raise Refusal("Too many new volunteers have come from your network. Try again in an hour.")
        token = secrets.token_urlsafe(24)
        Volunteer.objects.create(site=site, token_digest=_digest(token), network=network, **agreed)
    count_step(site, FunnelCount.Step.ACCEPTED, now=now)
    return token


def set_effort(volunteer: Volunteer, effort: int) -> None:
    Volunteer.objects.filter(pk=volunteer.pk).update(effort=effort)
    volunteer.visits.filter(ended_at=None).update(effort=effort)


def withdraw_consent(token: str, *, now: datetime) -> None:
    with_token(token).update(consent_until=now, user=None, session=None)


def forget(token: str) -> None:
    """Delete the volunteer with all that refers to them: visits and survey answers."""
    with_token(token).delete()


def forget_lapsed(*, now: datetime, limit: int = 500) -> None:
    lapsed = Volunteer.objects.filter(consent_until__lt=now - KEPT_AFTER_CONSENT)
    Volunteer.objects.filter(pk__in=lapsed.values("pk")[:limit]).delete()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
