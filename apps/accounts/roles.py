"""The groups that exist from the first start, and what their members may do in the admin and the API."""

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

from apps.accounts.trust import TRUSTED_VOLUNTEERS

JOB_OWNERS = "Job owners"
SITE_MANAGERS = "Site managers"
FEEDBACK_REVIEWERS = "Feedback reviewers"

MANAGE = ("view", "add", "change", "delete")

# A permission opens a kind of page. Which rows it shows is up to each app's access rules.
PERMISSIONS: dict[str, dict[str, tuple[str, ...]]] = {
    JOB_OWNERS: {
        "jobs.job": MANAGE,
        "datasets.dataset": MANAGE,
        "accounts.token": ("view", "add", "delete"),
    },
    SITE_MANAGERS: {"volunteers.site": MANAGE, "volunteers.volunteer": ("view", "change")},
    FEEDBACK_REVIEWERS: {"feedback.answer": ("view", "change"), "feedback.comment": ("view", "change")},
    TRUSTED_VOLUNTEERS: {},
}


def create_roles(**_signal: object) -> None:
    """Runs after every migration. It only adds, so permissions that an admin gave a group stay."""
    for name, models in PERMISSIONS.items():
        group, _ = Group.objects.get_or_create(name=name)
        for label, actions in models.items():
            app, model = label.split(".")
            # Django makes an app's permissions on that app's own signal, which may come after this one.
            create_permissions(apps.get_app_config(app), verbosity=0)
            codenames = [f"{action}_{model}" for action in actions]
            group.permissions.add(
                *Permission.objects.filter(content_type__app_label=app, codename__in=codenames)
            )
