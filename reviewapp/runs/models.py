from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Now

from reviewapp.documents.models import Document, Import, project_key
from reviewapp.projects.models import Project
from reviewapp.projects.trust import IMPORT

NO_END = 2**62


class Run(models.Model):
    """One setup of a project's engines, the imports that name one model, or one import that names none."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="runs")
    fingerprint = models.CharField(max_length=64)
    engines = models.JSONField()  # Each engine's name, with its version: the model, prompt or grammar.
    settings = models.JSONField()
    upload = models.ForeignKey(Import, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint"], name="run_fingerprint")]

    def __str__(self) -> str:
        return f"Run {self.id}: {self.model or ' + '.join(self.engines) or 'no engine'}"

    @property
    def is_import(self) -> bool:
        return IMPORT in self.engines

    @property
    def model(self) -> str | None:
        """The name that imported predictions were given."""
        return self.engines.get(IMPORT) or None


class Pass(models.Model):
    """A run went over a document, whether or not it found anything."""

    run = models.ForeignKey(
        Run, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="passes"
    )
    document = models.ForeignKey(
        Document, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="passes"
    )
    # The run's predictions for the document with lower ids are from an earlier time, which this one replaced.
    first_prediction = models.BigIntegerField(db_default=0, default=0)
    last_prediction = models.BigIntegerField(db_default=NO_END, default=NO_END)  # Later ones were taken back.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "run"], name="one_pass")]


class Call(models.Model):
    """A request to a model, or a raw reply that a user brought. See extraction.engines.base.Call."""

    project = project_key()
    run = models.ForeignKey(Run, models.PROTECT, related_name="calls")
    document = models.ForeignKey(Document, models.PROTECT, related_name="calls")
    prompt_version = models.TextField()
    model = models.TextField()
    input_length = models.IntegerField()
    span_count = models.IntegerField()
    mean_confidence = models.FloatField(null=True)
    fuzzy_count = models.IntegerField()
    below_threshold = models.IntegerField()
    validation = models.CharField(max_length=20)
    retries = models.IntegerField()
    transport_retries = models.IntegerField()
    latency_ms = models.IntegerField()
    prompt_tokens = models.IntegerField(null=True)
    completion_tokens = models.IntegerField(null=True)
    cached = models.BooleanField()
    status = models.IntegerField(null=True)
    finish_reason = models.TextField(blank=True, db_default="")
    cost = models.FloatField(null=True)
    output = models.TextField(blank=True)
    request = models.TextField(blank=True, db_default="")
    response = models.TextField(blank=True, db_default="")
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [models.Index(fields=["project", "-id"], name="call_latest")]


class Reply(models.Model):
    """A reply that was paid for, stored at once so that no retry or re-run pays for it again."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="replies")
    key = models.TextField()
    reply = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "document"], name="one_reply")]


class Layout(models.Model):
    """A document in the index of layouts: see reviewapp.runs.layouts. It holds no words."""

    document = models.OneToOneField(
        Document, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="layout"
    )
    project = project_key(index=True)
    marks = ArrayField(models.IntegerField())  # See extraction.layouts.marks. Empty if it has no layout.
    # As an example: which of its cells stood verified, since when, and whether they taught something.
    gist = models.BigIntegerField(null=True)
    learned_at = models.DateTimeField(null=True)
    is_news = models.BooleanField(default=False)
    # How often an example like it has taught something, and how often that was when it was last read.
    lessons = models.IntegerField(default=0)
    lessons_read = models.IntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "-is_news", "-learned_at"],
                condition=Q(learned_at__isnull=False),
                name="layout_example",
            ),
            models.Index(
                fields=["project", "document"],
                condition=Q(lessons__gt=F("lessons_read")),
                name="layout_outdated",
            ),
        ]
