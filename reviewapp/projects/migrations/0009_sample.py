from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0008_link_kinds"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="trial_is_due",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="policy",
            name="trust",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="project",
            name="max_error",
            field=models.FloatField(db_default=0.05, default=0.05),
        ),
    ]
