from django.db import migrations

from reviewapp.db.takeover import TakeOver


class Migration(migrations.Migration):
    dependencies = [("quality", "0002_sample"), ("inspections", "0001_initial")]

    operations = [TakeOver("inspections", "Pile", "Member", "Inspection")]
