"""The card of an answer with no place: a link, an attribute, a blank, or a value that was not found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from extraction.fields.sheet import attribute_in_words
from reviewapp.documents.snippets import Snippets, shortened
from reviewapp.projects.models import Attribute, Label, Project
from reviewapp.review.journal import said_in
from reviewapp.review.models import GONE, Answer, Span
from reviewapp.review.queue import Showing
from reviewapp.review.shapes import State
from reviewapp.workbench.field_cards import field_name
from reviewapp.workbench.options import MOST, in_words, rival_answers

_AROUND = 150  # Characters shown beyond the sentence.
_BEGINNING = 900  # Of a document, where there is no sentence to show.
_WHAT_IS_MISSING = (
    "If one is missing, press its number, type it with V, or find it with O. If not, press Enter."
)
Snippet = list[tuple[bool, str]]


@dataclass(frozen=True, slots=True)
class Question:
    heading: str
    yes: str  # What Enter says.
    no: str = ""  # What R says, if that is something else.
    others: str = ""  # What the numbered options are.


@dataclass(frozen=True, slots=True)
class Choice:
    request: dict[str, Any]
    words: str
    snippet: Snippet
    reason: str = ""


def about_question(
    project: Project, showing: Showing, answer: Answer, labels: dict[str, Label]
) -> dict[str, Any]:
    """What templates/workbench/cards/question.html needs, with the `data` for its script."""
    quotes = [shortened(showing.slice(span.start, span.end), 80) for span in showing.ends]
    field = None if quotes else labels.get(answer.label)
    attribute = (
        project.attributes.filter(label=showing.ends[0].label, name=answer.label).first()
        if len(quotes) == 1
        else None
    )
    listed = _values_beside(answer) if field and answer.is_blank else []
    asked = _question(answer, quotes, field, attribute, listed)
    sides = _sides(showing, answer, attribute)
    said = {side.words for side in sides}
    choices = [*sides, *(one for one in _choices(showing, attribute) if one.words not in said)][:MOST]
    data = {
        "kind": "question",
        "span": answer.id,
        "version": answer.version,
        "quote": " → ".join(quotes) if answer.target_id else _in_short(answer, quotes, listed),
        "yes": asked.yes,
        "hint": _WHAT_IS_MISSING if answer.is_blank and not quotes else "",
        "typeable": not answer.target_id,
        "options": [{"request": choice.request, "words": choice.words} for choice in choices],
        "wording": [asked.heading, *listed],
    }
    shown = {"question": asked, "listed": listed, "choices": choices, "passage": _passage(showing)}
    return shown | {"answer": answer, "guideline": field and field.description, "data": data}


def _question(
    answer: Answer,
    quotes: Sequence[str],
    field: Label | None,
    attribute: Attribute | None,
    listed: Sequence[str],
) -> Question:
    if answer.target_id:
        heading = f"Is this link right? “{quotes[0]}” {answer.label} → “{quotes[1]}”"
        return Question(heading, "Yes", "No", f"Or is “{quotes[1]}” linked from")
    if quotes:
        value = _value_in_words(answer.value, attribute)
        return Question(
            f"Is this right for “{quotes[0]}”? {answer.label}: {value}", "Yes", "Leave it unset", "Or is it"
        )
    name = field_name(field) if field else answer.label
    if not answer.is_blank:
        is_single = field is not None and field.field == "one"
        heading = f"Is “{in_words(answer.value or '')}” {'the' if is_single else 'a'} {name}?"
        return Question(heading, "Yes", "The document has none" if is_single else "No, it is not", "Or is it")
    if listed:
        return Question(f"Is that every {name}?", "That is all", others="Or add one of these")
    return Question(f"Does the document have no {name}?", "It has none", others="Or is it")


def _in_short(cell: Answer, quotes: Sequence[str], listed: Sequence[str]) -> str:
    value = in_words(cell.value) if cell.value else "no other" if listed else "none"
    return f"{' '.join([*quotes, cell.label])}: {value}"


def _values_beside(blank: Answer) -> list[str]:
    """What its set holds so far."""
    values = Answer.objects.filter(document=blank.document_id, label=blank.label, owner=None)
    return [
        in_words(own.value or "A value that is still open")
        for own in values.exclude(status__in=GONE).order_by("start", "id")
        if not own.is_blank
    ]


def _value_in_words(value: str | None, attribute: Attribute | None) -> str:
    if value is None:
        return "none"
    return attribute_in_words(attribute.read(value)) if attribute else in_words(value)


def _choices(showing: Showing, attribute: Attribute | None) -> list[Choice]:
    document_id = showing.item.document_id
    places = [(document_id, row["start"], row["end"]) for row in showing.options if row["start"] is not None]
    texts, choices = Snippets(places) if places else None, []
    for index, row in enumerate(showing.options):
        request = {"action": "choose", "alternative": index}
        if texts is None or row["start"] is None:
            choices.append(Choice(request, _value_in_words(row["value"], attribute), [], row["rationale"]))
        else:
            words = shortened(texts.slice(document_id, row["start"], row["end"]), 80)
            choices.append(
                Choice(
                    request, words, texts.snippet(document_id, [(row["start"], row["end"])]), row["rationale"]
                )
            )
    return choices


def _sides(showing: Showing, answer: Answer, attribute: Attribute | None) -> list[Choice]:
    """The two answers of a dispute."""
    sides = []
    for decision in rival_answers(showing.item):
        words = _said_in_words(said_in(decision, answer), attribute)
        sides.append(
            Choice({"action": "side", "answer": decision.id}, words, [], f"{decision.user.username} said so.")
        )
    return sides


def _said_in_words(state: State, attribute: Attribute | None) -> str:
    if state.status == Answer.Status.REJECTED:
        return "No"
    if state.target is None:
        return (
            _value_in_words(state.value, attribute) if state.value or state.start is None else "Another place"
        )
    source = Span.objects.get(id=state.owner or 0)
    place = (source.document_id, source.start, source.end)
    return shortened(Snippets([place]).slice(*place), 80)


def _passage(showing: Showing) -> Snippet:
    """The sentences of its spans, with those marked. For a field, the document's beginning."""
    if not showing.ends:
        beginning = Snippets([(showing.item.document_id, 0, _BEGINNING)]).slice(
            showing.item.document_id, 0, _BEGINNING
        )
        return [(False, beginning + (" …" if showing.document_length > _BEGINNING else ""))]
    at = max(showing.sentence[0] - _AROUND, showing.offset)
    pieces = [(False, "… " if at else "")]
    for span in sorted(showing.ends, key=lambda span: span.start):
        start = max(at, span.start)
        pieces += [(False, shortened(showing.slice(at, start), 600)), (True, showing.slice(start, span.end))]
        at = max(at, span.end)
    end = max(showing.sentence[1], at) + _AROUND
    return [*pieces, (False, showing.slice(at, end) + (" …" if end < showing.document_length else ""))]
