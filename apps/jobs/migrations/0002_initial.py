import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("datasets", "0001_initial"),
        ("jobs", "0001_initial"),
        ("volunteers", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="attempt",
            name="visit",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="volunteers.visit",
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="volunteer",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="attempts",
                to="volunteers.volunteer",
            ),
        ),
        migrations.AddField(
            model_name="exclusion",
            name="volunteer",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="exclusions",
                to="volunteers.volunteer",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="dataset",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="jobs", to="datasets.dataset"
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="owner",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="job",
            name="trusted_group",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="auth.group"
            ),
        ),
        migrations.AddField(
            model_name="exclusion",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="exclusions",
                to="jobs.job",
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attempts",
                to="jobs.job",
            ),
        ),
        migrations.AddField(
            model_name="reducepart",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reduce_parts",
                to="jobs.job",
            ),
        ),
        migrations.AddField(
            model_name="scheduleentry",
            name="chunk",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="datasets.chunk",
            ),
        ),
        migrations.AddField(
            model_name="scheduleentry",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="entries",
                to="jobs.job",
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="jobs.scheduleentry"
            ),
        ),
        migrations.AddField(
            model_name="sidefile",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="side_files", to="jobs.job"
            ),
        ),
        migrations.AddConstraint(
            model_name="exclusion",
            constraint=models.UniqueConstraint(fields=("job", "volunteer"), name="one_exclusion"),
        ),
        migrations.AddConstraint(
            model_name="reducepart",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="one_reduce_a_part"),
        ),
        migrations.AddIndex(
            model_name="scheduleentry",
            index=models.Index(
                condition=models.Q(("needs", "anyone"), ("state", "waiting")),
                fields=["job", "chunk_number", "number"],
                name="entries_to_scan",
            ),
        ),
        migrations.AddIndex(
            model_name="scheduleentry",
            index=models.Index(
                condition=models.Q(("state", "waiting"), models.Q(("needs", "anyone"), _negated=True)),
                fields=["job", "needs", "partner_network"],
                name="entries_to_check",
            ),
        ),
        migrations.AddConstraint(
            model_name="scheduleentry",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="one_entry_a_cell"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("outcome", "open")), fields=["job", "leased_at"], name="open_attempts"
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["job", "id"], name="attempts_by_job"),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("outcome", "accepted")),
                fields=["job", "finished_at"],
                name="accepted_attempts",
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("outcome", "accepted")), fields=("entry",), name="one_accepted_attempt"
            ),
        ),
        migrations.AddConstraint(
            model_name="sidefile",
            constraint=models.UniqueConstraint(fields=("job", "name"), name="one_side_file_a_name"),
        ),
    ]
