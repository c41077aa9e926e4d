from django.db import migrations

_FIELDS = ("pile", "answers", "repeats", "risk", "sample", "through", "tuned_for")


class Migration(migrations.Migration):
    dependencies = [("quality", "0005_one_sample")]

    operations = [
        *(migrations.RemoveField("inspection", name) for name in _FIELDS),
        *(migrations.DeleteModel(name) for name in ("Member", "Pile", "Sample")),
    ]
