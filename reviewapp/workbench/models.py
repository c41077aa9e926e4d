from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from reviewapp.projects.models import Project


class TeamFigures(models.Model):
    """Each person's work in a large project, as a worker last counted it. It can be made again."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    rows = models.JSONField(encoder=DjangoJSONEncoder)
    decisions = models.BigIntegerField()  # How many the project had.
    made_at = models.DateTimeField()
