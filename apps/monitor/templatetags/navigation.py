"""The admin's side rail: the pages that this user may open, grouped by what they are for."""

from typing import Any, NamedTuple

from django import template
from django.urls import reverse

register = template.Library()

# By app, in the rail's order. Any other app comes last, under "Access".
HEADINGS = {
    "jobs": "",
    "datasets": "",
    "monitor": "",
    "volunteers": "Volunteers",
    "feedback": "Visitors",
    "snake": "Visitors",
}


class Link(NamedTuple):
    name: str
    url: str
    current: bool


@register.simple_tag(takes_context=True)
def navigation(context: dict[str, Any]) -> dict[str, list[Link]]:
    path, home = context["request"].path, reverse("admin:index")
    apps = {app["app_label"]: app for app in context["available_apps"]}
    sections = {"": [Link("Overview", home, path == home)]}
    for label in dict.fromkeys([*HEADINGS, *apps]):
        for model in apps.get(label, {}).get("models", []):
            if url := model["admin_url"]:
                link = Link(model["name"], url, path.startswith(url))
                sections.setdefault(HEADINGS.get(label, "Access"), []).append(link)
    return sections
