"""Decisions that make spans: adding what was missed, splitting one, and merging two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.http import Http404

from extraction.errors import InputError
from extraction.spans import Parts
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_document, lock_document_of
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.answers import settle
from reviewapp.review.answers.span import Settlement, span_at
from reviewapp.review.decisions import apply_verdict
from reviewapp.review.guards import check_open, open_item
from reviewapp.review.inheritance import pass_on
from reviewapp.review.journal import DONE, Context, Journal, unborn
from reviewapp.review.models import Answer, Decision, Item, Span
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import Verdict, verified_state

RETIRED = Span.Status.RETIRED.value
_BLIND = (Item.Stage.FIRST, Item.Stage.SECOND)


@dataclass(frozen=True, slots=True)
class NewSpan:
    start: int
    end: int
    label: str
    parts: Parts = ()
    value: str | None = None


@transaction.atomic
def add_span(
    *, project: Project, user: User, document_id: int, new: NewSpan, context: Context, or_accept: bool = False
) -> Decision:
    """With `or_accept`, the same span may have been suggested since the page was drawn, and is accepted."""
    document = lock_document(project, document_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    wanted = State(new.start, new.end, new.parts, new.label, new.value, "")
    suggested = span_at(document.id, wanted, besides=()) if or_accept else None
    if suggested is None or suggested.settled or journal.earlier("add", document_id=document.id):
        return _replace(journal, "add", document, {}, [new])
    apply_verdict(journal, document, suggested, open_item(suggested), Verdict("accept", value=new.value))
    journal.close()
    return journal.decisions[0]


@transaction.atomic
def split_span(
    *,
    project: Project,
    user: User,
    span_id: int,
    version: int | None,
    pieces: Sequence[NewSpan],
    context: Context,
) -> Decision:
    """Retire a span in favour of two or more."""
    if not 2 <= len(pieces) <= 20:
        raise InputError("A split makes 2 to 20 spans.")
    document = lock_document_of(project, Span, span_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    return _replace(journal, "split", document, {span_id: version}, pieces)


@transaction.atomic
def merge_spans(
    *, project: Project, user: User, versions: dict[int, int | None], new: NewSpan, context: Context
) -> Decision:
    """Retire spans, given as ids with the versions that the reviewer saw, in favour of one."""
    if len(versions) < 2:
        raise InputError("A merge takes two spans or more.")
    document = lock_document_of(project, Span, min(versions))
    return _replace(
        Journal(project, user, Decision.Source.DOCUMENT, context), "merge", document, versions, [new]
    )


def _replace(
    journal: Journal,
    action: str,
    document: Document,
    versions: dict[int, int | None],
    pieces: Sequence[NewSpan],
) -> Decision:
    if earlier := journal.earlier(action, document_id=document.id):
        return earlier
    spans = Span.within(document).in_bulk(versions)
    if len(spans) < len(versions):
        raise Http404("Those spans are not all in one document.")
    states = [verified_state(journal, document, n.start, n.end, n.parts, n.label, n.value) for n in pieces]
    for index, state in enumerate(states):
        if state.place in (s.place for s in states[:index]) or span_at(document.id, state, besides=spans):
            raise ConflictError(f"There is already a {state.label} span at {state.start}-{state.end}.")
    for label, count in Counter(state.label for state in states).items():
        if (
            count > 1
            and label in journal.definitions.fields
            and journal.definitions.fields[label].field == "one"
        ):
            raise InputError(f"A document has one {label}, so it cannot be split. Move an edge instead.")
    if action == "add" and (rejected := _rejected_at(document, states[0])):
        return _revive(journal, document, rejected, states[0])
    successors = [unborn(document, state) for state in states]
    needs_two = False
    for span_id, version in versions.items():
        span, item = spans[span_id], open_item(spans[span_id])
        check_open(journal, span, item, version)
        needs_two |= bool(item and item.stage in _BLIND)
        retired = replace(State.of(span), status=RETIRED)
        named = {"successors": [successor.id for successor in successors]}
        journal.record(action, document, span, item, state=retired, answer_changes=named, item_changes=DONE)
    for successor, state in zip(successors, states, strict=True):
        if needs_two:
            _propose(journal, action, document, successor, state)
        else:
            settle(Settlement(journal, action, document, successor, None, state))
    if spans:
        pass_on(journal, document, list(spans.values()), successors)
    journal.close()
    return journal.decisions[0]


def _rejected_at(document: Document, state: State) -> Span | None:
    start, end = state.extent
    there = Span.within(document).filter(start=start, end=end, status=Span.Status.REJECTED)
    return next((span for span in there if State.of(span).place == state.place), None)


def _revive(journal: Journal, document: Document, span: Span, state: State) -> Decision:
    """Adding what was rejected changes that answer. A second span would leave both answers standing."""
    item = open_item(span)
    check_open(journal, span, item, None)
    settle(Settlement(journal, "accept", document, span, item, state))
    journal.close()
    return journal.decisions[0]


def _propose(journal: Journal, action: str, document: Document, span: Answer, state: State) -> None:
    """What is made from a span in double review is the first of two answers."""
    journal.record(action, document, span, state=replace(state, status=Span.Status.NEEDS_REVIEW.value))
    item = document.items.create(
        project_id=document.project_id,
        answer=span,
        position=state.extent[0],
        reason=Item.Reason.DOUBT,
        state=Item.State.WITHDRAWN,  # As an undo will leave it.
    )
    second = {"state": Item.State.OPEN, "stage": Item.Stage.SECOND, "answered_by": [journal.user.id]}
    journal.record("accept", document, span, item, state=state, resolves=False, item_changes=second)
