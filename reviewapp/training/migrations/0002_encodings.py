import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0009_digest_index"),
        ("operations", "0001_initial"),
        ("training", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Encoding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=16)),
                ("vectors", models.BinaryField()),
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="documents.document",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("document", "key"), name="one_encoding")],
            },
        ),
        migrations.RunSQL(
            "ALTER TABLE training_encoding SET UNLOGGED, ALTER vectors SET STORAGE EXTERNAL",
            migrations.RunSQL.noop,
        ),
        # These jobs were to delete vectors from a worker's disk, which each worker now does when it starts.
        migrations.RunSQL(
            "DELETE FROM runs_job WHERE kind = 'study' AND payload ? 'forget'", migrations.RunSQL.noop
        ),
    ]
