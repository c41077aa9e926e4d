import pgtrigger
from django.db import models

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document, project_key
from reviewapp.projects.models import Project

SPLITS = ("train", "dev", "test")
_REFUSE = "RAISE EXCEPTION 'A frozen dataset cannot be changed';"
_WITHDRAWAL = "'{withdrawn_at,content_hash,salt}'::text[]"


def _never(operation: pgtrigger.core.Operations | pgtrigger.Operation) -> pgtrigger.Trigger:
    return pgtrigger.Trigger(
        name="frozen", level=pgtrigger.Statement, when=pgtrigger.Before, operation=operation, func=_REFUSE
    )


def _refused_for(name: str, operation: pgtrigger.Operation, rows: str, condition: str) -> pgtrigger.Trigger:
    """Refuses a statement that touches the entries of a dataset which meets `condition`."""
    touched = f"SELECT FROM datasets_dataset WHERE id IN (SELECT dataset_id FROM touched) AND {condition}"
    return pgtrigger.Trigger(
        name=name,
        level=pgtrigger.Statement,
        when=pgtrigger.After,
        operation=operation,
        referencing=pgtrigger.Referencing(**{rows: "touched"}),
        func=f"IF EXISTS ({touched}) THEN {_REFUSE} END IF; RETURN NULL;",
    )


class Dataset(models.Model):
    """One version of a name. Its row is written after its entries, and closes the set of them."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="datasets")
    name = models.CharField(max_length=60)
    version = models.PositiveIntegerField()
    description = models.TextField(blank=True)
    content_hash = models.CharField(max_length=64)
    salt = models.CharField(max_length=32)  # The trail holds the hash sealed: see reviewapp.audit.chain.seal.
    guidelines = models.JSONField(default=dict)  # Each label's description at the time.
    schema = models.TextField(blank=True, db_default="")  # The JSON Schema of its records, at the time.
    summary = models.JSONField(default=dict)  # See reviewapp.exports.datasets.versions.
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replacement")
    # By an admin, who can reinstate it; or for good by an erasure, which takes its entries, hash and salt.
    withdrawn_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        db_table = "datasets_dataset"
        constraints = [models.UniqueConstraint(fields=["project", "name", "version"], name="dataset_version")]
        triggers = [
            _never(pgtrigger.Delete | pgtrigger.Truncate),
            pgtrigger.Trigger(
                name="only_withdraw",
                when=pgtrigger.Before,
                operation=pgtrigger.Update,
                func="IF OLD.content_hash = '' "
                "OR (NEW.content_hash, NEW.salt) <> (OLD.content_hash, OLD.salt) "
                "AND (NEW.content_hash <> '' OR NEW.salt <> '' OR NEW.withdrawn_at IS NULL) "
                f"OR to_jsonb(OLD) - {_WITHDRAWAL} <> to_jsonb(NEW) - {_WITHDRAWAL} "
                f"THEN {_REFUSE} END IF; RETURN NEW;",
            ),
        ]

    @property
    def erased(self) -> bool:
        return not self.content_hash


class Entry(models.Model):
    """A document's ground truth. The text is not copied, because a document's text never changes."""

    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="entries", db_index=False)
    document = models.ForeignKey(Document, models.PROTECT, related_name="entries")
    split = models.CharField(max_length=5)
    # Each has start, end, label, parts, value, and settled: see reviewapp.review.models.Span.Settled.
    spans = models.JSONField(default=list)
    rejected = models.JSONField(default=list)
    beyond = models.JSONField(db_default=[], default=list)  # See reviewapp.exports.datasets.references.
    complete = models.BooleanField()
    digest = models.CharField(max_length=64, db_collation="C")

    class Meta:
        db_table = "datasets_entry"
        constraints = [models.UniqueConstraint(fields=["dataset", "document"], name="one_entry")]
        triggers = [
            _never(pgtrigger.Update | pgtrigger.Truncate),
            _refused_for("no_late_entry", pgtrigger.Insert, "new", "TRUE"),
            _refused_for("no_removal", pgtrigger.Delete, "old", "content_hash <> ''"),
        ]


class Batch(models.Model):
    """Finished rows of the sheet that were handed over together."""

    project = project_key()
    number = models.PositiveIntegerField()  # From 1. None is used twice.
    size = models.PositiveIntegerField()  # Its rows when it was made.
    layout = models.JSONField()  # The names of its columns: see reviewapp.exports.sheet.batches.
    unreviewed = models.JSONField()  # The statement of error at the time.
    key = models.CharField(max_length=64, blank=True)  # The SHA-256 of the key that its request had.
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField()
    taken_back_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="batch_number")]


class BatchRow(models.Model):
    """A document's row as it was handed over. It never changes, and only erasure deletes it."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="rows")
    document = models.ForeignKey(Document, models.PROTECT, related_name="batch_rows")
    stands = models.BooleanField(db_default=True)  # Its batch has not been taken back.
    versions = models.BigIntegerField()  # The sum of its answers' versions, which any change raises.
    content = models.TextField()  # JSON. jsonb would reorder the cells.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["document"], condition=models.Q(stands=True), name="exported_once"
            )
        ]
