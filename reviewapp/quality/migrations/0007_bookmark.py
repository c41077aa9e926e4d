from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("quality", "0006_no_piles")]

    operations = [migrations.RemoveField("summary", "watched")]
