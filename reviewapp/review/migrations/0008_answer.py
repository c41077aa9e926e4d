import pgtrigger.migrations
from django.db import migrations


class Migration(migrations.Migration):
    """Every earlier migration that names the table of spans comes before it gets its new name."""

    dependencies = [
        ("review", "0007_accepted_unproven"),
        ("erasure", "0001_no_statistics"),
        ("links", "0001_initial"),
        ("mistakes", "0002_earlier_truth"),
        ("inspections", "0001_initial"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger("span", "count_insert"),
        pgtrigger.migrations.RemoveTrigger("span", "count_delete"),
        pgtrigger.migrations.RemoveTrigger("span", "count_update"),
        migrations.RemoveConstraint("item", "one_open_item"),
        migrations.RemoveIndex("decision", "decision_span"),
        migrations.RenameModel("Span", "Answer"),
        migrations.RenameField("prediction", "span", "answer"),
        migrations.RenameField("item", "span", "answer"),
        migrations.RenameField("decision", "span", "answer"),
    ]
