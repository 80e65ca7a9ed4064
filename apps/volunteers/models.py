from django.db import models


class Site(models.Model):
    name = models.CharField(max_length=200)


class Volunteer(models.Model):
    streak = models.IntegerField(default=0, editable=False)
    rests_until = models.DateTimeField(null=True, editable=False)


class Visit(models.Model):
    volunteer = models.ForeignKey(Volunteer, on_delete=models.CASCADE, related_name="visits")
    network = models.CharField(max_length=20)
    started_at = models.DateTimeField(auto_now_add=True)
    seen_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
