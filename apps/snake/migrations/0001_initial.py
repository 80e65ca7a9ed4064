import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("feedback", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("game", models.UUIDField(editable=False, unique=True)),
                ("network", models.CharField(editable=False, max_length=20)),
                ("name", models.CharField(max_length=20)),
                ("apples", models.PositiveSmallIntegerField()),
                ("published_at", models.DateTimeField()),
                (
                    "answer",
                    models.OneToOneField(
                        editable=False, on_delete=django.db.models.deletion.CASCADE, to="feedback.answer"
                    ),
                ),
            ],
            options={
                "verbose_name": "high score",
                "ordering": ["-apples", "published_at"],
                "indexes": [
                    models.Index(fields=["-apples", "published_at"], name="best_scores"),
                    models.Index(fields=["network", "published_at"], name="scores_by_network"),
                ],
            },
        ),
    ]
