"""The volunteer page, the script that sites embed, and the frame in which job code runs."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe

from apps.dispatch.offers import jobs_on_offer
from apps.jobs.totals import public_totals
from apps.volunteers.browsers import browser_of, why_filtered
from apps.volunteers.bundles import bundle_text
from apps.volunteers.models import DEFAULT_EFFORT, BrowserRule
from apps.volunteers.presence import online_visits
from apps.volunteers.sites import own_site
from apps.volunteers.trust import live_invite

SANDBOX_POLICY = (
    "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; worker-src blob:"
)
JOBS_LISTED = 20


@require_safe
@never_cache
def volunteer_page(request: HttpRequest) -> HttpResponse:
    filtered = why_filtered(browser_of(request.headers), BrowserRule.objects.all())
    context = _activity(request) | {"filtered": filtered, "effort": DEFAULT_EFFORT}
    return render(request, "dispatch/volunteer.html", context)


@require_safe
@never_cache
def activity(request: HttpRequest) -> HttpResponse:
    """The part of the volunteer page that changes."""
    return render(request, "dispatch/activity.html", _activity(request))


@require_safe
@gzip_page
@conditional_page
@cache_control(public=True, max_age=300)
def embed_script(request: HttpRequest) -> HttpResponse:
    headers = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
    return HttpResponse(bundle_text("embed"), "text/javascript; charset=utf-8", headers=headers)


@require_safe
@xframe_options_exempt
@gzip_page
@cache_control(public=True, max_age=86_400)
def sandbox_frame(request: HttpRequest) -> HttpResponse:
    """Its policy lets it load nothing, so both of its scripts come inline.

    It has no ETag: a 304 would get the site's ordinary policy, which would replace this one in the cache.
    """
    worker = json.dumps(bundle_text("job-worker")).replace("<", "\\u003c")
    page = (
        "<!DOCTYPE html><title>Barnraise sandbox</title>"
        f'<script type="application/json" id="worker">{worker}</script>'
        f"<script>{bundle_text('volunteer-frame')}</script>"
    )
    return HttpResponse(page, headers={"Content-Security-Policy": SANDBOX_POLICY})


def _activity(request: HttpRequest) -> dict[str, Any]:
    now, site, code = timezone.now(), own_site(), request.GET.get("invite", "")
    invite = live_invite(code, now=now)
    return {
        "site": site,
        "invite": invite,
        "invite_is_dead": code and not invite,
        "jobs": jobs_on_offer(site, request, invite)[:JOBS_LISTED],
        "online": online_visits(now=now).count(),
        "totals": public_totals(),
    }
