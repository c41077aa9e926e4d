from django.db import migrations

from reviewapp.db.takeover import TakeOver


class Migration(migrations.Migration):
    dependencies = [("sheets", "0002_abandoned_tables")]

    operations = [TakeOver("sheets", "WaitingTable")]
