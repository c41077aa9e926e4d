from django.db import migrations

_CUT_TABLES = """
INSERT INTO originals_piece (kind, owner, number, data)
SELECT 'waitingtable', id, part, substring(data FROM part * 262144 + 1 FOR 262144)
FROM sheets_waitingtable, generate_series(0, (length(data) - 1) / 262144) part
"""


class Migration(migrations.Migration):
    dependencies = [("imports", "0001_waiting_tables"), ("documents", "0013_one_store")]

    operations = [migrations.RunSQL(_CUT_TABLES), migrations.RemoveField("waitingtable", "data")]
