"""The options for an answer that has no place in the text, and for a choice or a yes or no."""

from collections.abc import Callable, Sequence
from typing import Any

from extraction.fields.guesses import guess
from extraction.fields.mentions import Mentions
from extraction.labels import BOOLEAN, CHOICE
from extraction.links import MOST_PARTNERS
from extraction.records.names import field_of
from extraction.records.schema import Schema
from reviewapp.projects.models import Attribute, Project
from reviewapp.review.models import GONE, Answer, Span

Option = dict[str, Any]  # As a stored alternative, with a `value` or the id of a `span` where it needs one.
_MOST = 8
_DIGITS = 9


def ends_of(answer: Answer) -> list[Span]:
    """The spans that a link joins, or the one that an attribute describes."""
    ids = [id for id in (answer.owner_id, answer.target_id) if id]
    spans = Answer.objects.in_bulk(ids)
    return [span for id in ids if (span := spans[id].span)]


def options_for(
    project: Project, answer: Answer, ends: Sequence[Span], text: Callable[[], str]
) -> list[Option]:
    """`text` gives the whole document."""
    if answer.kind == Answer.Kind.LINK:
        return _partners(project, answer, *ends)
    return _other_values(project, answer, *ends) if ends else _guesses(project, answer, text())


def is_judged(schema: Schema | None, answer: Answer) -> bool:
    """Whether it is the cell of a choice, or of a yes or no."""
    label = schema.labels.get(answer.label) if schema and not answer.owner_id else None
    return label is not None and label.value_type in (BOOLEAN, CHOICE)


def entries_for(schema: Schema, cell: Answer, text: Callable[[], str]) -> list[Option]:
    """The values that such a cell could have. A short list is given whole, so each entry keeps its number."""
    choices = schema.choices_of(cell.label)
    if choices is None:
        values = ["true", "false"]
    elif len(choices.entries) <= _DIGITS:
        values = list(choices.entries)
    else:
        whole, span = text(), cell.span
        said = [cell.value, span and whole[span.start : span.end]]
        said += [row.get("value") for row in cell.prediction.alternatives] if cell.prediction else []
        values = [entry for words in said if words for entry in choices.near(words)]
        values += (entry for _, _, entry in choices.mentions(whole))
        values += schema.labels[cell.label].choices
    if not cell.single:
        others = Answer.objects.filter(document=cell.document_id, label=cell.label, owner=None)
        taken = set(others.exclude(status__in=GONE).exclude(id=cell.id).values_list("value", flat=True))
        values = [value for value in values if value not in taken]
    return [_option(None, None, value=value) for value in list(dict.fromkeys(values))[:_DIGITS]]


def _partners(project: Project, link: Answer, source: Span, target: Span) -> list[Option]:
    """Other spans that could lead to its target, the nearest first."""
    labels = [label for kind in project.link_types.filter(name=link.label) for label in kind.sources]
    spans = Span.objects.filter(document=link.document_id, label__in=labels).exclude(status__in=GONE)
    others = spans.exclude(id__in=[source.id, target.id])
    before = others.filter(start__lt=target.start).order_by("-start")[:MOST_PARTNERS]
    after = others.filter(start__gte=target.start).order_by("start")[:MOST_PARTNERS]
    nearest = sorted(
        (*before, *after), key=lambda span: max(span.start - target.end, target.start - span.end)
    )
    return [_option(span.start, span.end, span=span.id) for span in nearest[:MOST_PARTNERS]]


def _other_values(project: Project, cell: Answer, span: Span) -> list[Option]:
    attribute = project.attributes.filter(label=span.label, name=cell.label).first()
    if attribute is None:
        return []
    values = ["true", "false"] if attribute.kind == Attribute.Kind.YES_NO else attribute.choices
    return [_option(None, None, value=value) for value in values if value != cell.value]


def _guesses(project: Project, cell: Answer, text: str) -> list[Option]:
    """The likeliest mentions of the field, but for the values that it has or that were rejected."""
    field = project.labels.filter(name__in=[cell.label, field_of(cell.label)]).first()
    if field is None or not field.field or not field.shape.is_read:
        return []
    mentions = Mentions(text, project.conventions)
    seen = Span.objects.filter(document=cell.document_id, label=cell.label).exclude(status="retired")
    places = [(span.start, span.end) for span in seen]
    keys = {mentions.key(field.spec, place) for place in places}
    fresh = (choice for choice in guess(field.spec, mentions) if choice.key not in keys)
    apart = [one for one in fresh if not any(one.start < end and start < one.end for start, end in places)]
    return [_option(choice.start, choice.end) for choice in apart[:_MOST]]


def _option(start: int | None, end: int | None, **more: object) -> Option:
    return {"start": start, "end": end, "confidence": None, "rationale": "", **more}
