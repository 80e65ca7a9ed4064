"""Volunteers for tests that speak the protocol without a browser."""

from django.utils import timezone

from apps.accounts.trust import default_trusted_group
from apps.volunteers.admission import admit
from apps.volunteers.browsers import browser_of
from apps.volunteers.consent import give_consent, with_token
from apps.volunteers.models import Invite, Site, new_key
from apps.volunteers.sites import own_site
from tests.browsers import USER_AGENT

OWN_ORIGIN = "http://testserver"
SITE_ORIGIN = "https://news.example"


def make_site(*owners, **fields):
    defaults = {"name": "The news", "purpose": "Count things.", "origins": SITE_ORIGIN}
    site = Site.objects.create(**defaults | fields)
    site.owners.set(owners)
    return site


def make_volunteer(*, trusted=False, site=None):
    """The token of a volunteer who has consented. `trusted` is a group, or True for the default one."""
    site = site or own_site()
    browser = browser_of({"user-agent": USER_AGENT})
    token = give_consent(
        site, token="", purpose=site.purpose, browser=browser, network=new_key()[:20], now=timezone.now()
    )
    if trusted:
        group = default_trusted_group() if trusted is True else trusted
        with_token(token).update(invite=Invite.objects.create(label="A friend", group=group))
    return token


def socket_headers(origin=OWN_ORIGIN, agent=USER_AGENT):
    return [(b"host", b"testserver"), (b"origin", origin.encode()), (b"user-agent", agent.encode())]


def make_visit(token=None, *, address="192.0.2.1", origin=None, agent=USER_AGENT, trusted=False, site=None):
    headers = socket_headers(origin or (site.origins.split()[0] if site else OWN_ORIGIN), agent)
    scope = {"headers": headers, "client": (address, 40000)}
    return admit(scope, token or make_volunteer(trusted=trusted, site=site))
