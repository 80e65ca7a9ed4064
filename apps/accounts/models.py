from django.conf import settings
from django.db import models


class Token(models.Model):
    """Lets a program act as its user. Only a hash of the secret is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, help_text="Where it is used, such as “laptop” or “nightly run”.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    begins_with = models.CharField(max_length=12, editable=False)
    created_at = models.DateTimeField("created", auto_now_add=True)
    expires_at = models.DateTimeField(
        "expires", null=True, blank=True, help_text="Leave empty to keep it until you revoke it."
    )
    used_on = models.DateField("last used", null=True, editable=False)

    # Set on a token that has just been made, and never stored.
    secret = ""

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name
