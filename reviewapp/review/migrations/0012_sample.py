import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0009_sample"),
        ("review", "0011_unchecked_document"),
    ]

    operations = [
        migrations.AddField(
            model_name="answer",
            name="lot_id",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="source",
            field=models.BigIntegerField(null=True),
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document_id", models.BigIntegerField(db_index=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("drawn", "Drawn"), ("spot", "Spot"), ("corrected", "Corrected")],
                        max_length=9,
                    ),
                ),
                ("draw_id", models.BigIntegerField()),
                ("lot_id", models.BigIntegerField()),
                ("source", models.BigIntegerField(null=True)),
                ("band", models.FloatField()),
                ("is_blank", models.BooleanField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[("", "None"), ("right", "Right"), ("wrong", "Wrong"), ("lost", "Lost")],
                        default="",
                        max_length=5,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answered_at", models.DateTimeField(null=True)),
                (
                    "answer",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="checks",
                        to="review.answer",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draw",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("series", models.IntegerField()),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("trial", "Trial"),
                            ("statement", "Statement"),
                            ("asked", "Asked"),
                            ("inspection", "Inspection"),
                        ],
                        max_length=10,
                    ),
                ),
                ("groups", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("after", models.BigIntegerField()),
                ("source", models.BigIntegerField(null=True)),
                ("band", models.FloatField()),
                ("label", models.CharField(max_length=100)),
                ("spot_check_rate", models.FloatField()),
                ("is_sampled", models.BooleanField()),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to="projects.project",
                    ),
                ),
            ],
        ),
    ]
