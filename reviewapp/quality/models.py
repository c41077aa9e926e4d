from functools import lru_cache

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Exists, OuterRef, Q

from extraction.scoring.certificate.stopping import StoppingRule
from reviewapp.accounts.models import User
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer, Span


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


_rule = lru_cache(maxsize=32)(StoppingRule)  # A rule keeps its table, which takes milliseconds to work out.


class Pile(models.Model):
    """The closed list of what stood accepted unseen at one moment, with the random order of its draw."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="piles")
    sequence = models.BigIntegerField(default=0)  # The last event of the trail at that moment.
    seed = models.CharField(max_length=32)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        db_table = "inspections_pile"


class Member(models.Model):
    """An answer of a pile, as it stood. There may be millions, so no key is checked."""

    pile = models.ForeignKey(
        Pile, models.DO_NOTHING, related_name="members", db_constraint=False, db_index=False
    )
    document_id = models.BigIntegerField()
    span_id = models.BigIntegerField()
    prediction_id = models.BigIntegerField(null=True)  # It says what the span was. None: an empty cell.
    label = models.CharField(max_length=100)
    confidence = models.FloatField(null=True)

    class Meta:
        db_table = "inspections_member"
        constraints = [models.UniqueConstraint(fields=["pile", "span_id"], name="one_member")]
        indexes = [models.Index(fields=["document_id"], name="member_document")]


class Inspection(models.Model):
    """A test of one limit, on a whole pile or on a part of it."""

    class State(models.TextChoices):
        OPEN = "open"
        PASSED = "passed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.PROTECT, related_name="inspections")
    pile = models.ForeignKey(Pile, models.PROTECT, related_name="inspections")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="sequels")  # It failed.
    min_confidence = models.FloatField(null=True)
    without_label = models.CharField(max_length=100, blank=True)
    max_error = models.FloatField()
    confidence = models.FloatField()
    # See extraction.scoring.certificate.stopping.StoppingRule.
    population = models.BigIntegerField()
    risk = models.FloatField()
    tuned_for = models.FloatField()
    repeats = models.IntegerField(default=0)  # Earlier inspections of much the same pile that found errors.
    sample = ArrayField(models.BigIntegerField())  # Every span that it may need, in the order of the draw.
    answers = ArrayField(models.CharField(max_length=10), default=list)  # For those dealt so far.
    through = models.IntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    cause = models.TextField(blank=True)  # Why it failed, where its sample does not say.
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)
    event = models.BigIntegerField(null=True)  # The one that ended it.

    class Meta:
        db_table = "inspections_inspection"
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=Q(state="open"), name="one_open_inspection")
        ]

    def get_absolute_url(self) -> str:
        return f"/projects/{self.project.slug}/quality/inspections/{self.id}/"

    @property
    def rule(self) -> StoppingRule:
        return _rule(self.population, self.max_error, self.risk, self.tuned_for, len(self.sample))

    @property
    def members(self) -> models.QuerySet[Member]:
        return part_of(self.pile_id, self.min_confidence, self.without_label)

    @property
    def covered(self) -> models.QuerySet[Span]:
        """Its spans that still stand as they did. One that a later run moved is another span to it."""
        same = self.members.filter(span_id=OuterRef("id"), prediction_id=OuterRef("prediction"))
        return Span.objects.filter(Exists(same), project=self.project_id, status=Span.Status.AUTO_ACCEPTED)

    @property
    def has_only_spans(self) -> bool:
        placeless = Answer.objects.filter(project=self.project_id, start=None)
        return not self.members.filter(span_id__in=placeless.values("id")).exists()

    @property
    def checked(self) -> int:
        return sum(answer != "waiting" for answer in self.answers)

    @property
    def wrong(self) -> int:
        return sum(answer in ("wrong", "lost") for answer in self.answers)

    @property
    def checks_left(self) -> int:
        """If no more are wrong."""
        return self.answers[: self.through].count("waiting") if self.state == self.State.OPEN else 0


def part_of(pile_id: int, min_confidence: float | None, without_label: str) -> models.QuerySet[Member]:
    members = Member.objects.filter(pile=pile_id).exclude(label=without_label)
    return members if min_confidence is None else members.filter(confidence__gte=min_confidence)
