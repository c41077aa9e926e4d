from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0009_digest_index"),
        ("projects", "0005_earned_trust"),
        ("review", "0005_item_item_random_check"),
    ]

    operations = [
        migrations.AddField(
            model_name="span",
            name="unproven",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="span",
            index=models.Index(
                condition=models.Q(("unproven", True)), fields=["project", "status"], name="span_unproven"
            ),
        ),
    ]
