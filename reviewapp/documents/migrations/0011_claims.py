import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0010_originals"),
        ("projects", "0008_link_kinds"),
    ]

    operations = [
        migrations.CreateModel(
            name="Claim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="document",
            name="document_name",
        ),
        migrations.AddField(
            model_name="document",
            name="currency",
            field=models.CharField(db_default="", max_length=3),
        ),
        migrations.AlterField(
            model_name="document",
            name="state",
            field=models.CharField(
                choices=[
                    ("pending", "Pending"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("removed", "Removed"),
                    ("erased", "Erased"),
                ],
                db_default="pending",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="original",
            index=models.Index(fields=["digest"], name="original_digest"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state__in", ("removed", "erased")), _negated=True),
                fields=("project", "name"),
                name="document_name",
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="document",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="claims",
                to="documents.document",
            ),
        ),
        migrations.AddField(
            model_name="claim",
            name="upload",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="claims",
                to="documents.import",
            ),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(fields=("document", "upload"), name="one_claim"),
        ),
    ]
