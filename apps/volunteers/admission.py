"""Who may open a socket, and what they may be given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.utils import timezone

from apps.volunteers.browsers import browser_of, why_filtered
from apps.volunteers.consent import consenting, with_token
from apps.volunteers.models import BrowserRule, Visit
from apps.volunteers.networks import network_of
from apps.volunteers.presence import online_visits
from apps.volunteers.sites import allows_origin
from barnraise import limits

BLOCKED = "This server's staff have asked that this browser no longer take part."
TOO_MANY = "Too many volunteers are connected from your network."

# Every dispatch transaction runs this, and the ORM would spend longer building it than Postgres running it.
ACCESS_SQL = """
SELECT visit.id, site.own,
       ARRAY(SELECT user_id FROM volunteers_site_owners WHERE site_id = site.id),
       ARRAY(SELECT group_id FROM volunteers_invite
              WHERE id = volunteer.invite_id AND NOT revoked AND (expires_at > %(now)s) IS NOT FALSE
             UNION ALL
             SELECT member.group_id FROM auth_user_groups member
               JOIN auth_user account ON account.id = member.user_id AND account.is_active
               JOIN django_session ON session_key = volunteer.session_id AND expire_date > %(now)s
              WHERE member.user_id = volunteer.user_id)
  FROM volunteers_visit visit
  JOIN volunteers_volunteer volunteer ON volunteer.id = visit.volunteer_id
  JOIN volunteers_site site ON site.id = volunteer.site_id
 WHERE visit.id = ANY(%(ids)s) AND NOT volunteer.blocked AND site.enabled
   AND volunteer.consent_until > %(now)s AND volunteer.agreed_purpose = site.purpose
"""


@dataclass(frozen=True)
class Access:
    owner_ids: frozenset[int] | None  # None is every owner, as on our own pages.
    group_ids: frozenset[int]  # The groups that trust this visitor. An embedding site has none.


class TurnedAway(Exception):
    def __init__(self, reason: str, retry: bool = False) -> None:
        super().__init__(reason)
        self.reason, self.retry = reason, retry


def network_of_socket(scope: Mapping[str, Any]) -> str:
    return network_of((scope.get("client") or [""])[0])


def admit(scope: Mapping[str, Any], token: str) -> Visit:
    now = timezone.now()
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    volunteer = consenting(with_token(token), now=now).select_related("site").first()
    if volunteer is None:
        raise TurnedAway("No consent is on record, or it has lapsed. Reload the page to be asked again.")
    if not allows_origin(volunteer.site, headers.get("origin", ""), host=headers.get("host", "")):
        raise TurnedAway("This page's origin is not one of the site's allowed origins.")
    if volunteer.blocked:
        raise TurnedAway(BLOCKED)
    browser = browser_of(headers)
    if filtered := why_filtered(browser, BrowserRule.objects.all()):
        raise TurnedAway(filtered.message)
    network = network_of_socket(scope)
    if online_visits(now=now).filter(network=network).count() >= limits.SOCKETS_PER_NETWORK:
        raise TurnedAway(TOO_MANY, retry=True)
    return Visit.objects.create(
        volunteer=volunteer, network=network, effort=volunteer.effort, seen_at=now, **browser.as_fields()
    )


def current_access(visit_ids: Iterable[int]) -> dict[int, Access]:
    """What each visit may be given now. One that is blocked, forgotten or without consent is left out."""
    with connection.cursor() as cursor:
        cursor.execute(ACCESS_SQL, {"ids": list(visit_ids), "now": timezone.now()})
        return {
            visit_id: Access(None, frozenset(groups)) if own else Access(frozenset(owners), frozenset())
            for visit_id, own, owners, groups in cursor.fetchall()
        }
