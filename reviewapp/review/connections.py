"""Drawing a link and setting attributes, where a person names the spans and not an item."""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import Q
from django.http import Http404

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_document_of
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.answers import settle
from reviewapp.review.answers.cell import attribute_value
from reviewapp.review.answers.link import link_for
from reviewapp.review.answers.span import Settlement
from reviewapp.review.decisions import apply_verdict, verify_ends
from reviewapp.review.guards import open_item
from reviewapp.review.journal import Context, Journal, unborn
from reviewapp.review.models import GONE, Answer, Decision, Span
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import Verdict

_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value


@transaction.atomic
def decide_link(
    *,
    project: Project,
    user: User,
    source: int,
    target: int,
    label: str,
    joined: bool = True,
    instead_of: int | None = None,
    context: Context,
) -> Decision:
    """Say that two spans are joined, or are not. `instead_of` is a link that this one corrects."""
    document = lock_document_of(project, Span, source)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier(document_id=document.id):
        return earlier
    ends, kinds = _live(document, source, target), journal.definitions.link_types
    if (kind := kinds.get(label)) is None:
        raise InputError(f"The project has no kind of link {label!r}. It has: {', '.join(kinds) or 'none'}.")
    if source == target or not kind.joins(ends[0].label, ends[1].label):
        raise InputError(
            f"A {label} link leads from {' or '.join(kind.sources)} "
            f"to another span, of {' or '.join(kind.targets)}."
        )
    state = State.placeless(label, None, _VERIFIED if joined else _REJECTED, source, target)
    old = document.answers.filter(id=instead_of or 0, kind=Answer.Kind.LINK).first()
    if instead_of is not None and (old is None or old.status == Answer.Status.RETIRED):
        raise ConflictError("That link has been changed since. Look at it again.")
    if old and State.of(old).key != state.key and joined and old.label == label:
        apply_verdict(journal, document, old, open_item(old), Verdict("choose", state=state))
    else:
        if old and State.of(old).key != state.key:
            apply_verdict(journal, document, old, open_item(old), Verdict("reject"))
        _say(journal, document, link_for(document, state), state)
    journal.close()
    return journal.decisions[0]


@transaction.atomic
def describe_span(
    *, project: Project, user: User, span_id: int, values: Mapping[str, bool | str | None], context: Context
) -> Decision:
    """Set some of a span's attributes. None, or an empty text, says that it has none."""
    document = lock_document_of(project, Span, span_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier(document_id=document.id):
        return earlier
    [span] = _live(document, span_id)
    defined = {
        name: own for (label, name), own in journal.definitions.attributes.items() if label == span.label
    }
    if not values:
        raise InputError(f"Give at least one attribute. {span.label} has: {', '.join(defined) or 'none'}.")
    for name, given in values.items():
        if name not in defined:
            raise InputError(
                f"{span.label} has no attribute {name!r}. It has: {', '.join(defined) or 'none'}."
            )
        state = State.placeless(name, attribute_value(defined[name], given), _VERIFIED, span.id)
        cell = Answer.objects.filter(owner=span, target=None, label=name).exclude(status__in=GONE).first()
        _say(
            journal, document, cell or unborn(document, state), replace(state, typed=state.value is not None)
        )
    journal.close()
    return journal.decisions[0]


def _say(journal: Journal, document: Document, answer: Answer, state: State) -> None:
    is_new = answer.status == Answer.Status.RETIRED
    action = "reject" if state.status == _REJECTED else "add" if is_new else "accept"
    if not is_new:
        apply_verdict(journal, document, answer, open_item(answer), Verdict(action, state=state))
        return
    settle(Settlement(journal, action, document, answer, None, state))
    if state.status == _VERIFIED and not state.is_blank:
        verify_ends(journal, document, state)


def _live(document: Document, *ids: int) -> list[Span]:
    spans = Span.within(document).in_bulk(ids)
    if spans.keys() != set(ids):
        raise Http404("Those spans are not all in one document.")
    if any(span.status in GONE for span in spans.values()):
        raise ConflictError("That span has been rejected, split or merged since. Look at it again.")
    return [spans[id] for id in ids]


def set_aside(decision: Decision) -> str:
    """A sentence on the links and attributes that a span's new label does not allow, if any."""
    span, before = decision.span, decision.before.get("span")
    if not (span and before and decision.resolves) or before["label"] == span.label or span.status in GONE:
        return ""
    own = Answer.objects.filter(Q(owner=span) | Q(target=span), document=span.document_id, status="retired")
    names = sorted(set(own.exclude(overridden__in=["", _REJECTED]).values_list("label", flat=True)))
    if not names:
        return ""
    lost = ", ".join(names)
    return f"The label {span.label} does not allow {lost}, so that has left the records until you undo this."
