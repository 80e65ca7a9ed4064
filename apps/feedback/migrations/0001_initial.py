from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("network", models.CharField(editable=False, max_length=20)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="date")),
                (
                    "smoothness",
                    models.SmallIntegerField(
                        choices=[
                            (0, "Unusable"),
                            (1, "Very jerky"),
                            (2, "Often jerky"),
                            (3, "Uneven"),
                            (4, "A few hiccups"),
                            (5, "Smooth"),
                            (6, "Perfectly smooth"),
                        ]
                    ),
                ),
                (
                    "opinion",
                    models.SmallIntegerField(
                        choices=[
                            (0, "Unacceptable"),
                            (1, "I do not see the point"),
                            (2, "Tolerable if I am told"),
                            (3, "Neither good nor bad"),
                            (4, "Fine if it does not disturb me"),
                            (5, "Good for research"),
                            (6, "Excellent, for any purpose"),
                        ]
                    ),
                ),
                ("comment", models.TextField(blank=True, max_length=2000)),
                (
                    "part",
                    models.CharField(
                        choices=[
                            ("helped", "Helped"),
                            ("declined", "Declined"),
                            ("filtered", "Filtered out"),
                            ("unasked", "Not asked"),
                        ],
                        max_length=8,
                        verbose_name="participation",
                    ),
                ),
                ("browser", models.CharField(max_length=40)),
                ("browser_version", models.PositiveIntegerField(default=0, verbose_name="version")),
                ("system", models.CharField(max_length=40)),
                (
                    "effort",
                    models.SmallIntegerField(blank=True, help_text="Per cent of the processor.", null=True),
                ),
                (
                    "frame_rate",
                    models.FloatField(
                        blank=True, help_text="Frames a second, as the page measured.", null=True
                    ),
                ),
                (
                    "review",
                    models.CharField(
                        choices=[("new", "New"), ("reviewed", "Reviewed"), ("flagged", "Flagged")],
                        default="new",
                        max_length=8,
                    ),
                ),
                ("note", models.CharField(blank=True, help_text="For other reviewers.", max_length=500)),
            ],
            options={
                "verbose_name": "survey answer",
                "ordering": ["-pk"],
            },
        ),
    ]
