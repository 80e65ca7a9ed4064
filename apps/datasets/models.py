from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models

from barnraise.claims import Claimable


class Audience(models.TextChoices):
    """Who may read the data, from the narrowest to the widest."""

    SERVER = "server", "Server only"
    TRUSTED = "trusted", "Trusted volunteers"
    PUBLIC = "public", "Any visitor"


class Dataset(Claimable):
    class State(models.TextChoices):
        UPLOADING = "uploading"
        PARTITIONING = "partitioning"
        READY = "ready"
        FAILED = "failed"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
    name = models.CharField(max_length=200)
    format = models.CharField(max_length=10)
    audience = models.CharField(max_length=10, choices=Audience)
    trusted_group = models.ForeignKey(Group, on_delete=models.PROTECT, related_name="+")
    state = models.CharField(max_length=12, choices=State, default=State.UPLOADING)
    error = models.TextField(blank=True)
    records = models.BigIntegerField(default=0)
    size = models.BigIntegerField(default=0)
    stored_size = models.BigIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)


class Chunk(models.Model):
    dataset = models.ForeignKey(Dataset, on_delete=models.CASCADE, related_name="chunks")
    number = models.IntegerField()
    file = models.TextField()
    columns = models.JSONField(null=True)
    first_line = models.BigIntegerField()
    first_record = models.BigIntegerField()
    records = models.BigIntegerField()
    size = models.IntegerField()
    stored_size = models.IntegerField()
    stored_name = models.TextField(blank=True)
