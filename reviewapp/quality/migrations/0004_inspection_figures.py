import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("quality", "0003_inspections")]

    operations = [
        migrations.AddField(
            model_name="inspection",
            name="checked",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="inspection",
            name="checks_left",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="inspection",
            name="draw_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="inspection",
            name="pile_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="inspection",
            name="vouches",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="inspection",
            name="wrong",
            field=models.IntegerField(default=0),
        ),
    ]
