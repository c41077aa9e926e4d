from django.db import migrations

from reviewapp.db.takeover import TakeOver


class Migration(migrations.Migration):
    dependencies = [("datasets", "0003_beyond")]

    operations = [TakeOver("datasets", "Dataset", "Entry")]
