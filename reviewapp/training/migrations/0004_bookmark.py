from django.db import migrations

_MOVE = """
INSERT INTO operations_bookmark (project_id, kind, sequence)
SELECT project_id, 'training.follow', sequence FROM training_trainingneed;
SET CONSTRAINTS ALL IMMEDIATE
"""


class Migration(migrations.Migration):
    dependencies = [("training", "0003_plain_names"), ("operations", "0002_bookmark")]

    operations = [
        migrations.RenameModel("TrainingCursor", "TrainingNeed"),
        migrations.RunSQL(_MOVE),
        migrations.RemoveField("trainingneed", "sequence"),
    ]
