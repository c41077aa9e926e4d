from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0012_sample")]

    operations = [migrations.AddField("answer", "gist", models.BigIntegerField(null=True))]
