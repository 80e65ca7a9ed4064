import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import apps.volunteers.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("sessions", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="BrowserRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("browser", "Browser"), ("system", "System")],
                        default="browser",
                        max_length=8,
                    ),
                ),
                (
                    "family",
                    models.CharField(
                        help_text="As the list of volunteers names it, such as Firefox.", max_length=40
                    ),
                ),
                (
                    "minimum",
                    models.CharField(
                        blank=True,
                        help_text="Leave it empty to turn every version away.",
                        max_length=12,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]+(\\.[0-9]+)?\\Z", "Give a version such as 115 or 16.4."
                            )
                        ],
                        verbose_name="minimum version",
                    ),
                ),
            ],
            options={
                "ordering": ["kind", "family"],
                "constraints": [models.UniqueConstraint(fields=("kind", "family"), name="one_rule_a_family")],
            },
        ),
        migrations.CreateModel(
            name="Invite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "label",
                    models.CharField(help_text="Who gets this link. Only staff see it.", max_length=200),
                ),
                (
                    "code",
                    models.CharField(
                        default=apps.volunteers.models.new_key, editable=False, max_length=24, unique=True
                    ),
                ),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "group",
                    models.ForeignKey(
                        help_text="Holders can read this group's trusted data. Their results go unchecked.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="auth.group",
                    ),
                ),
            ],
            options={
                "verbose_name": "invite link",
            },
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(help_text="Visitors read this as who is asking.", max_length=200)),
                (
                    "purpose",
                    models.TextField(
                        help_text="Why you ask. If you change it, every visitor is asked again.",
                        max_length=500,
                    ),
                ),
                (
                    "origins",
                    models.TextField(
                        help_text="One a line, such as https://www.example.org. Any other is refused.",
                        verbose_name="allowed origins",
                    ),
                ),
                (
                    "asks",
                    models.CharField(
                        choices=[
                            ("with-work", "Only while there is work"),
                            ("always", "Whether or not there is work"),
                            ("on-request", "Only when the page calls Barnraise.ask()"),
                        ],
                        default="with-work",
                        max_length=10,
                    ),
                ),
                (
                    "survey",
                    models.BooleanField(default=False, help_text="Offer the survey when a volunteer stops."),
                ),
                (
                    "enabled",
                    models.BooleanField(
                        default=True, help_text="When off, nobody is asked and all work ends."
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        default=apps.volunteers.models.new_key, editable=False, max_length=24, unique=True
                    ),
                ),
                (
                    "own",
                    models.BooleanField(default=False, editable=False, help_text="Barnraise's own pages."),
                ),
                (
                    "managers",
                    models.ManyToManyField(
                        blank=True, related_name="managed_sites", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "owners",
                    models.ManyToManyField(
                        help_text="Its visitors compute these owners' public jobs, and no others.",
                        related_name="served_by_sites",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="works for",
                    ),
                ),
            ],
            options={
                "ordering": ["-own", "name"],
            },
        ),
        migrations.CreateModel(
            name="FunnelCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("offered", "Offered"),
                            ("accepted", "Accepted"),
                            ("declined", "Declined"),
                            ("phone", "Phone"),
                            ("tablet", "Tablet"),
                            ("bot", "Bot"),
                            ("browser", "Outdated browser"),
                            ("system", "Outdated system"),
                            ("features", "Missing features"),
                        ],
                        max_length=10,
                    ),
                ),
                ("count", models.BigIntegerField(default=0)),
                (
                    "site",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="funnel",
                        to="volunteers.site",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Volunteer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "network",
                    models.CharField(
                        help_text="A keyed hash of the network it registered from.", max_length=20
                    ),
                ),
                ("browser", models.CharField(max_length=40)),
                ("browser_version", models.PositiveIntegerField(default=0, verbose_name="version")),
                ("system", models.CharField(max_length=40)),
                ("effort", models.SmallIntegerField(default=40, help_text="Per cent of the processor.")),
                ("agreed_purpose", models.TextField()),
                ("agreed_at", models.DateTimeField()),
                ("consent_until", models.DateTimeField()),
                (
                    "blocked",
                    models.BooleanField(default=False, help_text="A blocked volunteer gets no work."),
                ),
                ("streak", models.IntegerField(default=0, editable=False)),
                ("rests_until", models.DateTimeField(editable=False, null=True)),
                (
                    "invite",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="holders",
                        to="volunteers.invite",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="sessions.session",
                    ),
                ),
                (
                    "site",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="volunteers",
                        to="volunteers.site",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("network", models.CharField(max_length=20)),
                ("browser", models.CharField(default="Other", max_length=40)),
                ("browser_version", models.PositiveIntegerField(default=0)),
                ("system", models.CharField(default="Other", max_length=40)),
                ("effort", models.SmallIntegerField(default=40, help_text="Per cent of the processor.")),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                ("seen_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "available",
                    models.BooleanField(default=True, help_text="It is neither paused nor silent."),
                ),
                (
                    "volunteer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="volunteers.volunteer",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="site",
            constraint=models.UniqueConstraint(
                condition=models.Q(("own", True)), fields=("own",), name="one_own_site"
            ),
        ),
        migrations.AddConstraint(
            model_name="funnelcount",
            constraint=models.UniqueConstraint(fields=("site", "day", "step"), name="one_count_a_day"),
        ),
        migrations.AddIndex(
            model_name="volunteer",
            index=models.Index(fields=["network", "created_at"], name="registrations_by_network"),
        ),
        migrations.AddIndex(
            model_name="visit",
            index=models.Index(
                condition=models.Q(("ended_at", None)), fields=["network"], name="open_visits"
            ),
        ),
    ]
