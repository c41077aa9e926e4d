"""Delete the tables of known values whose operation was cancelled, or failed."""

from django.db import migrations

DELETE = """
DELETE FROM sheets_waitingtable t WHERE NOT EXISTS (
    SELECT FROM operations_operation
    WHERE kind = 'sheet.known' AND state = 'running' AND arguments -> 'table' = to_jsonb(t.id)
)
"""


class Migration(migrations.Migration):
    dependencies = [("operations", "0001_initial"), ("sheets", "0001_initial")]

    operations = [migrations.RunSQL(DELETE, migrations.RunSQL.noop)]
