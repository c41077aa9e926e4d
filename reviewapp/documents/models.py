import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from reviewapp.accounts.models import User
from reviewapp.projects.counts import tallied
from reviewapp.projects.models import Project


def project_key(index: bool = False) -> "models.ForeignKey[Project, Project]":
    """A large table's project. Projects are never deleted, and checking the key would have every writer
    share a lock on the one row."""
    return models.ForeignKey(Project, models.DO_NOTHING, db_constraint=False, db_index=index)


BY_API = "API"  # The name of an import whose documents came in a request, and not in a file.


def import_in_words(name: str) -> str:
    return "data sent through the API" if name == BY_API else name


class Import(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="imports")
    name = models.TextField()
    size = models.BigIntegerField(default=0)
    options = models.JSONField(default=dict)
    position = models.BigIntegerField(default=0)  # Entries of the file already stored: where a retry resumes.
    imported = models.BigIntegerField(default=0)
    duplicates = models.BigIntegerField(default=0)
    refused = models.BigIntegerField(default=0)
    scanned_pages = models.BigIntegerField(db_default=0, default=0)  # Those found so far that need OCR.
    failure = models.TextField(blank=True)  # Why the file could not be read to its end.
    added_labels = models.JSONField(db_default=[], default=list)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    taken_back_at = models.DateTimeField(null=True)

    @property
    def title(self) -> str:
        return import_in_words(self.name)


class Problem(models.Model):
    """A line that an import refused, or a notice about one that it kept."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="problems")
    source = models.TextField()
    line = models.BigIntegerField(null=True)
    message = models.TextField()
    refused = models.BooleanField()


ABSENT = ("removed", "erased")  # The states of a document that is not in its project.


class Document(models.Model):
    """Whoever changes a document's answers or items locks this row first."""

    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"
        REMOVED = "removed"  # Out of sight, and whole: see reviewapp.removal.
        ERASED = "erased"  # Emptied. The row stays, because decisions point at it.

    project = project_key()
    upload = models.ForeignKey(Import, models.PROTECT, related_name="documents")
    name = models.TextField()  # The user's own id.
    text = models.TextField()
    length = models.IntegerField()
    digest = models.CharField(max_length=64)  # SHA-256 of the text.
    salt = models.CharField(max_length=32)  # See reviewapp.audit.chain.seal.
    meta = models.TextField(db_default="{}")  # JSON as given: jsonb would reorder keys and rewrite numbers.
    pages = models.JSONField(db_default=[], default=list)
    doubts = models.JSONField(db_default=[], default=list)  # Each doubtful range as [start, end, reason].
    omissions = models.JSONField(db_default=[], default=list)  # What its reader left out, in sentences.
    e_invoice = models.JSONField(db_default={}, default=dict)  # See extraction.einvoice. Empty: it has none.
    partly_read = models.BooleanField(db_default=False, default=False)  # So every run escalates it.
    reader = models.TextField(blank=True, db_default="")  # Such as "pdf/2".
    state = models.CharField(max_length=10, choices=State, db_default="pending")
    failure = models.TextField(blank=True, db_default="")
    escalated = models.BooleanField(db_default=False)
    complete = models.BooleanField(db_default=False)  # A person has read all of it.
    currency = models.CharField(max_length=3, db_default="")  # A person's word, where the text gives none.
    # The failed checks for which a person gave a reason: see reviewapp.review.record_checks.
    excused = models.JSONField(db_default=[], default=list)
    # Its tables' rows by name, where a person put them in another order than that of their numbers.
    row_order = models.JSONField(db_default=[], default=list)
    legal_hold = models.BooleanField(db_default=False)
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=~Q(state__in=ABSENT), name="document_name"
            )
        ]
        indexes = [
            models.Index(fields=["project", "id"], name="document_order"),
            models.Index(fields=["project", "reader"], name="document_reader"),
            models.Index(fields=["digest"], name="document_digest"),
            models.Index(fields=["upload"], condition=Q(escalated=True), name="document_escalated"),
        ]
        triggers = [
            *tallied("document", "state", "state"),
            pgtrigger.Trigger(
                name="to_index",
                level=pgtrigger.Statement,
                when=pgtrigger.After,
                operation=pgtrigger.Insert,
                referencing=pgtrigger.Referencing(new="added"),
                func="INSERT INTO documents_searchentry (project_id, document_id) "
                "SELECT project_id, id FROM added; RETURN NULL;",
            ),
        ]

    @property
    def is_e_invoice_alone(self) -> bool:
        """Its text was written from the XML, in columns."""
        return self.reader.partition("/")[0] == "einvoice"

    @property
    def split(self) -> str:
        """Train, dev or test, 8:1:1. It follows from the text alone, so it never changes."""
        return {8: "dev", 9: "test"}.get(int(self.digest[:8] or "0", 16) % 10, "train")


class Claim(models.Model):
    """Another import brought a document too. It stays for as long as any import that brought it stands."""

    document = models.ForeignKey(
        Document, models.DO_NOTHING, related_name="claims", db_index=False, db_constraint=False
    )
    upload = models.ForeignKey(Import, models.DO_NOTHING, related_name="claims", db_constraint=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "upload"], name="one_claim")]


class SearchEntry(models.Model):
    """See reviewapp.documents.search_index."""

    project = project_key()
    document = models.OneToOneField(Document, models.DO_NOTHING, db_constraint=False, related_name="+")
    trigrams = ArrayField(models.IntegerField(), null=True)  # Null until a worker has come to it.

    class Meta:
        indexes = [
            GinIndex(fields=["trigrams"], condition=Q(trigrams__isnull=False), name="search_trigrams"),
            models.Index(fields=["project"], condition=Q(trigrams=None), name="search_waiting"),
        ]


class Submission(models.Model):
    """The spans or the raw reply that came with a document, until a worker has stored them."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="submissions", db_index=False)
    digest = models.CharField(max_length=64)  # Stays, so that the same file adds nothing a second time.
    payload = models.TextField(blank=True)  # See reviewapp.runs.submissions.
    truth = models.BooleanField()
    is_record = models.BooleanField(db_default=False)  # No engine runs on its document while it stands.
    # What is needed again when an import is taken back or restored: see reviewapp.runs.truth and .fallbacks.
    kept = models.JSONField(null=True)
    upload = models.ForeignKey(Import, models.PROTECT, related_name="+", db_index=False, db_constraint=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "digest"], name="submitted_once")]

    @classmethod
    def standing(cls) -> "models.QuerySet[Submission]":
        """Those whose import has not been taken back."""
        return cls.objects.filter(upload__taken_back_at=None)


class Original(models.Model):
    """The file of one document. Its hash is always recorded, and its bytes where the project keeps them."""

    upload = models.ForeignKey(Import, models.PROTECT, related_name="originals", db_index=False)
    # None while its pages wait for OCR.
    document = models.OneToOneField(Document, models.PROTECT, null=True, related_name="original")
    format = models.CharField(max_length=20)
    size = models.BigIntegerField()
    digest = models.CharField(max_length=64)  # SHA-256 of the file.
    kept = models.BooleanField()  # Whether its pieces and pictures stay once it has been read.
    # What its document will be given, until that exists. An erasure empties them.
    name = models.TextField(blank=True)
    source = models.TextField(blank=True)
    meta = models.TextField(blank=True)

    class Meta:
        db_table = "originals_original"
        indexes = [
            models.Index(fields=["upload"], condition=Q(document=None), name="original_waiting"),
            models.Index(fields=["digest"], name="original_digest"),
        ]


class Piece(models.Model):
    """A part of a stored file: see reviewapp.documents.files. One page of a long PDF needs only a few."""

    kind = models.CharField(max_length=20)  # The model of the row that the file belongs to,
    owner = models.BigIntegerField()  # and its id.
    number = models.IntegerField()  # From 0.
    data = models.BinaryField()

    class Meta:
        db_table = "originals_piece"
        constraints = [models.UniqueConstraint(fields=["kind", "owner", "number"], name="one_piece")]


class Scan(models.Model):
    """A page that needs OCR, or has had it."""

    original = models.ForeignKey(Original, models.CASCADE, related_name="scans", db_index=False)
    number = models.IntegerField()  # From 1.
    reading = models.TextField(null=True)  # noqa: DJ001 (null: not yet read; empty: its document has it)
    picture = models.BinaryField(null=True)  # An upright JPEG, since decoding a photo again is slow.

    class Meta:
        db_table = "originals_scan"
        constraints = [models.UniqueConstraint(fields=["original", "number"], name="one_scan")]


class Page(models.Model):
    """Where the words of one page stand. It is stored whether or not the original is kept."""

    document = models.ForeignKey(Document, models.PROTECT, related_name="+", db_index=False)
    number = models.IntegerField()  # From 1.
    start = models.IntegerField()
    end = models.IntegerField()
    text = models.TextField()  # The document's, from start to end. Cutting it out of a long one is slow.
    width = models.FloatField()
    height = models.FloatField()
    turn = models.SmallIntegerField()  # See extraction.layout.PageLayout.
    words = models.BinaryField()  # See reviewapp.documents.originals.boxes.

    class Meta:
        db_table = "originals_page"
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_page")]
