import secrets

from django.conf import settings
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q

DEFAULT_EFFORT = 40


def new_key() -> str:
    return secrets.token_hex(12)


class Site(models.Model):
    """A place where visitors are asked to help: a site that embeds the script, or our own pages."""

    class Asks(models.TextChoices):
        WITH_WORK = "with-work", "Only while there is work"
        ALWAYS = "always", "Whether or not there is work"
        ON_REQUEST = "on-request", "Only when the page calls Barnraise.ask()"

    name = models.CharField(max_length=200, help_text="Visitors read this as who is asking.")
    purpose = models.TextField(
        max_length=500, help_text="Why you ask. If you change it, every visitor is asked again."
    )
    origins = models.TextField(
        "allowed origins", help_text="One a line, such as https://www.example.org. Any other is refused."
    )
    owners = models.ManyToManyField(
        settings.AUTH_USER_MODEL,
        related_name="served_by_sites",
        verbose_name="works for",
        help_text="Its visitors compute these owners' public jobs, and no others.",
    )
    managers = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="managed_sites")
    asks = models.CharField(max_length=10, choices=Asks, default=Asks.WITH_WORK)
    survey = models.BooleanField(default=False, help_text="Offer the survey when a volunteer stops.")
    enabled = models.BooleanField(default=True, help_text="When off, nobody is asked and all work ends.")
    key = models.CharField(max_length=24, unique=True, default=new_key, editable=False)
    own = models.BooleanField(default=False, editable=False, help_text="Barnraise's own pages.")

    class Meta:
        ordering = ["-own", "name"]
        constraints = [models.UniqueConstraint(fields=["own"], condition=Q(own=True), name="one_own_site")]

    def __str__(self) -> str:
        return self.name


class Invite(models.Model):
    """A link that makes whoever opens it a trusted volunteer of a group, until it is revoked."""

    label = models.CharField(max_length=200, help_text="Who gets this link. Only staff see it.")
    group = models.ForeignKey(
        Group,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="Holders can read this group's trusted data. Their results go unchecked.",
    )
    code = models.CharField(max_length=24, unique=True, default=new_key, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "invite link"

    def __str__(self) -> str:
        return self.label


class Volunteer(models.Model):
    """A person's browser on one site, from the moment they agree to help."""

    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="volunteers")
    token_digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    network = models.CharField(max_length=20, help_text="A keyed hash of the network it registered from.")
    browser = models.CharField(max_length=40)
    browser_version = models.PositiveIntegerField("version", default=0)
    system = models.CharField(max_length=40)
    effort = models.SmallIntegerField(default=DEFAULT_EFFORT, help_text="Per cent of the processor.")

    agreed_purpose = models.TextField()
    agreed_at = models.DateTimeField()
    consent_until = models.DateTimeField()
    blocked = models.BooleanField(default=False, help_text="A blocked volunteer gets no work.")

    # A member is trusted only while the session lasts, so signing out ends it.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+")
    session = models.ForeignKey(Session, null=True, on_delete=models.SET_NULL, related_name="+")
    invite = models.ForeignKey(Invite, null=True, on_delete=models.SET_NULL, related_name="holders")

    streak = models.IntegerField(default=0, editable=False)
    rests_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        indexes = [models.Index(fields=["network", "created_at"], name="registrations_by_network")]

    def __str__(self) -> str:
        return f"Volunteer {self.pk}"


class Visit(models.Model):
    """One socket. It copies the browser and effort, which may differ at the volunteer's next visit."""

    volunteer = models.ForeignKey(Volunteer, on_delete=models.CASCADE, related_name="visits")
    network = models.CharField(max_length=20)
    browser = models.CharField(max_length=40, default="Other")
    browser_version = models.PositiveIntegerField(default=0)
    system = models.CharField(max_length=40, default="Other")
    effort = models.SmallIntegerField(default=DEFAULT_EFFORT, help_text="Per cent of the processor.")
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    available = models.BooleanField(default=True, help_text="It is neither paused nor silent.")

    class Meta:
        indexes = [models.Index(fields=["network"], condition=Q(ended_at=None), name="open_visits")]

    def __str__(self) -> str:
        return f"visit {self.pk}"


class BrowserRule(models.Model):
    """The oldest version of a browser or system that may take part."""

    class Kind(models.TextChoices):
        BROWSER = "browser"
        SYSTEM = "system"

    kind = models.CharField(max_length=8, choices=Kind, default=Kind.BROWSER)
    family = models.CharField(max_length=40, help_text="As the list of volunteers names it, such as Firefox.")
    minimum = models.CharField(
        "minimum version",
        max_length=12,
        blank=True,
        validators=[RegexValidator(r"^[0-9]+(\.[0-9]+)?\Z", "Give a version such as 115 or 16.4.")],
        help_text="Leave it empty to turn every version away.",
    )

    class Meta:
        ordering = ["kind", "family"]
        constraints = [models.UniqueConstraint(fields=["kind", "family"], name="one_rule_a_family")]

    def __str__(self) -> str:
        return f"{self.family} {self.minimum} or newer" if self.minimum else f"No {self.family}"


class FunnelCount(models.Model):
    """How often one thing happened to a site's visitors on one day. It names nobody."""

    class Step(models.TextChoices):
        OFFERED = "offered"
        ACCEPTED = "accepted"
        DECLINED = "declined"
        PHONE = "phone"
        TABLET = "tablet"
        BOT = "bot"
        BROWSER = "browser", "Outdated browser"
        SYSTEM = "system", "Outdated system"
        FEATURES = "features", "Missing features"

    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="funnel", db_index=False)
    day = models.DateField()
    step = models.CharField(max_length=10, choices=Step)
    count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site", "day", "step"], name="one_count_a_day")]

    def __str__(self) -> str:
        return f"{self.count} {self.step} on {self.day}"
