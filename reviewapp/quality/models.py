from django.db import models

from reviewapp.projects.models import Project


class Summary(models.Model):
    """The dashboard's figures as last worked out. It holds no text, and can be made again at any time."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    figures = models.JSONField(null=True)
    sequence = models.BigIntegerField(default=-1)  # The last audit event that the figures reflect.
    made_at = models.DateTimeField(null=True)
    watched = models.BigIntegerField(default=-1)  # The last audit event that `watch` has seen.
    learned_from = models.JSONField(null=True)  # The counts at which corrections were last learned.


class Backlog(models.Model):
    """How many items were open when a day was last looked at."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    open_items = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "day"], name="one_backlog_a_day")]


class Sample(models.Model):
    """A draw of documents for a certificate. See extraction.scoring.certificate.wagers.Draw."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    last_document = models.BigIntegerField()
    frontier = models.FloatField()
