from django.db import migrations, models
from django.db.models.functions import Now

# They quote people's data, and the planner's samples of them would outlive an erasure.
_NO_STATISTICS = """
ALTER TABLE sheets_waitingtable ALTER matching SET STATISTICS 0, ALTER preview SET STATISTICS 0
"""


class Migration(migrations.Migration):
    dependencies = [("imports", "0002_one_store"), ("operations", "0002_bookmark")]

    operations = [
        migrations.AddField("waitingtable", "matching", models.JSONField(db_default={}, default=dict)),
        migrations.AddField("waitingtable", "preview", models.JSONField(null=True)),
        migrations.AddField("waitingtable", "used_at", models.DateTimeField(db_default=Now())),
        migrations.AddField(
            "waitingtable",
            "operation",
            models.ForeignKey("operations.operation", models.SET_NULL, null=True, related_name="+"),
        ),
        migrations.RunSQL(_NO_STATISTICS, migrations.RunSQL.noop),
    ]
