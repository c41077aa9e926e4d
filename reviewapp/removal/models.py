from django.db import models

from reviewapp.documents.models import Document, Import
from reviewapp.operations.models import Operation
from reviewapp.projects.models import Project


class Removal(models.Model):
    """Documents, an import or a label that an admin took out of the project, and can put back."""

    class Kind(models.TextChoices):
        DOCUMENTS = "documents"
        IMPORT = "import"
        LABEL = "label"

    class State(models.TextChoices):
        REMOVED = "removed"
        RESTORED = "restored"
        ERASED = "erased"

    project = models.ForeignKey(Project, models.PROTECT, related_name="removals")
    operation = models.OneToOneField(Operation, models.PROTECT, related_name="removal")  # Says who, and when.
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.REMOVED)
    upload = models.ForeignKey(Import, models.PROTECT, null=True, related_name="removals")
    labels = models.JSONField(default=list)  # The settings of each label that went.

    class Meta:
        db_table = "mistakes_removal"


class Mark(models.Model):
    """A removal covers a document. An import that was taken back needs none: see `sight`."""

    removal = models.ForeignKey(Removal, models.CASCADE, related_name="marks", db_index=False)
    document = models.ForeignKey(Document, models.PROTECT, related_name="marks")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["removal", "document"], name="one_shelf")]
