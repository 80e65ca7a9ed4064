"""What the embedded script learns before it asks a visitor: who asks, for what, and whether they may help."""

from django.http import HttpRequest
from django.utils import timezone

from apps.jobs.access import jobs_open_to
from apps.jobs.models import Job
from apps.volunteers.browsers import why_filtered
from apps.volunteers.bundles import bundle_url, version_of
from apps.volunteers.consent import TERM
from apps.volunteers.models import DEFAULT_EFFORT, BrowserRule, Invite, Site
from apps.volunteers.trust import access_before_consent, live_invite
from apps.volunteers.views import Reply, browser_behind, site_endpoint

JOBS_NAMED = 5


def jobs_on_offer(site: Site, request: HttpRequest, invite: Invite | None) -> list[Job]:
    return sorted(jobs_open_to(access_before_consent(site, request, invite)), key=lambda job: -job.priority)


@site_endpoint
def offer(request: HttpRequest, site: Site) -> Reply:
    if not site.enabled:
        return {"enabled": False}
    jobs = jobs_on_offer(site, request, live_invite(request.POST.get("invite", ""), now=timezone.now()))
    filtered = why_filtered(browser_behind(request), BrowserRule.objects.all())
    return {
        "enabled": True,
        "name": site.name,
        "purpose": site.purpose,
        "asks": site.asks,
        "days": TERM.days,
        "effort": DEFAULT_EFFORT,
        "jobs": [{"name": job.name, "purpose": job.purpose} for job in jobs[:JOBS_NAMED]],
        "moreJobs": len(jobs[JOBS_NAMED:]),
        "filtered": filtered and {"step": filtered.reason, "message": filtered.message},
        "scripts": {
            "controls": bundle_url("volunteer-controls"),
            "engine": bundle_url("volunteer-engine"),
            "frame": f"/volunteer/frame/?v={version_of('volunteer-frame', 'job-worker')}",
            "survey": bundle_url("survey") if site.survey else None,
        },
    }
