from django.db import migrations

from reviewapp.db.takeover import TakeOver


class Migration(migrations.Migration):
    dependencies = [("projects", "0007_saved_server"), ("links", "0001_initial")]

    operations = [TakeOver("links", "LinkType", "Attribute")]
