from django.db import migrations


class Migration(migrations.Migration):
    """The app `operations` takes over the table, which keeps its name and its rows."""

    dependencies = [("runs", "0001_initial")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Job")])]
