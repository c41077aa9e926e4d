from django.db import models

from extraction import links
from reviewapp.documents.models import Document, project_key
from reviewapp.projects.models import Project, within_0_and_1
from reviewapp.review.models import Span


class LinkType(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="link_types")
    name = models.CharField(max_length=100)
    sources = models.JSONField(default=list)  # Labels.
    targets = models.JSONField(default=list)
    found = models.BooleanField(default=False)  # An import brought it, so later imports may widen it.

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="link_type_name")]

    @property
    def spec(self) -> links.LinkType:
        return links.LinkType(self.name, (*self.sources,), (*self.targets,))

    def joins(self, source: str, target: str) -> bool:
        return source in self.sources and target in self.targets


class Attribute(models.Model):
    """Something that can be said of a label's spans."""

    class Kind(models.TextChoices):
        YES_NO = "yes_no", "Yes or no"
        CHOICE = "choice", "One of a list"
        TEXT = "text", "Text"

    project = models.ForeignKey(Project, models.CASCADE, related_name="attributes")
    label = models.CharField(max_length=100)
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    choices = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "label", "name"], name="attribute_name")]

    @property
    def spec(self) -> links.AttributeType:
        return links.AttributeType(self.label, self.name, self.kind, (*self.choices,))


class Link(models.Model):
    """As it was proposed or decided. What it comes to, given its ends, is in reviewapp.links.standing."""

    project = project_key()
    document = models.ForeignKey(Document, models.PROTECT, related_name="links")
    source = models.ForeignKey(Span, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    target = models.ForeignKey(Span, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    label = models.CharField(max_length=100)
    status = models.CharField(max_length=15, choices=Span.Status)
    settled = models.CharField(max_length=10, choices=Span.Settled, default="")
    confidence = models.FloatField(null=True)
    imported = models.BooleanField(default=False)  # A file proposed it, so no engine takes it back.
    proposed = models.BooleanField(default=False)  # By a run, whatever became of it.
    # In double review: each answer so far, as a user and the source that they chose, or 0 for none.
    answers = models.JSONField(null=True)
    version = models.IntegerField(default=1)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "target", "label"], name="one_link"),
            *within_0_and_1("link", "confidence"),
        ]
        indexes = [models.Index(fields=["project", "status", "id"], name="link_status")]

    @property
    def audited(self) -> dict[str, int | str]:
        ends = {"from": self.source_id, "to": self.target_id}
        return {"id": self.id, "version": self.version, "label": self.label, "status": self.status, **ends}


class Description(models.Model):
    """All of a span's attributes, as one source gave them. A person's latest counts, or else the latest."""

    document = models.ForeignKey(Document, models.PROTECT, related_name="descriptions")
    span = models.ForeignKey(Span, models.DO_NOTHING, related_name="descriptions", db_constraint=False)
    values = models.JSONField()
    settled = models.CharField(max_length=10, choices=Span.Settled, default="")
