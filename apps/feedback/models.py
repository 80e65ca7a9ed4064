from django.db import models

from apps.volunteers.models import Site, Volunteer


class Smoothness(models.IntegerChoices):
    UNUSABLE = 0, "Unusable"
    VERY_JERKY = 1, "Very jerky"
    JERKY = 2, "Often jerky"
    UNEVEN = 3, "Uneven"
    HICCUPS = 4, "A few hiccups"
    SMOOTH = 5, "Smooth"
    PERFECT = 6, "Perfectly smooth"


class Opinion(models.IntegerChoices):
    UNACCEPTABLE = 0, "Unacceptable"
    POINTLESS = 1, "I do not see the point"
    IF_INFORMED = 2, "Tolerable if I am told"
    NEUTRAL = 3, "Neither good nor bad"
    IF_UNNOTICED = 4, "Fine if it does not disturb me"
    FOR_RESEARCH = 5, "Good for research"
    EXCELLENT = 6, "Excellent, for any purpose"


QUESTIONS: dict[str, tuple[str, type[models.IntegerChoices]]] = {
    "smoothness": ("How smoothly did the page run?", Smoothness),
    "opinion": ("What do you think of lending your computer?", Opinion),
}


class Answer(models.Model):
    """One visitor's answers to the survey."""

    class Part(models.TextChoices):
        HELPED = "helped"
        DECLINED = "declined"
        FILTERED = "filtered", "Filtered out"
        UNASKED = "unasked", "Not asked"

    class Review(models.TextChoices):
        NEW = "new"
        REVIEWED = "reviewed"
        FLAGGED = "flagged"

    site = models.ForeignKey(Site, on_delete=models.CASCADE, related_name="answers")
    token_digest = models.CharField(max_length=64, unique=True, editable=False)
    volunteer = models.OneToOneField(Volunteer, null=True, on_delete=models.CASCADE, editable=False)
    network = models.CharField(max_length=20, editable=False)
    created_at = models.DateTimeField("date", auto_now_add=True)

    smoothness = models.SmallIntegerField(choices=Smoothness)
    opinion = models.SmallIntegerField(choices=Opinion)
    comment = models.TextField(max_length=2000, blank=True)

    part = models.CharField("participation", max_length=8, choices=Part)
    browser = models.CharField(max_length=40)
    browser_version = models.PositiveIntegerField("version", default=0)
    system = models.CharField(max_length=40)
    effort = models.SmallIntegerField(null=True, blank=True, help_text="Per cent of the processor.")
    frame_rate = models.FloatField(null=True, blank=True, help_text="Frames a second, as the page measured.")

    review = models.CharField(max_length=8, choices=Review, default=Review.NEW)
    note = models.CharField(max_length=500, blank=True, help_text="For other reviewers.")

    class Meta:
        verbose_name = "survey answer"
        ordering = ["-pk"]
        indexes = [models.Index(fields=["network", "created_at"], name="answers_by_network")]

    def __str__(self) -> str:
        return f"Answer {self.pk}"


class Comment(Answer):
    """The inbox: the answers that have a comment."""

    class Meta:
        proxy = True
