import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("feedback", "0001_initial"),
        ("volunteers", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="site",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="answers", to="volunteers.site"
            ),
        ),
        migrations.AddField(
            model_name="answer",
            name="volunteer",
            field=models.OneToOneField(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                to="volunteers.volunteer",
            ),
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("feedback.answer",),
        ),
        migrations.AddIndex(
            model_name="answer",
            index=models.Index(fields=["network", "created_at"], name="answers_by_network"),
        ),
    ]
