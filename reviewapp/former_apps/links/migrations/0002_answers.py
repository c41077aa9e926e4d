from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("links", "0001_initial"), ("removal", "0003_answers")]

    operations = [
        migrations.RemoveField(
            model_name="link",
            name="document",
        ),
        migrations.RemoveField(
            model_name="link",
            name="project",
        ),
        migrations.RemoveField(
            model_name="link",
            name="source",
        ),
        migrations.RemoveField(
            model_name="link",
            name="target",
        ),
        migrations.DeleteModel(
            name="Description",
        ),
        migrations.DeleteModel(
            name="Link",
        ),
    ]
