from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0008_reader_index"),
        ("projects", "0005_earned_trust"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["digest"], name="document_digest"),
        ),
    ]
