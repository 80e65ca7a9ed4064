import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Leftover",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("folder", models.TextField()),
                ("discarded_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Dataset",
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
                (
                    "audience",
                    models.CharField(
                        choices=[
                            ("server", "Server only"),
                            ("trusted", "Trusted volunteers"),
                            ("public", "Any visitor"),
                        ],
                        help_text="Volunteers can read the data that they compute on.",
                        max_length=10,
                    ),
                ),
                (
                    "format",
                    models.CharField(
                        choices=[
                            ("lines", "Lines of text"),
                            ("csv", "CSV"),
                            ("jsonl", "JSON Lines"),
                            ("range", "Range of numbers"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "encoding",
                    models.CharField(
                        blank=True, help_text="Such as windows-1252. Left empty, it is UTF-8.", max_length=40
                    ),
                ),
                (
                    "delimiter",
                    models.CharField(
                        blank=True,
                        help_text="One character, or “tab”. Left empty, the header shows it.",
                        max_length=10,
                    ),
                ),
                (
                    "header_line",
                    models.PositiveIntegerField(default=1, help_text="The line that names the columns."),
                ),
                (
                    "pad_rows",
                    models.BooleanField(default=False, help_text="Fill short rows up with empty cells."),
                ),
                ("chunk_size", models.PositiveIntegerField(default=4194304, help_text="In bytes.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("uploading", "Uploading"),
                            ("partitioning", "Partitioning"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="uploading",
                        max_length=12,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "active_at",
                    models.DateTimeField(auto_now_add=True, help_text="The last piece or change of state."),
                ),
                (
                    "keeps_upload",
                    models.BooleanField(default=False, help_text="The files are still stored as they came."),
                ),
                ("passes", models.IntegerField(default=0, help_text="How often partitioning has begun.")),
                ("upload_size", models.BigIntegerField(default=0)),
                (
                    "read_size",
                    models.BigIntegerField(default=0, help_text="How much of the upload is partitioned."),
                ),
                ("records", models.BigIntegerField(default=0)),
                ("chunk_count", models.IntegerField(default=0, verbose_name="chunks")),
                ("size", models.BigIntegerField(default=0, help_text="Of all chunks, unpacked.")),
                ("stored_size", models.BigIntegerField(default=0)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "shared_with",
                    models.ForeignKey(
                        blank=True,
                        help_text="Owners in this group may read the dataset and run jobs on it.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
                (
                    "trusted_group",
                    models.ForeignKey(
                        help_text="Who counts as a trusted volunteer.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("file", models.TextField()),
                ("columns", models.JSONField(null=True)),
                ("first_line", models.BigIntegerField()),
                ("first_record", models.BigIntegerField()),
                ("records", models.BigIntegerField()),
                ("size", models.IntegerField()),
                ("stored_size", models.IntegerField()),
                ("stored_name", models.TextField(blank=True)),
                ("format_version", models.SmallIntegerField(default=1)),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="datasets.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("name", models.CharField(max_length=500)),
                ("size", models.BigIntegerField()),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="datasets.dataset",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="UploadPiece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("offset", models.BigIntegerField()),
                ("size", models.BigIntegerField()),
                ("stored_name", models.TextField()),
                (
                    "file",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="datasets.sourcefile",
                    ),
                ),
            ],
            options={
                "ordering": ["offset"],
            },
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(
                condition=models.Q(("keeps_upload", True)), fields=["state"], name="unsettled_datasets"
            ),
        ),
        migrations.AddConstraint(
            model_name="chunk",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="one_chunk_a_number"),
        ),
        migrations.AddConstraint(
            model_name="sourcefile",
            constraint=models.UniqueConstraint(fields=("dataset", "number"), name="one_file_a_number"),
        ),
        migrations.AddConstraint(
            model_name="uploadpiece",
            constraint=models.UniqueConstraint(fields=("file", "offset"), name="one_piece_an_offset"),
        ),
    ]
