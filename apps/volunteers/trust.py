"""What makes a visitor to our own pages trusted: a group's membership, or its invite link."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest

from apps.volunteers.admission import Access
from apps.volunteers.models import Invite, Site, Volunteer


def live_invite(code: str, *, now: datetime) -> Invite | None:
    if not code.isalnum():
        return None
    return Invite.objects.filter(Q(expires_at=None) | Q(expires_at__gt=now), revoked=False, code=code).first()


def access_before_consent(site: Site, request: HttpRequest, invite: Invite | None) -> Access:
    """What this visitor would be given, so that the question names the right jobs."""
    if not site.own:
        return Access(frozenset(site.owners.values_list("pk", flat=True)), frozenset())
    groups = {invite.group_id} if invite else set()
    if isinstance(request.user, User):
        groups.update(request.user.groups.values_list("pk", flat=True))
    return Access(None, frozenset(groups))


def note_credentials(volunteer: Volunteer, request: HttpRequest, *, now: datetime) -> None:
    """Link the account only where it can earn trust, so that everyone else stays anonymous."""
    member = request.user if isinstance(request.user, User) and request.user.groups.exists() else None
    Volunteer.objects.filter(pk=volunteer.pk).update(
        user=member,
        session=request.session.session_key if member else None,
        invite=live_invite(request.POST.get("invite", ""), now=now) or volunteer.invite_id,
    )
