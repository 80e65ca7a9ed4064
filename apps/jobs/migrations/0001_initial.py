from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "by",
                    models.CharField(
                        choices=[("server", "Server"), ("trusted", "Trusted"), ("anonymous", "Anonymous")],
                        max_length=10,
                    ),
                ),
                ("network", models.CharField(blank=True, max_length=20)),
                (
                    "host",
                    models.CharField(blank=True, help_text="The server worker's machine.", max_length=200),
                ),
                ("as_partner", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("open", "being computed"),
                            ("returned", "awaits confirmation"),
                            ("accepted", "Accepted"),
                            ("confirmed", "confirmed the accepted result"),
                            ("rejected", "differed from the server's result"),
                            ("erred", "Erred"),
                            ("expired", "Expired"),
                            ("abandoned", "given back"),
                            ("unneeded", "no longer needed"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("leased_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                (
                    "deadline",
                    models.DateTimeField(
                        help_text="No renewal goes past it. The server has none.", null=True
                    ),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                ("records", models.BigIntegerField()),
                (
                    "bytes_served",
                    models.IntegerField(default=0, help_text="Its share of the lease's download."),
                ),
                (
                    "bytes_saved",
                    models.IntegerField(default=0, help_text="What the jobs riding with it paid for."),
                ),
                ("digest", models.CharField(blank=True, max_length=64)),
                (
                    "output",
                    models.BinaryField(help_text="A small result; a large one is in storage.", null=True),
                ),
                ("output_name", models.TextField(blank=True)),
                (
                    "checksums",
                    models.JSONField(help_text="Of each reduce part of a result in storage.", null=True),
                ),
                ("counters", models.JSONField(null=True)),
                ("skipped_count", models.IntegerField(default=0)),
                ("request_ms", models.FloatField(null=True)),
                ("init_ms", models.FloatField(null=True)),
                ("map_ms", models.FloatField(null=True)),
                ("group_ms", models.FloatField(null=True)),
                ("combine_ms", models.FloatField(null=True)),
                ("upload_ms", models.FloatField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("claim", models.UUIDField(editable=False, null=True)),
                ("claimed_until", models.DateTimeField(editable=False, null=True)),
                (
                    "lapses",
                    models.IntegerField(
                        default=0, editable=False, help_text="Claims in a row that were not given back."
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("purpose", models.CharField(blank=True, help_text="Volunteers read this.", max_length=500)),
                ("code", models.TextField()),
                ("params", models.JSONField(blank=True, default=dict)),
                ("seed", models.IntegerField(default=0)),
                ("skip_bad", models.PositiveIntegerField(default=0, verbose_name="bad records to skip")),
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("server", "Server only"),
                            ("trusted", "Trusted volunteers"),
                            ("public", "Any visitor"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "server",
                    models.CharField(
                        choices=[
                            ("fallback", "Computes while no volunteer does"),
                            ("always", "Computes beside the volunteers"),
                            ("checks-only", "Only checks and reduces"),
                        ],
                        default="fallback",
                        max_length=12,
                    ),
                ),
                (
                    "verify",
                    models.CharField(
                        choices=[
                            ("confirm", "Confirm every anonymous result"),
                            ("spot-check", "Spot-check volunteers who have been right"),
                        ],
                        default="confirm",
                        max_length=10,
                    ),
                ),
                ("priority", models.SmallIntegerField(default=0, help_text="Higher goes first.")),
                ("start_at", models.DateTimeField(blank=True, null=True)),
                ("finish_by", models.DateTimeField(blank=True, null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("preparing", "Preparing"),
                            ("scheduled", "Scheduled"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("reducing", "Reducing"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="preparing",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("parts", models.SmallIntegerField(default=0)),
                (
                    "entry_records",
                    models.BigIntegerField(help_text="The most records in one schedule entry.", null=True),
                ),
                ("entries_total", models.IntegerField(default=0)),
                (
                    "output_bytes",
                    models.BigIntegerField(default=0, help_text="The estimated size of all map output."),
                ),
                ("log", models.TextField(blank=True, help_text="What the sample wrote with console.log.")),
                ("record_ms", models.FloatField(default=0, help_text="What one record costs a server core.")),
                (
                    "observed_ms",
                    models.FloatField(
                        default=0, help_text="What one costs the workers that it has had lately."
                    ),
                ),
                ("joined_at_chunk", models.IntegerField(default=0)),
                ("entries_done", models.IntegerField(default=0)),
                ("done_by_volunteers", models.IntegerField(default=0)),
                ("bytes_served", models.BigIntegerField(default=0)),
                ("bytes_saved", models.BigIntegerField(default=0)),
                ("counters", models.JSONField(default=dict)),
                ("skipped_count", models.IntegerField(default=0)),
                (
                    "usage_ms",
                    models.FloatField(default=0, help_text="Recent computing time, fading since `usage_at`."),
                ),
                ("usage_at", models.DateTimeField(null=True)),
                (
                    "helped_at",
                    models.DateTimeField(help_text="When volunteers last spared the server work.", null=True),
                ),
                (
                    "hurried",
                    models.BooleanField(default=False, help_text="The server joined in to meet `finish_by`."),
                ),
                (
                    "skipped",
                    models.JSONField(default=list, help_text="A message for each record that was skipped."),
                ),
                ("answer_name", models.TextField(blank=True)),
                ("answer_size", models.BigIntegerField(default=0)),
                ("answer_rows", models.BigIntegerField(default=0)),
                ("answer_format", models.SmallIntegerField(default=1)),
                ("tidied", models.BooleanField(default=False, help_text="Its intermediate files are gone.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReducePart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("claim", models.UUIDField(editable=False, null=True)),
                ("claimed_until", models.DateTimeField(editable=False, null=True)),
                (
                    "lapses",
                    models.IntegerField(
                        default=0, editable=False, help_text="Claims in a row that were not given back."
                    ),
                ),
                ("number", models.SmallIntegerField()),
                (
                    "stored_name",
                    models.TextField(blank=True, help_text="Its sorted output, once it is done."),
                ),
                ("checksum", models.BigIntegerField(default=0)),
                ("counters", models.JSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="ScheduleEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField(help_text="Its place in input order, from 0.")),
                ("chunk_number", models.IntegerField()),
                ("start", models.BigIntegerField()),
                ("stop", models.BigIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("leased", "Leased"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=8,
                    ),
                ),
                (
                    "needs",
                    models.CharField(
                        choices=[
                            ("anyone", "any worker"),
                            ("partner", "a second volunteer, to confirm it"),
                            ("trusted", "the server or a trusted volunteer, to confirm it"),
                            ("server", "the server"),
                        ],
                        default="anyone",
                        max_length=8,
                    ),
                ),
                ("partner_network", models.CharField(blank=True, max_length=20)),
                ("partner_until", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name_plural": "schedule entries",
            },
        ),
        migrations.CreateModel(
            name="ServerWorker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("cores", models.SmallIntegerField()),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="SideFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "stored_name",
                    models.TextField(help_text="Stored as gzip, so that every worker notices damage."),
                ),
                ("size", models.IntegerField()),
                ("stored_size", models.IntegerField()),
            ],
        ),
    ]
