from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_passes_and_requests"),
    ]

    operations = [
        migrations.AddField(
            model_name="pass",
            name="last_prediction",
            field=models.BigIntegerField(db_default=4611686018427387904, default=4611686018427387904),
        ),
    ]
