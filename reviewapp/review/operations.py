"""Decisions on so many spans that they run as operations. The handlers are those of a single request."""

import uuid
from contextlib import suppress

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.defaultfilters import pluralize
from django.urls import reverse

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.errors import ConflictError
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.lifecycle import cancel, start
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project
from reviewapp.projects.setup import check_currency
from reviewapp.review import bulk, decisions, default_currency, undo
from reviewapp.review.journal import Context, Journal
from reviewapp.review.models import Decision

MANY = 2_000  # Decisions. A page leaves more than this to an operation.


def is_long_to_undo(decision: Decision) -> bool:
    return Decision.objects.filter(batch=decision.batch)[MANY : MANY + 1].exists()


def start_reading(*, project: Project, user: User, document_id: int, key: str | None) -> Operation:
    """The decision gets the same key, so that a page can undo it by that."""
    arguments = {"document_id": document_id}
    return start("document.read", project=project, user=user, arguments=arguments, key=key)


def start_undo(*, project: Project, user: User, decision_id: int, key: str | None) -> Operation:
    undo.undoable(project, user, decision_id)
    return start("decision.undo", project=project, user=user, arguments={"decision_id": decision_id}, key=key)


def start_everywhere(*, project: Project, user: User, decision_id: int, key: str | None) -> Operation:
    bulk.Correction.of(project, decision_id)
    arguments = {"decision_id": decision_id}
    return start("decision.everywhere", project=project, user=user, arguments=arguments, key=key)


def stop_everywhere(*, project: Project, user: User, key: str) -> None:
    """If that key's correction is still being applied, apply it no further, so that an undo misses none."""
    started = Operation.objects.filter(project=project, owner=user, key=key, kind="decision.everywhere")
    if running := started.filter(state=Operation.State.RUNNING).first():
        with suppress(ConflictError):  # It has just ended.
            cancel(user=user, operation=running)


def _spans(done: Operation) -> str:
    return f"{intcomma(done.result['spans'])} value{pluralize(done.result['spans'])}"


def _back_to_document(done: Operation, text: str) -> Receipt:
    url = reverse("document", args=[done.project.slug, done.result["document"]])
    return Receipt(text, url, "Back to the document")


def _marked(done: Operation) -> Receipt:
    return _back_to_document(done, f"The document is marked as read, which verified {_spans(done)}.")


@operation("document.read", title="Mark a document as read", receipt=_marked)
def read_document(work: Work, document_id: int) -> Result:
    context = Context(work.operation.key)
    made = decisions.mark_read(project=work.project, user=work.user, document_id=document_id, context=context)
    verified = Decision.objects.filter(batch=made.batch).filter(answer__start__isnull=False).count()
    return {"decision": made.id, "document": document_id, "spans": verified}


def _undone(done: Operation) -> Receipt:
    text = f"It is undone, for {_spans(done)}."
    if done.result["document"]:
        return _back_to_document(done, text)
    page = reverse("bulk-decision", args=[done.project.slug, done.arguments["decision_id"]])
    return Receipt(text, page, "See the values")


@operation("decision.undo", title="Undo a decision", receipt=_undone, in_steps=True)
def undo_decision(work: Work, decision_id: int) -> Result:
    target = undo.undoable(work.project, work.user, decision_id)

    def put_back(documents: dict[int, Document]) -> dict[str, int]:
        journal = _journal(work, target.source)
        undo.undo_in(journal, target, documents)
        return _tally(work, journal)

    touched = set(Decision.objects.filter(batch=target.batch).values_list("document", flat=True))
    counts = work.over_documents(documents_of(work.project).filter(id__among=touched), put_back)
    if "decision" not in work.checkpoint:
        raise ConflictError(undo.NOTHING_LEFT)
    document = None if target.source == Decision.Source.BULK else target.document_id
    return {"decision": work.checkpoint["decision"], "document": document, "spans": counts["spans"]}


def _applied(done: Operation) -> Receipt:
    if not done.result["spans"]:
        return Receipt("No other value is like that one, or each has been decided or is held for a check.")
    page = reverse("bulk-decision", args=[done.project.slug, done.result["decision"]])
    return Receipt(f"The correction was applied to {_spans(done)}.", page, follow=True)


@operation("decision.everywhere", title="Apply a correction everywhere", receipt=_applied, in_steps=True)
def apply_everywhere(work: Work, decision_id: int) -> Result:
    """One undo of the result's `decision` takes all of it back. That has the operation's key, for a page."""
    correction = bulk.Correction.of(work.project, decision_id)

    def apply(documents: dict[int, Document]) -> dict[str, int]:
        key = work.operation.key
        is_free = key and not Decision.objects.filter(user=work.user, key=key).exists()
        journal = _journal(work, Decision.Source.BULK, key if is_free else None)
        bulk.apply_in(journal, correction, documents)
        return _tally(work, journal)

    alike = bulk.undecided(correction.lookalikes(work.project), work.user)
    touched = set(alike.values_list("document", flat=True))
    counts = work.over_documents(documents_of(work.project).filter(id__among=touched), apply)
    return {"decision": work.checkpoint.get("decision"), "spans": counts["spans"]}


def start_mending(*, project: Project, user: User, currency: str, key: str | None) -> Operation:
    arguments = {"currency": check_currency(currency)}
    return start("currency.mend", project=project, user=user, arguments=arguments, key=key)


def _mended(done: Operation) -> Receipt:
    if not done.result["spans"]:
        return Receipt("No amount needed mending.")
    page = reverse("bulk-decision", args=[done.project.slug, done.result["decision"]])
    return Receipt(f"The currency was mended for {_spans(done)}.", page, "See them, or undo it")


@operation("currency.mend", title="Correct amounts that were taken for USD", receipt=_mended, in_steps=True)
def mend_currencies(work: Work, currency: str) -> Result:
    def mend(documents: dict[int, Document]) -> dict[str, int]:
        journal = _journal(work, Decision.Source.BULK)
        default_currency.mend_in(journal, documents, currency)
        return _tally(work, journal)

    counts = work.over_documents(default_currency.documents_in_dollars(work.project), mend)
    return {"decision": work.checkpoint.get("decision"), "spans": counts["spans"]}


def _journal(work: Work, source: str, key: str | None = None) -> Journal:
    """Every step's decisions belong to one batch."""
    journal = Journal(work.project, work.user, source, Context(key))
    journal.batch = uuid.UUID(work.checkpoint.setdefault("batch", journal.batch.hex))
    return journal


def _tally(work: Work, journal: Journal) -> dict[str, int]:
    if journal.decisions:
        work.checkpoint.setdefault("decision", journal.decisions[0].id)
    return {"spans": sum(decision.span is not None for decision in journal.decisions)}
