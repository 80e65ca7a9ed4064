"""What the embedded script tells the server. Requests are plain form posts, so they need no preflight."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from apps.volunteers import consent
from apps.volunteers.admission import BLOCKED
from apps.volunteers.browsers import Browser, browser_of, why_filtered
from apps.volunteers.funnel import Step, count_step
from apps.volunteers.models import DEFAULT_EFFORT, BrowserRule, Site
from apps.volunteers.networks import network_of
from apps.volunteers.sites import allows_origin, site_with_key
from apps.volunteers.trust import note_credentials
from barnraise.errors import Refusal

Reply = dict[str, Any]


def site_endpoint(view: Callable[[HttpRequest, Site], Reply]) -> Callable[[HttpRequest], JsonResponse]:
    """A view that only a site's own pages may call. The check of Origin stands in for a CSRF token."""

    @wraps(view)
    def guarded(request: HttpRequest) -> JsonResponse:
        if any("\0" in value for value in request.POST.values()):
            return JsonResponse({"detail": "A field holds a NUL character. Remove it."}, status=400)
        site, origin = site_with_key(request.POST.get("site", "")), request.headers.get("Origin", "")
        if site is None or not allows_origin(site, origin, host=request.get_host()):
            refusal = "No site with this key allows this origin. Check both on the site's page in the admin."
            return JsonResponse({"detail": refusal}, status=403)
        try:
            response = JsonResponse(view(request, site))
        except Refusal as error:
            response = JsonResponse({"detail": str(error)}, status=400)
        response["Access-Control-Allow-Origin"] = origin
        return response

    return csrf_exempt(never_cache(require_POST(guarded)))


def browser_behind(request: HttpRequest) -> Browser:
    return browser_of(request.headers, touch=request.POST.get("touch") == "true")


@site_endpoint
def agree(request: HttpRequest, site: Site) -> Reply:
    browser = browser_behind(request)
    if filtered := why_filtered(browser, BrowserRule.objects.all()):
        raise Refusal(filtered.message)
    token = consent.give_consent(
        site,
        token=request.POST.get("token", ""),
        purpose=request.POST.get("purpose", ""),
        browser=browser,
        network=network_of(request.META.get("REMOTE_ADDR", "")),
        now=timezone.now(),
    )
    return {"token": token}


@site_endpoint
def check_in(request: HttpRequest, site: Site) -> Reply:
    """Each page does this before it opens a socket, and again when the effort changes."""
    now = timezone.now()
    known = consent.with_token(request.POST.get("token", "")).filter(site=site)
    volunteer = consent.consenting(known, now=now).first()
    if volunteer is None:
        return {"consenting": False}
    if volunteer.blocked:
        raise Refusal(BLOCKED)
    try:
        effort = forms.IntegerField(min_value=1, max_value=100).clean(
            request.POST.get("effort", DEFAULT_EFFORT)
        )
    except forms.ValidationError:
        raise Refusal("Effort is a whole number from 1 to 100.") from None
    consent.set_effort(volunteer, effort or DEFAULT_EFFORT)
    if site.own:
        note_credentials(volunteer, request, now=now)
    return {"consenting": True}


@site_endpoint
def withdraw(request: HttpRequest, site: Site) -> Reply:
    consent.withdraw_consent(request.POST.get("token", ""), now=timezone.now())
    return {}


@site_endpoint
def forget(request: HttpRequest, site: Site) -> Reply:
    consent.forget(request.POST.get("token", ""))
    return {}


@site_endpoint
def count(request: HttpRequest, site: Site) -> Reply:
    step = request.POST.get("step", "")
    if step not in Step.values or step == Step.ACCEPTED:
        raise Refusal("That is not a step that a page can report.")
    count_step(site, Step(step), now=timezone.now())
    return {}
