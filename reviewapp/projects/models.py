from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property

import pgtrigger
from django.conf import settings
from django.db import models
from django.db.models import Q

from extraction import labels, links
from extraction.checks.routing import DEFAULT_THRESHOLD
from extraction.labels import Conventions
from extraction.records.names import field_of
from reviewapp.accounts.models import User
from reviewapp.projects.trust import Trust


class Role(models.TextChoices):
    ADMIN = "admin"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"


def within_0_and_1(owner: str, *fields: str) -> list[models.BaseConstraint]:
    return [
        models.CheckConstraint(condition=Q(**{f"{field}__range": (0, 1)}), name=f"{owner}_{field}_range")
        for field in fields
    ]


class Project(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=200)
    engines = models.JSONField(default=dict)  # Each engine's name, with its options.
    date_order = models.CharField(
        max_length=3, blank=True, choices=[("dmy", "Day first"), ("mdy", "Month first")]
    )
    # See extraction.labels.Conventions: null is not the same as empty.
    currency = models.CharField(max_length=3, blank=True, null=True)  # noqa: DJ001
    max_error = models.FloatField(db_default=0.05, default=0.05)  # Of the answers that nobody looks at.
    double_review_rate = models.FloatField(default=0)
    hide_scores = models.BooleanField(default=False)
    keep_originals = models.BooleanField(db_default=False, default=True)  # Off in projects of release 0.1.
    corrections = models.JSONField(default=list)  # See extraction.scoring.confidence.corrections.
    # A source may be due for a trial. That is drawn only once a reviewer asks, from all that has come by
    # then.
    trial_is_due = models.BooleanField(db_default=False, default=False)
    legal_hold = models.BooleanField(default=False)
    archived_at = models.DateTimeField(null=True)  # It can be read, and not changed.
    erased_at = models.DateTimeField(null=True)  # It is archived too, and only its trail is left.
    policy_id: int
    policy = models.ForeignKey("Policy", models.PROTECT, related_name="+")  # The one in force.
    created_at = models.DateTimeField(auto_now_add=True)

    role: str  # The current user's, set by reviewapp.projects.access.

    class Meta:
        constraints = within_0_and_1("project", "double_review_rate")

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.date_order, self.currency)  # type: ignore[arg-type]

    @property
    def fields(self) -> list["Label"]:
        """Those that have one cell in each document's row of the sheet, and so no table and no column."""
        return list(
            self.labels.exclude(field="").exclude(value_type=labels.TABLE).exclude(name__contains="[]")
        )

    @property
    def has_fields(self) -> bool:
        return self.labels.exclude(field="").exists()

    @property
    def has_mentions(self) -> bool:
        """Whether some label marks every mention of its thing, and so is no field."""
        return self.labels.filter(field="").exists()

    @property
    def has_amounts(self) -> bool:
        return self.labels.filter(value_type="money").exists()

    @property
    def has_sheet(self) -> bool:
        return self.has_fields or self.link_types.exists() or self.attributes.exists()

    def reads_as(self, label: str) -> str:
        return next((found.reads_as for found in self.labels.filter(name__in=[label, field_of(label)])), "")

    @property
    def can_decide(self) -> bool:
        return self.role != Role.AUDITOR and not self.archived_at

    @property
    def can_audit(self) -> bool:
        return self.role != Role.REVIEWER

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def can_manage(self) -> bool:
        return self.is_admin and not self.archived_at

    @property
    def shows_scores(self) -> bool:
        return not self.hide_scores or self.can_audit


class Label(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True)  # The guideline, for reviewers and for a prompt.
    value_type = models.CharField(max_length=20, blank=True, choices=[(t, t) for t in labels.VALUE_TYPES])
    patterns = models.JSONField(default=list)
    terms = models.JSONField(default=list)
    field = models.CharField(max_length=4, blank=True, db_default="", default="")  # Or: one, many.
    required = models.BooleanField(db_default=False, default=False)
    choices = models.JSONField(db_default=[], default=list)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="label_name")]

    @property
    def spec(self) -> labels.Label:
        return replace(self.shape, patterns=(*self.patterns,), terms=(*self.terms,))

    @property
    def shape(self) -> labels.Label:
        """Without its patterns and terms, which can be many."""
        as_field = {"field": self.field, "required": self.required, "choices": (*self.choices,)}
        return labels.Label(self.name, self.description, self.value_type, **as_field)  # type: ignore[arg-type]

    @property
    def reads_as(self) -> str:
        """A field's span always has a value, so that the sheet can sort by it without reading any text."""
        if not self.field:
            return self.value_type
        return labels.Label(self.name, value_type=self.value_type, field="one").reads_as or "text"


class StoredSchema(models.Model):
    """A schema as someone gave it. Its fields are the project's labels: see reviewapp.projects.schemas."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    text = models.TextField()  # JSON. jsonb would reorder the fields.
    digest = models.CharField(max_length=64)


class StoredList(models.Model):
    """The uploaded list of a choice. It goes by the field's name, so that it outlasts the field's absence."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="lists")
    field = models.CharField(max_length=100)
    entries = models.TextField()  # JSON: each entry with its other spellings.
    size = models.IntegerField()
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "field"], name="one_list")]


class LinkType(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="link_types")
    name = models.CharField(max_length=100)
    sources = models.JSONField(default=list)  # Labels.
    targets = models.JSONField(default=list)
    found = models.BooleanField(default=False)  # An import brought it, so later imports may widen it.

    class Meta:
        db_table = "links_linktype"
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
        db_table = "links_attribute"
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "label", "name"], name="attribute_name")]

    @property
    def spec(self) -> links.AttributeType:
        return links.AttributeType(self.label, self.name, self.kind, (*self.choices,))

    def read(self, stored: str) -> bool | str:
        """A cell holds text, so yes and no are stored as true and false."""
        return {"true": True, "false": False}.get(stored, stored) if self.kind == self.Kind.YES_NO else stored

    @staticmethod
    def stored(value: bool | str) -> str:
        return str(value).lower() if isinstance(value, bool) else value


class Renaming(models.Model):
    """A label was renamed, merged or removed. Decisions and frozen datasets still have its old name."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="renamings")
    old = models.CharField(max_length=100)
    new = models.CharField(max_length=100, blank=True)  # Empty: it was removed.
    ended_at = models.DateTimeField(null=True)  # When the last span had followed.

    @classmethod
    def since(cls, project_id: int, time: datetime) -> list["Renaming"]:
        later = Q(ended_at=None) | Q(ended_at__gt=time)
        return list(cls.objects.filter(later, project=project_id).order_by("id"))

    @classmethod
    def former_labels(cls, project: Project) -> dict[str, str]:
        """What each name that no label has any more has become."""
        renamings = list(project.renamings.order_by("id"))
        present = set(project.labels.values_list("name", flat=True)) if renamings else set()
        ends = {own.old: cls.follow(renamings[at:], own.old) for at, own in enumerate(renamings)}
        return {old: new for old, new in ends.items() if old not in present}

    @staticmethod
    def follow(renamings: Iterable["Renaming"], name: str) -> str:
        """What a label is called after these. Empty if it was removed."""
        for renaming in renamings:
            if name == renaming.old:
                name = renaming.new
        return name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role")]


class Policy(models.Model):
    """How spans are routed. A change, a suspension too, is a new version."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="policies")
    version = models.PositiveIntegerField()
    threshold = models.FloatField(default=DEFAULT_THRESHOLD)
    set_by_hand = models.BooleanField(db_default=False, default=False)  # A person chose the threshold.
    spot_check_rate = models.FloatField(default=0.02)
    document_check_rate = models.FloatField(default=0)
    scorer = models.JSONField(null=True)  # The learned confidence. Without one, raw scores are routed.
    trust = models.JSONField(db_default={}, default=dict)  # By source: see reviewapp.projects.trust.
    # These four, and the threshold unless it was set by hand, tell a program how the source in use stands.
    max_error = models.FloatField(null=True)
    confidence = models.FloatField(null=True)
    certificate = models.JSONField(null=True)
    suspension = models.TextField(blank=True)  # Why it is not trusted any more.
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "version"], name="policy_version"),
            *within_0_and_1("policy", "threshold", "spot_check_rate", "document_check_rate"),
        ]
        triggers = [pgtrigger.Protect(name="no_change", operation=pgtrigger.Update | pgtrigger.Delete)]

    @property
    def certified(self) -> bool:
        return self.max_error is not None and not self.suspension

    @property
    def usual_threshold(self) -> float:
        """For a source that has earned none of its own."""
        return self.threshold if self.set_by_hand else DEFAULT_THRESHOLD

    @property
    def holds_all(self) -> bool:
        """A threshold set by hand accepts nothing once the learned confidence that it was for is erased."""
        return self.set_by_hand and bool(self.suspension)

    @cached_property
    def trusted(self) -> dict[int, Trust]:
        return {int(source): Trust(**stored) for source, stored in self.trust.items()}

    def earned_threshold(self, source: int | None, label: str) -> float | None:
        trust = self.trusted.get(source or 0)
        return trust.threshold if trust and field_of(label) in trust.labels else None

    def threshold_for(self, source: int | None, label: str) -> float:
        earned = self.earned_threshold(source, label)
        return self.usual_threshold if earned is None else earned


class Tally(models.Model):
    """A change to a count, written by the database itself: see reviewapp.projects.counts."""

    project_id = models.BigIntegerField(db_index=True)
    kind = models.TextField()
    state = models.TextField()
    label = models.TextField()
    change = models.BigIntegerField()


class SavedServer(models.Model):
    """The server that a site admin set up. There is at most one."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    url = models.TextField()
    model = models.TextField()
    encrypted_key = models.TextField(blank=True)
    timeout = models.IntegerField()
    concurrency = models.IntegerField()
    changed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        db_table = "language_model_savedserver"
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_saved_server")]
