from typing import ClassVar, cast

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now
from django.utils import timezone

from extraction.checks.routing import as_unproven
from extraction.spans import NOT_IN_TEXT
from reviewapp.accounts.models import User
from reviewapp.db.tables import append_only
from reviewapp.documents.models import Document, project_key
from reviewapp.projects.counts import tallied
from reviewapp.projects.models import Policy, Project, within_0_and_1

# Many keys here have no constraint: they point at rows that are never deleted, from tables that take
# thousands of rows a second, where each checked key costs as much as the insert itself.


def _has_width(owner: str) -> models.CheckConstraint:
    return models.CheckConstraint(condition=Q(start__gte=0, end__gt=F("start")), name=f"{owner}_offsets")


def _other_answer() -> "models.ForeignKey[Answer | None, Answer | None]":
    return models.ForeignKey(
        "Answer", models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )


class Answer(models.Model):
    """One thing that is said of a document, as it follows from its predictions and decisions.

    A span is a label on a place. A cell is a field's value or, with an owner, an attribute of that span. Its
    place is its evidence, and it may have none. A link leads from its owner to its target.

    A cell with neither a value nor a place is a blank. It says that the document has none or, in a set, that
    there are no others. Until a person has verified it, nobody has looked.
    """

    class Kind(models.TextChoices):
        SPAN = "span"
        CELL = "cell"
        LINK = "link"

    class Status(models.TextChoices):
        AUTO_ACCEPTED = "auto_accepted", "Accepted automatically"
        NEEDS_REVIEW = "needs_review", "Needs review"
        VERIFIED = "verified"
        REJECTED = "rejected"
        RETIRED = "retired"  # Split, merged, no longer predicted, undone, out of sight or erased.

    class Settled(models.TextChoices):
        NO = ""
        PERSON = "person"  # Someone has answered, if only the first of two reviewers. A re-run leaves it be.
        BULK = "bulk"
        IMPORT = "import"  # Imported as ground truth.

    project = project_key()
    document = models.ForeignKey(
        Document, models.DO_NOTHING, related_name="answers", db_constraint=False, db_index=False
    )
    kind = models.CharField(max_length=4, choices=Kind, db_default="span", default="span")
    label = models.CharField(max_length=100)  # Or the name of its field, attribute or kind of link.
    owner = _other_answer()
    target = _other_answer()
    start = models.IntegerField(null=True)
    end = models.IntegerField(null=True)
    parts = models.JSONField(db_default=[], default=list)
    value = models.TextField(null=True)  # noqa: DJ001 (null: it has none, or the text does not settle it)
    typed = models.BooleanField(db_default=False, default=False)  # A person gave the value.
    # Its field holds one value. The constraint `one_value`, which Django cannot express, then allows one such
    # row that is not gone for each document, owner and label.
    single = models.BooleanField(db_default=False, default=False)
    status = models.CharField(max_length=15, choices=Status)  # What everyone reads.
    # The status that it goes back to, while something else decides `status`: see reviewapp.review.standing.
    overridden = models.CharField(max_length=15, choices=Status, db_default="", default="")
    removal_id = models.BigIntegerField(null=True)  # The removal of its label.
    version = models.IntegerField(db_default=1, default=1)
    settled = models.CharField(max_length=10, choices=Settled, db_default="", default="")
    # The prediction that it was routed on, and how. One that a person added has none.
    prediction = models.ForeignKey(
        "Prediction",
        null=True,
        related_name="+",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
    )
    policy = models.ForeignKey(
        Policy, null=True, related_name="+", on_delete=models.DO_NOTHING, db_constraint=False, db_index=False
    )
    confidence = models.FloatField(null=True)  # What the policy compared: learned if it has a scorer, or raw.
    # Its source's confidence did not count under that policy. If it stands accepted, it did at the time.
    unproven = models.BooleanField(db_default=False, default=False)
    # Who proposed it, if it stands accepted or could if they were trusted: see reviewapp.runs.sources.
    source = models.BigIntegerField(null=True)
    lot_id = models.BigIntegerField(null=True)  # See reviewapp.review.lots.
    gist = models.BigIntegerField(null=True)  # Of what a cell or a link said when it was put in that lot.
    successors = ArrayField(models.BigIntegerField(), db_default=[], default=list)

    class Meta:
        constraints = [_has_width("span"), *within_0_and_1("span", "confidence")]
        indexes = [
            models.Index(fields=["document", "start"], name="span_place"),
            models.Index(fields=["project", "status", "id"], name="span_status"),
            models.Index(fields=["project", "status", "document"], name="span_status_place"),
            models.Index(fields=["project", "status"], condition=Q(unproven=True), name="span_unproven"),
            models.Index(fields=["document"], condition=~Q(kind="span"), name="answer_structured"),
            models.Index(fields=["owner"], condition=Q(owner__isnull=False), name="answer_owner"),
        ]
        triggers = tallied(
            "(CASE WHEN {row}.start IS NULL THEN {row}.kind ELSE 'span' END)", "status", "label"
        )

    @property
    def own_status(self) -> str:
        """What its predictions and decisions make it, whatever has become of the things that it rests on."""
        return self.overridden or self.status

    @property
    def span(self) -> "Span | None":
        """Itself, if it has a place in the text."""
        return None if self.start is None else cast(Span, self)

    @property
    def is_blank(self) -> bool:
        return self.kind == self.Kind.CELL and self.start is None and self.value is None

    @property
    def flags(self) -> tuple[str, ...]:
        """Its prediction's, and why it waits if its source is not trusted."""
        is_known = self.settled == self.Settled.IMPORT and self.own_status == self.Status.NEEDS_REVIEW
        if is_known and self.start is None:
            return (NOT_IN_TEXT,)
        own = tuple(self.prediction.flags) if self.prediction else ()
        return as_unproven(own) if self.unproven and self.status == self.Status.NEEDS_REVIEW else own


class _Placed(models.Manager["Span"]):
    def get_queryset(self) -> models.QuerySet["Span"]:
        return super().get_queryset().filter(start__isnull=False)


class Span(Answer):
    """The answers that have a place in the text: spans, and cells with evidence."""

    start: int  # type: ignore[assignment]
    end: int  # type: ignore[assignment]
    objects: ClassVar[_Placed] = _Placed()  # type: ignore[assignment]

    class Meta:
        proxy = True

    @classmethod
    def within(cls, document: Document) -> models.QuerySet["Span"]:
        return cls.objects.filter(document=document)


RECORDS = (Answer.Status.AUTO_ACCEPTED, Answer.Status.VERIFIED)
UNSEEN = (Answer.Status.AUTO_ACCEPTED, Answer.Status.NEEDS_REVIEW)
GONE = (Answer.Status.REJECTED, Answer.Status.RETIRED)


class Prediction(models.Model):
    """What a run said. Only erasure removes one, and nothing changes it."""

    document = models.ForeignKey(Document, models.DO_NOTHING, db_constraint=False, related_name="predictions")
    # No answer: it came after a person had read the whole document, and they had marked nothing there.
    answer = models.ForeignKey(
        Answer,
        null=True,
        related_name="predictions",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
    )
    run = models.ForeignKey(
        "runs.Run",
        related_name="predictions",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
    )
    start = models.IntegerField(null=True)
    end = models.IntegerField(null=True)
    parts = models.JSONField(default=list)
    label = models.CharField(max_length=100)
    value = models.TextField(null=True)  # noqa: DJ001
    confidence = models.FloatField(null=True)
    start_confidence = models.FloatField(null=True)
    end_confidence = models.FloatField(null=True)
    learned_confidence = models.FloatField(null=True)
    flags = models.JSONField(default=list)
    notes = models.TextField(blank=True)
    alternatives = models.JSONField(default=list)  # See reviewapp.review.shapes.
    engines = models.JSONField(default=list)
    sketch = models.BinaryField(null=True)  # See extraction.scoring.confidence.sketches.
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        constraints = [
            _has_width("prediction"),
            *within_0_and_1("prediction", "confidence", "start_confidence", "end_confidence"),
        ]
        triggers = [pgtrigger.Protect(name="no_change", operation=pgtrigger.Update)]


class Issue(models.Model):
    """See extraction.spans.Issue."""

    document = models.ForeignKey(Document, models.PROTECT, related_name="issues")
    # None for a failed check, which follows from the cells as they stand.
    run = models.ForeignKey(
        "runs.Run",
        null=True,
        related_name="+",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
    )
    kind = models.TextField()
    message = models.TextField()
    line = models.BigIntegerField(null=True)
    raw = models.TextField(blank=True)
    candidates = models.JSONField(default=list)
    label = models.TextField(blank=True)
    about = models.JSONField(db_default={}, default=dict)  # A failed check's `cells` and `key`.


class ComparedValue(models.Model):
    """What a check compares of one document with the others: see reviewapp.review.compared_values."""

    class Standing(models.TextChoices):
        PASSED = "passed"
        HELD = "held"
        EXCUSED = "excused"

    project = project_key()
    document = models.ForeignKey(Document, models.DO_NOTHING, related_name="+", db_constraint=False)
    digest = models.CharField(max_length=64)  # Of the values that documents may share.
    # Only for `usual`: a digest of the value that they should then share too, and how the document fares.
    value = models.CharField(max_length=64, default="", db_default="")
    standing = models.CharField(max_length=7, choices=Standing, default="", db_default="")

    class Meta:
        indexes = [
            models.Index(fields=["project", "digest", "document"], name="compared_value"),
            models.Index(
                fields=["project", "digest", "value"], condition=Q(standing="excused"), name="excused_value"
            ),
        ]


class NoticedFirm(models.Model):
    """A name or a tax number of the firm that receives a project's invoices: see reviewapp.runs.own_firm."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    words = models.TextField()


# The open items that were drawn at random, and that wait their turn in the order of documents.
RANDOM_CHECKS = Q(state="open", sampled=True, priority=0)


ANYONE = 0  # In place of a user's id.
# Whom the queue deals an item to. A second opinion cannot be its assignee's, and a referral is for any admin.
DEALT_TO = "CASE WHEN stage = 'referred' OR assignee = ANY(answered_by) THEN 0 ELSE assignee END"


def dealt_to() -> RawSQL:
    return RawSQL(DEALT_TO, [], output_field=models.BigIntegerField())


class Assignment(models.Model):
    """A document was given to a person: see reviewapp.review.assignments."""

    project = project_key()
    document = models.OneToOneField(
        Document, models.DO_NOTHING, related_name="assignment", db_constraint=False
    )
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = [models.Index(fields=["project", "user"], name="assignment_user")]


class Item(models.Model):
    """An answer, or the reading of a whole document, that a person should look at."""

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        WITHDRAWN = "withdrawn"

    class Reason(models.TextChoices):
        DOUBT = "doubt", "In doubt"
        SPOT_CHECK = "spot_check", "Spot check"
        ESCALATED = "escalated", "Needs a full read"
        DOCUMENT_CHECK = "document_check", "Document check"

    class Stage(models.TextChoices):
        ONLY = "only"  # One answer settles it.
        FIRST = "first"  # Of two reviewers, who do not see each other's answer.
        SECOND = "second"
        DISPUTED = "disputed"  # They disagreed; a third person sees both.
        REFERRED = "referred"  # To an admin.

    project = project_key()
    document = models.ForeignKey(
        Document, related_name="items", on_delete=models.DO_NOTHING, db_constraint=False, db_index=False
    )
    answer = models.ForeignKey(Answer, models.PROTECT, null=True, related_name="items", db_index=False)
    reason = models.CharField(max_length=15, choices=Reason)
    stage = models.CharField(max_length=10, choices=Stage, db_default="only", default=Stage.ONLY)
    state = models.CharField(max_length=10, choices=State, db_default="open", default=State.OPEN)
    # It is withdrawn only while its answer is out of sight, and then goes on where it was.
    paused = models.BooleanField(db_default=False, default=False)
    chance = models.FloatField(db_default=1, default=1)  # Of having been queued.
    sampled = models.BooleanField(
        db_default=False, default=False
    )  # Drawn at random: no bulk action takes it.
    priority = models.SmallIntegerField(db_default=0, default=0)  # Low goes first.
    position = models.IntegerField()  # In the document.
    holder = models.ForeignKey(
        User, null=True, related_name="+", on_delete=models.DO_NOTHING, db_constraint=False, db_index=False
    )
    lease_ends = models.DateTimeField(null=True)
    # A copy of its document's assignment, so that one index holds each person's part of the queue.
    assignee = models.BigIntegerField(db_default=ANYONE, default=ANYONE)
    skipped_by = ArrayField(models.BigIntegerField(), db_default=[], default=list)
    answered_by = ArrayField(models.BigIntegerField(), db_default=[], default=list)
    suggested = models.JSONField(null=True)  # Options that were shown before the prediction's alternatives.
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["answer"], condition=Q(state="open"), name="one_open_item"),
            *within_0_and_1("item", "chance"),
        ]
        indexes = [
            models.Index(
                fields=["project", "priority", "document", "position", "id"],
                condition=Q(state="open"),
                name="item_queue",
            ),
            models.Index(
                "project",
                dealt_to(),
                *("priority", "document", "position", "id"),
                condition=Q(state="open"),
                name="item_turn",
            ),
            models.Index(fields=["document", "state"], name="item_document"),
            models.Index(fields=["project", "id"], condition=Q(state="open"), name="item_open"),
            models.Index(fields=["project", "id"], condition=RANDOM_CHECKS, name="item_random_check"),
            models.Index(
                fields=["project", "stage"],
                condition=Q(state="open", stage__in=["disputed", "referred"]),
                name="item_stuck",
            ),
        ]
        triggers = [
            *tallied("item", "state", "reason"),
            pgtrigger.Trigger(
                name="follow_assignment",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert,
                func="NEW.assignee := coalesce((SELECT user_id FROM review_assignment "
                "WHERE document_id = NEW.document_id), 0); RETURN NEW;",
            ),
        ]

    @property
    def kind(self) -> str:
        return self.answer.kind if self.answer else "document"

    @property
    def span(self) -> Span | None:
        return self.answer.span if self.answer else None


WHOLE_DOCUMENT = 2**31 - 1  # The position of a document's own item: after those of its answers.


class Decision(models.Model):
    """What one person did. It quotes nothing, because it can never be changed or erased."""

    class Source(models.TextChoices):
        QUEUE = "queue"
        DOCUMENT = "document"
        BULK = "bulk"

    project = project_key()
    document = models.ForeignKey(Document, models.PROTECT, related_name="decisions")
    answer = models.ForeignKey(
        Answer,
        null=True,
        related_name="decisions",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
    )
    item = models.ForeignKey(
        Item,
        null=True,
        related_name="decisions",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
    )
    prediction = models.ForeignKey(
        Prediction,
        null=True,
        related_name="+",
        on_delete=models.DO_NOTHING,
        db_constraint=False,
        db_index=False,
    )
    policy = models.ForeignKey(
        Policy, related_name="+", on_delete=models.DO_NOTHING, db_constraint=False, db_index=False
    )
    user = models.ForeignKey(
        User, related_name="+", on_delete=models.DO_NOTHING, db_constraint=False, db_index=False
    )
    # accept, adjust, choose, reject, skip, refer, comment, add, split, merge, complete, approve, dismiss
    # or undo.
    action = models.CharField(max_length=10)
    source = models.CharField(max_length=10, choices=Source)
    before = models.JSONField()  # The answer, its item and its document, as far as undo needs them.
    after = models.JSONField(null=True)  # What this person said: see reviewapp.review.shapes.State.
    resolves = models.BooleanField()  # Whether that became the answer's state.
    batch = models.UUIDField(db_index=True)  # Decisions that were made, and are undone, together.
    undoes = models.OneToOneField("self", models.PROTECT, null=True, related_name="undone_by")
    key = models.CharField(max_length=200, null=True)  # noqa: DJ001 (null: the client sent none)
    time_spent_ms = models.IntegerField(null=True)
    keystrokes = models.IntegerField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="decided_once")]
        indexes = [
            models.Index(fields=["answer"], name="decision_span"),
            models.Index(fields=["project", "-id"], name="decision_latest"),
        ]
        triggers = [*append_only(), tallied("decision", "action", "source")[0]]

    @property
    def span(self) -> Span | None:
        return self.answer.span if self.answer else None


class Remark(models.Model):
    """The erasable part of a decision. There is one only if it had a comment or changed the value."""

    decision = models.OneToOneField(Decision, models.PROTECT, primary_key=True, related_name="remark")
    comment = models.TextField(blank=True)
    value_before = models.TextField(null=True)  # noqa: DJ001
    value = models.TextField(null=True)  # noqa: DJ001


class Lot(models.Model):
    """Answers that came between the same two draws, and that every later draw treats alike."""

    project = project_key(index=True)
    after = models.BigIntegerField()  # The latest draw when it began, or 0. The next one closes it.
    source = models.BigIntegerField(null=True)
    band = models.FloatField()  # See extraction.scoring.sample.trust.
    label = models.CharField(max_length=100)
    spot_check_rate = models.FloatField()
    is_sampled = models.BooleanField()


class Draw(models.Model):
    """Checks were drawn at random from some lots."""

    class Purpose(models.TextChoices):
        TRIAL = "trial"
        STATEMENT = "statement"
        ASKED = "asked"  # For the statement too, by an admin.
        INSPECTION = "inspection"

    project = project_key(index=True)
    series = models.IntegerField()  # See extraction.scoring.sample.bounds.
    purpose = models.CharField(max_length=10, choices=Purpose)
    groups = models.JSONField(default=list)  # Each is [its lots, the answers in them, the exposure added].
    created_at = models.DateTimeField(default=timezone.now)


class Check(models.Model):
    """An answer of the sample. It is never deleted, so a found error stays in the evidence."""

    class Kind(models.TextChoices):
        DRAWN = "drawn"
        SPOT = "spot"  # It was drawn as it was accepted.
        CORRECTED = "corrected"  # Nobody asked, so it can only count against a statement.

    class Outcome(models.TextChoices):
        NONE = ""
        RIGHT = "right"
        WRONG = "wrong"
        LOST = "lost"  # It changed before anyone answered.

    project = project_key(index=True)
    answer = models.ForeignKey(Answer, models.DO_NOTHING, related_name="checks", db_constraint=False)
    document_id = models.BigIntegerField(db_index=True)
    kind = models.CharField(max_length=9, choices=Kind)
    draw_id = models.BigIntegerField()  # Its own, or else the latest at the time, or 0.
    lot_id = models.BigIntegerField()
    source = models.BigIntegerField(null=True)
    band = models.FloatField()
    is_blank = models.BooleanField()
    outcome = models.CharField(max_length=5, choices=Outcome, default="")
    created_at = models.DateTimeField(default=timezone.now)
    answered_at = models.DateTimeField(null=True)
