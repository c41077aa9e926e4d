from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document, project_key
from reviewapp.projects.models import Project


class ModelVersion(models.Model):
    """One training's result. It never changes, except that an erasure takes its weights away."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="versions")
    version = models.IntegerField()
    digest = models.CharField(max_length=64)  # Of the model.
    data_digest = models.CharField(max_length=64)  # A digest of all that went into it.
    data = models.BinaryField(null=True)  # The zip. None once it is retired.
    size = models.IntegerField()
    trained_on = ArrayField(models.BigIntegerField())  # Documents.
    spans = models.IntegerField()  # Verified ones in them.
    labels = models.JSONField()
    supported = models.JSONField()  # The labels whose confidence held up.
    scores = models.JSONField()
    outcomes = models.JSONField(default=list)  # Of held-out predictions: [band, right or not or null, count].
    notes = models.JSONField()
    disputes = models.JSONField()  # Offsets and labels, never words.
    active = models.BooleanField(default=False)
    held_back = models.TextField(blank=True)  # Why it did not go into use.
    last_phrase = models.BigIntegerField()  # It knows nothing of the judged phrases with later ids.
    created_at = models.DateTimeField()  # When its documents were read.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "version"], name="model_version"),
            models.UniqueConstraint(fields=["project"], condition=Q(active=True), name="one_active_model"),
        ]

    @property
    def documents(self) -> int:
        return len(self.trained_on)

    @property
    def retired(self) -> bool:
        return not self.size


class TrainingNeed(models.Model):
    """What speaks for training a project's model again."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    changes = models.IntegerField(default=0)  # To what people settled, since the last training began.
    changed_at = models.DateTimeField(null=True)
    urgent = models.BooleanField(default=False)  # The version in use was retired.


class JudgedPhrase(models.Model):
    """A short span that a person verified or rejected, by its words."""

    project = project_key()
    document = models.ForeignKey(Document, models.PROTECT, related_name="+")
    span_id = models.BigIntegerField(unique=True)
    label = models.CharField(max_length=100)
    words = models.CharField(max_length=120)
    verified = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["project", "words"], name="judged_phrase_words")]


class DealtDocument(models.Model):
    """The stream dealt a document."""

    document = models.OneToOneField(Document, models.PROTECT, primary_key=True, related_name="+")
    project = project_key(index=True)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    # A model's doubt chose it, as the stream once did. It was not drawn at random, so it is never evidence.
    for_doubt = models.BooleanField(default=False)
    dealt_at = models.DateTimeField()


class Encoding(models.Model):
    """The vectors of one section of a document. See reviewapp.training.stored_encodings."""

    document = models.ForeignKey(
        Document, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+"
    )
    key = models.CharField(max_length=16)
    vectors = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "key"], name="one_encoding")]
