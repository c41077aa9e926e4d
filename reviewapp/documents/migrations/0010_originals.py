from django.db import migrations

from reviewapp.db.takeover import TakeOver


class Migration(migrations.Migration):
    dependencies = [("documents", "0009_digest_index"), ("originals", "0001_initial")]

    operations = [TakeOver("originals", "Original", "Piece", "Scan", "Page")]
