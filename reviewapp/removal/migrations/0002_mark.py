from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("removal", "0001_removals")]

    operations = [migrations.RenameModel("Shelf", "Mark"), migrations.AlterModelTable("mark", None)]
