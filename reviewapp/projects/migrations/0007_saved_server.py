from django.db import migrations

from reviewapp.db.takeover import TakeOver


class Migration(migrations.Migration):
    dependencies = [("projects", "0006_chosen_settings"), ("language_model", "0001_initial")]

    operations = [TakeOver("language_model", "SavedServer")]
