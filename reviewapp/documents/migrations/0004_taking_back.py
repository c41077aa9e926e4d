from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0003_escalated_by_import"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="added_labels",
            field=models.JSONField(db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="import",
            name="taken_back_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="kept",
            field=models.JSONField(null=True),
        ),
    ]
