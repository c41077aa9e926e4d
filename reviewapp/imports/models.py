from django.db import models
from django.db.models.functions import Now

from reviewapp.operations.models import Operation
from reviewapp.projects.models import Project


class WaitingTable(models.Model):
    """An uploaded table of known values, until it is taken in, discarded or abandoned. All of it quotes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="waiting_tables")
    name = models.TextField()
    matching = models.JSONField(db_default={}, default=dict)  # What was asked for: see extraction.known.
    preview = models.JSONField(null=True)  # See reviewapp.imports.known_values.previews.
    # The one that may write to it, which is the latest that was started for it.
    operation = models.ForeignKey(Operation, models.SET_NULL, null=True, related_name="+")
    used_at = models.DateTimeField(db_default=Now())

    class Meta:
        db_table = "sheets_waitingtable"
