from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0004_fields"),
    ]

    operations = [
        migrations.AddField(
            model_name="policy",
            name="set_by_hand",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="project",
            name="currency",
            field=models.CharField(blank=True, max_length=3, null=True),
        ),
    ]
