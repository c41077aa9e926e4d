import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("removal", "0003_answers")]

    operations = [
        migrations.RemoveField(
            model_name="mark",
            name="items",
        ),
        migrations.RemoveField(
            model_name="mark",
            name="spans",
        ),
        migrations.RemoveField(
            model_name="mark",
            name="state",
        ),
        migrations.AlterField(
            model_name="mark",
            name="document",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="marks", to="documents.document"
            ),
        ),
        migrations.AlterField(
            model_name="mark",
            name="removal",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="marks",
                to="removal.removal",
            ),
        ),
    ]
