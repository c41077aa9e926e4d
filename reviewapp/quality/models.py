from functools import cached_property

from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewapp.accounts.models import User
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer, Lot


class Summary(models.Model):
    """The dashboard's figures as last worked out. It holds no text, and can be made again at any time."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    figures = models.JSONField(null=True)
    sequence = models.BigIntegerField(default=-1)  # The last audit event that the figures reflect.
    made_at = models.DateTimeField(null=True)
    learned_from = models.JSONField(null=True)  # The counts at which corrections were last learned.


class Backlog(models.Model):
    """How many items were open when a day was last looked at."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    open_items = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "day"], name="one_backlog_a_day")]


class Inspection(models.Model):
    """A test of one limit, on what stood accepted unseen at one moment or on a part of that."""

    class State(models.TextChoices):
        OPEN = "open"
        PASSED = "passed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.PROTECT, related_name="inspections")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="sequels")  # It failed.
    # Its pile is in the lots that this draw closed. With none, it is from before there were lots, and is
    # over.
    draw_id = models.BigIntegerField(null=True)
    pile_at = models.DateTimeField(default=timezone.now)
    min_confidence = models.FloatField(null=True)
    without_label = models.CharField(max_length=100, blank=True)
    max_error = models.FloatField()
    confidence = models.FloatField()
    population = models.BigIntegerField()
    checked = models.IntegerField(default=0)
    wrong = models.IntegerField(default=0)
    checks_left = models.IntegerField(default=0)  # If no more are wrong.
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    cause = models.TextField(blank=True)  # Why it failed, where its checks do not say.
    vouches = models.BooleanField(default=False)  # It passed, and that holds for what is left of its pile.
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)
    event = models.BigIntegerField(null=True)  # The one that ended it.

    class Meta:
        db_table = "inspections_inspection"
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=Q(state="open"), name="one_open_inspection")
        ]

    @property
    def key(self) -> str:
        """What tells it from the other offers of its parent."""
        if self.parent and self.max_error != self.parent.max_error:
            return f"limit:{self.max_error!r}"
        return f"without:{self.without_label}" if self.without_label else f"threshold:{self.min_confidence!r}"

    def takes(self, lot: Lot) -> bool:
        is_confident = self.min_confidence is None or lot.band >= self.min_confidence
        return lot.after < (self.draw_id or 0) and is_confident and lot.label != self.without_label

    @cached_property
    def covered(self) -> models.QuerySet[Answer]:
        """Those of its answers that still stand as they did."""
        lots = [lot.id for lot in Lot.objects.filter(project=self.project_id) if self.takes(lot)]
        return Answer.objects.filter(lot_id__among=lots, status=Answer.Status.AUTO_ACCEPTED)
