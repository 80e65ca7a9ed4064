"""Which site a request comes from, and whether its origin may speak for that site."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest

from apps.volunteers.models import Site

OWN_PURPOSE = (
    "The people who run this server have more data to analyse than computers to analyse it with. "
    "Your browser can take on small pieces of that work while this page is open."
)


def own_site() -> Site:
    defaults = {"name": "Barnraise", "purpose": OWN_PURPOSE, "asks": Site.Asks.ALWAYS}
    return Site.objects.get_or_create(own=True, defaults=defaults)[0]


def site_with_key(key: str) -> Site | None:
    """A script tag with no key is on our own pages."""
    return Site.objects.filter(key=key).first() if key else own_site()


def allows_origin(site: Site, origin: str, *, host: str) -> bool:
    """`host` is the request's Host header."""
    if not site.own:
        return origin in site.origins.split()
    public = urlsplit(settings.PUBLIC_URL)
    if public.netloc and host == public.netloc:
        return origin == f"{public.scheme}://{host}"
    return origin in (f"http://{host}", f"https://{host}", settings.PUBLIC_URL or None)


def sites_of(user: User) -> QuerySet[Site]:
    return Site.objects.all() if user.is_superuser else Site.objects.filter(managers=user)


def server_address(request: HttpRequest) -> str:
    """The address to give to people elsewhere."""
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
