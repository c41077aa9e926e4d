from django.db import migrations, models

RENAME_JOBS = """
UPDATE runs_job SET kind = 'training.follow', payload = CASE
    WHEN payload->'lessons' IS NULL THEN payload
    ELSE payload - 'lessons' || jsonb_build_object('phrases', payload->'lessons')
END
WHERE kind = 'study'
"""


class Migration(migrations.Migration):
    dependencies = [("training", "0002_encodings"), ("operations", "0001_initial")]

    operations = [
        migrations.RenameModel("Lesson", "JudgedPhrase"),
        migrations.RenameModel("Study", "TrainingCursor"),
        migrations.RenameModel("Pick", "DealtDocument"),
        migrations.RenameIndex("judgedphrase", new_name="judged_phrase_words", old_name="lesson_words"),
        migrations.RenameField("modelversion", "lessons", "data_digest"),
        migrations.RenameField("modelversion", "last_lesson", "last_phrase"),
        migrations.AlterField("dealtdocument", "for_doubt", models.BooleanField(default=False)),
        migrations.RunSQL([RENAME_JOBS], migrations.RunSQL.noop),
    ]
