from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models

from reviewapp.audit.verifier import GENESIS
from reviewapp.db.tables import append_only


class Head(models.Model):
    """The end of a project's chain. Writers queue on this row, which keeps the chain from forking."""

    project_id = models.BigIntegerField(primary_key=True)
    sequence = models.BigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=GENESIS)
    previous = models.CharField(max_length=64, default=GENESIS)


class Event(models.Model):
    project_id = models.BigIntegerField()
    sequence = models.BigIntegerField()
    payload = models.TextField()  # The exact characters that were hashed; jsonb would rewrite them.
    previous = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)
    # Copies of what the payload says, to filter by.
    at = models.DateTimeField()
    actor = models.CharField(max_length=150)  # Empty for the system itself.
    action = models.CharField(max_length=40)
    documents = ArrayField(models.BigIntegerField())

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project_id", "sequence"], name="event_sequence")]
        indexes = [
            GinIndex(fields=["documents"], name="event_documents"),
            models.Index(fields=["project_id", "actor", "sequence"], name="event_actor"),
            models.Index(fields=["project_id", "action", "sequence"], name="event_action"),
        ]
        triggers = append_only()


class Access(models.Model):
    """Someone opened a document. It is outside the chain, so that reading never waits for a writer."""

    project_id = models.BigIntegerField()
    document_id = models.BigIntegerField(db_index=True)
    actor = models.CharField(max_length=150)
    via = models.CharField(max_length=20)
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["project_id", "-id"], name="access_latest")]
        triggers = append_only()
