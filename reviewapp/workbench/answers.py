"""From what the page sends to the decision that it means."""

from typing import Any

from django.http import Http404

from extraction.errors import InputError
from extraction.spans import Parts
from reviewapp.accounts.models import User
from reviewapp.documents.value_readers import read_stored
from reviewapp.errors import ConflictError
from reviewapp.operations import lifecycle
from reviewapp.projects.models import Project
from reviewapp.review import operations
from reviewapp.review.bulk import is_repeatable
from reviewapp.review.connections import set_aside
from reviewapp.review.decisions import decide
from reviewapp.review.guards import conflict
from reviewapp.review.journal import Context, said_in
from reviewapp.review.models import Answer, Decision, Item, Span
from reviewapp.review.new_spans import NewSpan, merge_spans, split_span
from reviewapp.review.shapes import State
from reviewapp.review.undo import undo
from reviewapp.review.verdicts import Verdict
from reviewapp.workbench.options import other_readings, parts_of, rival_answers
from reviewapp.workbench.payloads import Decided
from reviewapp.workbench.records.entries import decide_record


def save(*, project: Project, user: User, sent: Decided, key: str | None) -> Decision:
    context = Context(key, sent.comment, sent.time_spent_ms, sent.keystrokes)
    own = Decision.objects.filter(project=project, user=user)
    if key and (earlier := own.filter(key=key).first()):
        return earlier
    if sent.action == "undo":
        return undo_by_key(project, user, sent.of, context)
    if sent.item < 0:
        return decide_record(project=project, user=user, sent=sent, context=context)
    item = Item.objects.filter(project=project, id=sent.item).select_related("answer").first()
    if item is None:
        raise Http404("The project has no such item.")
    if item.state != Item.State.OPEN:
        raise item_conflict(item)
    if item.span and sent.action in ("split", "merge"):
        return _reshape(project, user, item.span, sent, context)
    verdict = _verdict(project, item, sent)
    return decide(project=project, user=user, item_id=item.id, verdict=verdict, context=context)


def undo_by_key(project: Project, user: User, key: str, context: Context) -> Decision:
    """By key, because a page may undo a decision before it has heard that decision's id."""
    operations.stop_everywhere(project=project, user=user, key=key)
    target = Decision.objects.filter(project=project, user=user, key=key).first()
    if target is None:
        raise ConflictError("That decision was not saved, so there is nothing to undo.")
    if target.source == Decision.Source.BULK and operations.is_long_to_undo(target):
        started = operations.start_undo(project=project, user=user, decision_id=target.id, key=context.key)
        return Decision.objects.get(id=lifecycle.wait(started)["decision"])
    return undo(project=project, user=user, decision_id=target.id, context=context)


def reply_to(project: Project, made: Decision) -> dict[str, Any]:
    """What both pages are told of a decision. One may send what the other left unsaved."""
    reply: dict[str, Any] = {"span": made.answer_id, "version": made.answer and made.answer.version}
    if made.resolves and is_repeatable(made):
        reply["everywhere"] = f"/projects/{project.slug}/queue/apply/{made.id}/"
    if notice := set_aside(made):
        reply["notice"] = notice
    return reply


def item_conflict(item: Item) -> ConflictError:
    """Why an item is no longer this reviewer's."""
    decisions = Decision.objects.filter(document=item.document_id, answer=item.answer_id, item=item)
    taken = item.state == Item.State.OPEN
    return conflict(decisions, "It went back to the queue." if taken else "It was withdrawn from the queue.")


def _verdict(project: Project, item: Item, sent: Decided) -> Verdict:
    if item.answer and sent.action == "side":
        return _siding(item, item.answer, sent)
    value = sent.value
    if item.span and sent.reading is not None:
        value = _nth_reading(project, item.span, sent.reading)
    return Verdict(
        sent.action,
        parts=sent.parts if sent.parts and len(sent.parts) > 1 else sent.parts and (),
        start=sent.parts[0][0] if sent.parts else None,
        end=sent.parts[-1][1] if sent.parts else None,
        label=sent.label,
        value=value,
        alternative=sent.alternative,
        version=sent.version,
    )


def _siding(item: Item, answer: Answer, sent: Decided) -> Verdict:
    rival = rival_answers(item).filter(id=sent.answer or 0).first()
    if rival is None:
        raise ConflictError("That answer has been taken back. Look at it again.")
    state = said_in(rival, answer)
    if not state.label:
        raise ConflictError("The label that they chose has since been removed. Give an answer of your own.")
    action = "reject" if state.status == Span.Status.REJECTED else "adjust"
    if state == State.of(answer).with_status(Span.Status.VERIFIED):
        action = "accept"
    return Verdict(action, version=sent.version, state=state)


def _nth_reading(project: Project, span: Span, index: int) -> str:
    choices = other_readings(
        span, read_stored(project, span.document_id, project.reads_as(span.label), parts_of(span))
    )
    if index >= len(choices):
        raise ConflictError("The span's value is now read in another way. Look at it again.")
    return choices[index]


def _reshape(project: Project, user: User, span: Span, sent: Decided, context: Context) -> Decision:
    def new(parts: Parts, value: str | None = None) -> NewSpan:
        return NewSpan(parts[0][0], parts[-1][1], sent.label or span.label, parts * (len(parts) > 1), value)

    if sent.action == "split":
        pieces = [new(parts) for parts in sent.pieces]
        return split_span(
            project=project, user=user, span_id=span.id, version=sent.version, pieces=pieces, context=context
        )
    if not sent.parts:
        raise InputError("To merge spans, give the parts of the new one.")
    versions = {span.id: sent.version} | sent.others
    merged = new(sent.parts, sent.value)
    return merge_spans(project=project, user=user, versions=versions, new=merged, context=context)
