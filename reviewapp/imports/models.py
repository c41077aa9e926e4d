from django.db import models

from reviewapp.projects.models import Project


class WaitingTable(models.Model):
    """An uploaded table of known values, until a worker has looked for them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="waiting_tables")
    name = models.TextField()

    class Meta:
        db_table = "sheets_waitingtable"
