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
                ("name", models.CharField(max_length=200)),
                ("format", models.CharField(max_length=10)),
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
                ("records", models.BigIntegerField(default=0)),
                ("size", models.BigIntegerField(default=0)),
                ("stored_size", models.BigIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "trusted_group",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="auth.group"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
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
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="datasets.dataset",
                    ),
                ),
            ],
        ),
    ]
