import math
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q

from apps.datasets.models import Audience, Chunk, Dataset
from apps.volunteers.models import Visit, Volunteer
from barnraise.claims import Claimable

ANSWER_FORMAT = 1
USAGE_HALF_LIFE = timedelta(seconds=30)


class Job(Claimable):
    class State(models.TextChoices):
        PREPARING = "preparing"
        SCHEDULED = "scheduled"
        RUNNING = "running"
        PAUSED = "paused"
        REDUCING = "reducing"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Server(models.TextChoices):
        FALLBACK = "fallback", "Computes while no volunteer does"
        ALWAYS = "always", "Computes beside the volunteers"
        CHECKS_ONLY = "checks-only", "Only checks and reduces"

    class Verify(models.TextChoices):
        CONFIRM = "confirm", "Confirm every anonymous result"
        SPOT_CHECK = "spot-check", "Spot-check volunteers who have been right"

    ENDED = (State.DONE, State.FAILED, State.CANCELLED)

    # What the owner asked for.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
    dataset = models.ForeignKey(Dataset, on_delete=models.PROTECT, related_name="jobs")
    name = models.CharField(max_length=200)
    purpose = models.CharField(max_length=500, blank=True, help_text="Volunteers read this.")
    code = models.TextField()
    params = models.JSONField(default=dict, blank=True)
    seed = models.IntegerField(default=0)
    skip_bad = models.PositiveIntegerField("bad records to skip", default=0)
    audience = models.CharField(max_length=10, choices=Audience)
    trusted_group = models.ForeignKey(Group, on_delete=models.PROTECT, related_name="+")
    server = models.CharField(max_length=12, choices=Server, default=Server.FALLBACK)
    verify = models.CharField(max_length=10, choices=Verify, default=Verify.CONFIRM)
    priority = models.SmallIntegerField(default=0, help_text="Higher goes first.")
    start_at = models.DateTimeField(null=True, blank=True)
    finish_by = models.DateTimeField(null=True, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.PREPARING, db_index=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    # What the preflight found. `parts` is 0 until it has run.
    parts = models.SmallIntegerField(default=0)
    entry_records = models.BigIntegerField(null=True, help_text="The most records in one schedule entry.")
    entries_total = models.IntegerField(default=0)
    output_bytes = models.BigIntegerField(default=0, help_text="The estimated size of all map output.")
    log = models.TextField(blank=True, help_text="What the sample wrote with console.log.")

    # Kept up to date under the job's row lock.
    record_ms = models.FloatField(default=0, help_text="What one record costs a server core.")
    observed_ms = models.FloatField(default=0, help_text="What one costs the workers that it has had lately.")
    joined_at_chunk = models.IntegerField(default=0)
    entries_done = models.IntegerField(default=0)
    done_by_volunteers = models.IntegerField(default=0)
    bytes_served = models.BigIntegerField(default=0)
    bytes_saved = models.BigIntegerField(default=0)
    counters = models.JSONField(default=dict)
    skipped_count = models.IntegerField(default=0)
    usage_ms = models.FloatField(default=0, help_text="Recent computing time, fading since `usage_at`.")
    usage_at = models.DateTimeField(null=True)
    helped_at = models.DateTimeField(null=True, help_text="When volunteers last spared the server work.")
    hurried = models.BooleanField(default=False, help_text="The server joined in to meet `finish_by`.")

    skipped = models.JSONField(default=list, help_text="A message for each record that was skipped.")
    answer_name = models.TextField(blank=True)
    answer_size = models.BigIntegerField(default=0)
    answer_rows = models.BigIntegerField(default=0)
    answer_format = models.SmallIntegerField(default=ANSWER_FORMAT)
    tidied = models.BooleanField(default=False, help_text="Its intermediate files are gone.")

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        return f"jobs/{self.pk}"

    @property
    def scratch_folder(self) -> str:
        return f"{self.folder}/scratch"

    @property
    def answer_folder(self) -> str:
        return f"{self.folder}/answer"

    @property
    def done_by_server(self) -> int:
        return self.entries_done - self.done_by_volunteers

    @property
    def entry_ms(self) -> float:
        """What an average schedule entry costs one core."""
        return self.record_ms * self.dataset.records / max(self.entries_total, 1)

    def usage(self, *, now: datetime) -> float:
        if self.usage_at is None:
            return 0
        return self.usage_ms * math.pow(0.5, max((now - self.usage_at) / USAGE_HALF_LIFE, 0))


class SideFile(models.Model):
    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="side_files")
    name = models.CharField(max_length=200)
    stored_name = models.TextField(help_text="Stored as gzip, so that every worker notices damage.")
    size = models.IntegerField()
    stored_size = models.IntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "name"], name="one_side_file_a_name")]

    def __str__(self) -> str:
        return self.name


class ScheduleEntry(models.Model):
    """One job's work on a range of one chunk's records: a cell of the grid."""

    class State(models.TextChoices):
        WAITING = "waiting"
        LEASED = "leased"
        DONE = "done"
        FAILED = "failed"

    class Needs(models.TextChoices):
        ANYONE = "anyone", "any worker"
        PARTNER = "partner", "a second volunteer, to confirm it"
        TRUSTED = "trusted", "the server or a trusted volunteer, to confirm it"
        SERVER = "server", "the server"

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="entries", db_index=False)
    number = models.IntegerField(help_text="Its place in input order, from 0.")
    chunk = models.ForeignKey(Chunk, on_delete=models.DO_NOTHING, db_constraint=False, db_index=False)
    chunk_number = models.IntegerField()
    start = models.BigIntegerField()
    stop = models.BigIntegerField()
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    needs = models.CharField(max_length=8, choices=Needs, default=Needs.ANYONE)
    partner_network = models.CharField(max_length=20, blank=True)
    partner_until = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "schedule entries"
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_entry_a_cell")]
        indexes = [
            # Serves a job's next entries in scan order, and the jobs that ride along on a chunk.
            models.Index(
                fields=["job", "chunk_number", "number"],
                condition=Q(state="waiting", needs="anyone"),
                name="entries_to_scan",
            ),
            models.Index(
                fields=["job", "needs", "partner_network"],
                condition=Q(state="waiting") & ~Q(needs="anyone"),
                name="entries_to_check",
            ),
        ]

    def __str__(self) -> str:
        return f"entry {self.number} of job {self.job_id}"


class Attempt(models.Model):
    """One worker's try at one schedule entry."""

    class By(models.TextChoices):
        SERVER = "server"
        TRUSTED = "trusted"
        ANONYMOUS = "anonymous"

    class Outcome(models.TextChoices):
        OPEN = "open", "being computed"
        RETURNED = "returned", "awaits confirmation"
        ACCEPTED = "accepted"
        CONFIRMED = "confirmed", "confirmed the accepted result"
        REJECTED = "rejected", "differed from the server's result"
        ERRED = "erred"
        EXPIRED = "expired"
        ABANDONED = "abandoned", "given back"
        UNNEEDED = "unneeded", "no longer needed"

    STANDING = (Outcome.RETURNED, Outcome.ACCEPTED, Outcome.CONFIRMED)
    PHASES = ("request", "init", "map", "group", "combine", "upload")

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="attempts", db_index=False)
    entry = models.ForeignKey(ScheduleEntry, on_delete=models.CASCADE, related_name="attempts")
    by = models.CharField(max_length=10, choices=By)
    # Both ids outlive "forget me" as bare numbers, so forgetting cannot shield a forged result from redoing.
    volunteer = models.ForeignKey(
        Volunteer, null=True, on_delete=models.DO_NOTHING, db_constraint=False, related_name="attempts"
    )
    visit = models.ForeignKey(
        Visit, null=True, on_delete=models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    network = models.CharField(max_length=20, blank=True)
    host = models.CharField(max_length=200, blank=True, help_text="The server worker's machine.")
    as_partner = models.BooleanField(default=False)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.OPEN)
    error = models.TextField(blank=True)

    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    deadline = models.DateTimeField(null=True, help_text="No renewal goes past it. The server has none.")
    finished_at = models.DateTimeField(null=True)
    records = models.BigIntegerField()
    bytes_served = models.IntegerField(default=0, help_text="Its share of the lease's download.")
    bytes_saved = models.IntegerField(default=0, help_text="What the jobs riding with it paid for.")

    digest = models.CharField(max_length=64, blank=True)
    output = models.BinaryField(null=True, help_text="A small result; a large one is in storage.")
    output_name = models.TextField(blank=True)
    checksums = models.JSONField(null=True, help_text="Of each reduce part of a result in storage.")
    counters = models.JSONField(null=True)
    skipped_count = models.IntegerField(default=0)

    request_ms = models.FloatField(null=True)
    init_ms = models.FloatField(null=True)
    map_ms = models.FloatField(null=True)
    group_ms = models.FloatField(null=True)
    combine_ms = models.FloatField(null=True)
    upload_ms = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["entry"], condition=Q(outcome="accepted"), name="one_accepted_attempt"
            )
        ]
        indexes = [
            # Serves expiry and the search for stragglers.
            models.Index(fields=["job", "leased_at"], condition=Q(outcome="open"), name="open_attempts"),
            # Serves the sample that statistics are taken from, and any other search by job.
            models.Index(fields=["job", "id"], name="attempts_by_job"),
            # Serves a job's current rate, for the forecast.
            models.Index(
                fields=["job", "finished_at"], condition=Q(outcome="accepted"), name="accepted_attempts"
            ),
        ]

    def __str__(self) -> str:
        return f"attempt {self.pk}"


class Exclusion(models.Model):
    """A volunteer who gets no more of a job, after an error or a result that the server contradicted."""

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="exclusions", db_index=False)
    volunteer = models.ForeignKey(
        Volunteer, on_delete=models.DO_NOTHING, db_constraint=False, related_name="exclusions"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "volunteer"], name="one_exclusion")]

    def __str__(self) -> str:
        return f"volunteer {self.volunteer_id} left job {self.job_id}"


class ReducePart(Claimable):
    """One hash partition of a job's keys. The one numbered `job.parts` merges the others."""

    job = models.ForeignKey(Job, on_delete=models.CASCADE, related_name="reduce_parts", db_index=False)
    number = models.SmallIntegerField()
    stored_name = models.TextField(blank=True, help_text="Its sorted output, once it is done.")
    checksum = models.BigIntegerField(default=0)
    counters = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_reduce_a_part")]

    def __str__(self) -> str:
        return f"part {self.number} of job {self.job_id}"


class ServerWorker(models.Model):
    """A machine that runs Celery, as last heard from."""

    name = models.CharField(max_length=200, unique=True)
    cores = models.SmallIntegerField()
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def alive(cls, *, now: datetime) -> models.QuerySet["ServerWorker"]:
        return cls.objects.filter(seen_at__gte=now - timedelta(seconds=10))
