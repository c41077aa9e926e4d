from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("training", "0004_bookmark")]

    operations = [migrations.AddField("modelversion", "outcomes", models.JSONField(default=list))]
