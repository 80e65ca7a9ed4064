from apps.jobs.models import Attempt


class Analytics(Attempt):
    """Gives the analytics pages their place in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = "analytics"
