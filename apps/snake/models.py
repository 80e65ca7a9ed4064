from django.db import models

from apps.feedback.models import Answer


class Score(models.Model):
    """A player's best game. A player is known by their survey answer, so "forget me" takes both."""

    answer = models.OneToOneField(Answer, on_delete=models.CASCADE, editable=False)
    game = models.UUIDField(unique=True, editable=False)
    network = models.CharField(max_length=20, editable=False)
    name = models.CharField(max_length=20)
    apples = models.PositiveSmallIntegerField()
    published_at = models.DateTimeField()

    class Meta:
        verbose_name = "high score"
        ordering = ["-apples", "published_at"]
        indexes = [
            models.Index(fields=["-apples", "published_at"], name="best_scores"),
            models.Index(fields=["network", "published_at"], name="scores_by_network"),
        ]

    def __str__(self) -> str:
        return f"{self.name}: {self.apples}"
