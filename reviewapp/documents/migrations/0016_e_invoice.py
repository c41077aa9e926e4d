from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("documents", "0015_row_order")]

    operations = [
        migrations.AddField(
            model_name="document",
            name="e_invoice",
            field=models.JSONField(db_default={}, default=dict),
        ),
        # The planner would keep samples of it, which erasure does not reach.
        migrations.RunSQL(
            "ALTER TABLE documents_document ALTER e_invoice SET STATISTICS 0", migrations.RunSQL.noop
        ),
    ]
