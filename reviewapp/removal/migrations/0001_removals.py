from django.db import migrations

from reviewapp.db.takeover import TakeOver


class Migration(migrations.Migration):
    dependencies = [("mistakes", "0002_earlier_truth")]

    operations = [TakeOver("mistakes", "Removal", "Shelf")]
