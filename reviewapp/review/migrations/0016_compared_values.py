from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0015_assignments")]

    operations = [
        migrations.RemoveIndex(model_name="uniquevalue", name="unique_value"),
        migrations.RenameModel(old_name="UniqueValue", new_name="ComparedValue"),
        migrations.AddField(
            model_name="comparedvalue",
            name="value",
            field=models.CharField(db_default="", default="", max_length=64),
        ),
        migrations.AddField(
            model_name="comparedvalue",
            name="standing",
            field=models.CharField(
                choices=[("passed", "Passed"), ("held", "Held"), ("excused", "Excused")],
                db_default="",
                default="",
                max_length=7,
            ),
        ),
        migrations.AddIndex(
            model_name="comparedvalue",
            index=models.Index(fields=["project", "digest", "document"], name="compared_value"),
        ),
        migrations.AddIndex(
            model_name="comparedvalue",
            index=models.Index(
                condition=models.Q(("standing", "excused")),
                fields=["project", "digest", "value"],
                name="excused_value",
            ),
        ),
        migrations.RunSQL(
            "ALTER TABLE review_comparedvalue ALTER digest SET STATISTICS 0, ALTER value SET STATISTICS 0",
            migrations.RunSQL.noop,
        ),
    ]
