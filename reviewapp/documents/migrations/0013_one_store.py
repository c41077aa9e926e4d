from django.db import migrations, models

# A chunk held four pieces, but for the last of its file.
_CUT_CHUNKS = """
INSERT INTO originals_piece (kind, owner, number, data)
SELECT 'import', upload_id, 4 * place + part, substring(data FROM part * 262144 + 1 FOR 262144)
FROM (
    SELECT *, row_number() OVER (PARTITION BY upload_id ORDER BY id) - 1 AS place FROM documents_chunk
) chunks, generate_series(0, (length(data) - 1) / 262144) part
"""


class Migration(migrations.Migration):
    dependencies = [("documents", "0012_first_readers"), ("erasure", "0001_no_statistics")]

    operations = [
        migrations.RemoveConstraint("piece", "one_piece"),
        migrations.AlterField("piece", "original", models.BigIntegerField(db_column="original_id")),
        migrations.RenameField("piece", "original", "owner"),
        migrations.AlterField("piece", "owner", models.BigIntegerField()),
        migrations.AddField(
            "piece", "kind", models.CharField(default="original", max_length=20), preserve_default=False
        ),
        migrations.AddConstraint(
            "piece", models.UniqueConstraint(fields=("kind", "owner", "number"), name="one_piece")
        ),
        migrations.RunSQL(_CUT_CHUNKS),
        migrations.DeleteModel("Chunk"),
    ]
