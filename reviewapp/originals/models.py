from django.db import models
from django.db.models import Q

from reviewapp.documents.models import Document, Import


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
        indexes = [models.Index(fields=["upload"], condition=Q(document=None), name="original_waiting")]


class Piece(models.Model):
    """A part of an original. Showing one page of a long PDF reads only the pieces that it needs."""

    original = models.ForeignKey(Original, models.CASCADE, related_name="pieces", db_index=False)
    number = models.IntegerField()  # From 0.
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["original", "number"], name="one_piece")]


class Scan(models.Model):
    """A page that needs OCR, or has had it."""

    original = models.ForeignKey(Original, models.CASCADE, related_name="scans", db_index=False)
    number = models.IntegerField()  # From 1.
    reading = models.TextField(null=True)  # noqa: DJ001 (null: not yet read; empty: its document has it)
    picture = models.BinaryField(null=True)  # An upright JPEG, since decoding a photo again is slow.

    class Meta:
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
    words = models.BinaryField()  # See reviewapp.originals.boxes.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_page")]
