"""The card of a link, an attribute, a choice, a yes or no, or a cell with no place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from extraction.fields.sheet import attribute_in_words
from extraction.labels import BOOLEAN, CHOICE, TABLE
from extraction.records.choices import ChoiceList
from reviewapp.documents.snippets import Snippets, shortened
from reviewapp.projects.models import Attribute, Label, Project
from reviewapp.projects.schemas import list_of
from reviewapp.review.journal import said_in
from reviewapp.review.models import GONE, Answer, Span
from reviewapp.review.queue import Showing
from reviewapp.review.shapes import State
from reviewapp.workbench.cell_context import rows_in_words
from reviewapp.workbench.field_cards import field_name
from reviewapp.workbench.options import MOST, cell_in_words, rival_answers

_AROUND = 150  # Characters shown beyond the sentence.
_BEGINNING = 900  # Of a document, where there is no sentence to show.
_WHAT_IS_MISSING = (
    "If one is missing, press its number, type it with V, or find it with O. If not, press Enter."
)
_ROW_IS_MISSING = "If a row is missing, type its first value with V, or find it with O. If not, press Enter."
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
    keeps: bool = False  # It is the value that the cell has.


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
    listed = _values_beside(answer, field) if field and answer.is_blank else []
    is_table = field is not None and field.value_type == TABLE
    rows = list(rows_in_words(answer, answer.label, labels).values()) if is_table else []
    asked = (
        _table_question(answer, bool(rows))
        if is_table
        else _question(answer, quotes, field, attribute, listed)
    )
    sides = _sides(showing, answer, attribute or field)
    choices = list(sides)
    for choice in _choices(showing, answer, attribute or field):
        if choice.words not in {one.words for one in (sides if choice.snippet else choices)}:
            choices.append(choice)
    choices = choices[:MOST]
    missing = _ROW_IS_MISSING if is_table else _WHAT_IS_MISSING
    data = {
        "kind": "question",
        "span": answer.id,
        "version": answer.version,
        "quote": " → ".join(quotes)
        if answer.target_id
        else _in_short(answer, quotes, field, bool(listed or rows)),
        "yes": asked.yes,
        "hint": missing if answer.is_blank and not quotes else "",
        "unlisted": _is_unlisted(project, answer, field),
        "typeable": not answer.target_id,
        "choices": attribute.choices if attribute else [],
        "options": [
            {"request": choice.request, "words": choice.words, "keeps": choice.keeps} for choice in choices
        ],
        "wording": [asked.heading, *listed, *map(str, rows)],
    }
    shown = {
        "question": asked,
        "listed": listed,
        "rows": rows,
        "is_table": is_table,
        "choices": choices,
        "passage": _passage(showing),
    }
    return shown | {"answer": answer, "guideline": field and field.description, "data": data}


def _is_unlisted(project: Project, cell: Answer, field: Label | None) -> bool:
    """Whether a choice's value is no entry of its list, and so cannot be accepted."""
    if field is None or field.value_type != CHOICE or cell.value is None:
        return False
    choices = (
        ChoiceList(dict.fromkeys(field.choices, ())) if field.choices else list_of(project.id, field.name)
    )
    return choices is None or choices.entry_for(cell.value) is None


def _table_question(blank: Answer, has_rows: bool) -> Question:
    name = field_name(blank.label)
    if has_rows:
        return Question(f"Are those all the rows of {name}?", "That is all")
    return Question(f"Does the document have no rows of {name}?", "It has none")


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
    name = field_name(answer.label) if field else answer.label
    if field and field.value_type == BOOLEAN:
        heading, value = f"{name[0].upper()}{name[1:]}: yes or no?", _value_in_words(answer.value, field)
        if answer.is_blank:
            return Question(heading, "The document does not say", others="The answer is")
        return Question(heading, f"Keep “{value}”", "The document does not say", "The answer is")
    if not answer.is_blank:
        is_single = field is not None and field.field == "one"
        heading = f"Is “{cell_in_words(field, answer.value or '')}” {'the' if is_single else 'a'} {name}?"
        others = "It is" if field and field.value_type == CHOICE else "Or is it"
        return Question(heading, "Yes", "The document has none" if is_single else "No, it is not", others)
    if listed:
        return Question(f"Is that every {name}?", "That is all", others="Or add one of these")
    return Question(f"Does the document have no {name}?", "It has none", others="Or is it")


def _in_short(cell: Answer, quotes: Sequence[str], field: Label | None, has_others: bool) -> str:
    value = cell_in_words(field, cell.value) if cell.value else "no other" if has_others else "none"
    return f"{' '.join([*quotes, cell.label])}: {value}"


def _values_beside(blank: Answer, field: Label) -> list[str]:
    """What its set holds so far."""
    values = Answer.objects.filter(document=blank.document_id, label=blank.label, owner=None)
    return [
        cell_in_words(field, own.value or "A value that is still open")
        for own in values.exclude(status__in=GONE).order_by("start", "id")
        if not own.is_blank
    ]


def _value_in_words(value: str | None, of: Attribute | Label | None) -> str:
    if value is None:
        return "none"
    return attribute_in_words(of.read(value)) if isinstance(of, Attribute) else cell_in_words(of, value)


def _choices(showing: Showing, answer: Answer, of: Attribute | Label | None) -> list[Choice]:
    document_id = showing.item.document_id
    places = [(document_id, row["start"], row["end"]) for row in showing.options if row["start"] is not None]
    texts, choices = Snippets(places) if places else None, []
    for index, row in enumerate(showing.options):
        request = {"action": "choose", "alternative": index}
        if texts is None or row["start"] is None:
            keeps = row["value"] == answer.value
            reason = row["rationale"] or ("This is what it says now." if keeps else "")
            choices.append(Choice(request, _value_in_words(row["value"], of), [], reason, keeps))
        elif isinstance(of, Label) and not of.shape.is_read and row.get("value"):
            quoted = shortened(texts.slice(document_id, row["start"], row["end"]), 80)
            words, keeps = _value_in_words(row["value"], of), row["value"] == answer.value
            choices.append(Choice(request, words, [], f"“{quoted}” {row['rationale']}", keeps))
        else:
            words = shortened(texts.slice(document_id, row["start"], row["end"]), 80)
            choices.append(
                Choice(
                    request, words, texts.snippet(document_id, [(row["start"], row["end"])]), row["rationale"]
                )
            )
    return choices


def _sides(showing: Showing, answer: Answer, of: Attribute | Label | None) -> list[Choice]:
    """The two answers of a dispute."""
    sides = []
    for decision in rival_answers(showing.item):
        state = said_in(decision, answer)
        words, keeps = _said_in_words(state, of), state.value == answer.value and state.status not in GONE
        sides.append(
            Choice(
                {"action": "side", "answer": decision.id},
                words,
                [],
                f"{decision.user.username} said so.",
                keeps,
            )
        )
    return sides


def _said_in_words(state: State, of: Attribute | Label | None) -> str:
    if state.status == Answer.Status.REJECTED:
        return "none" if isinstance(of, Label) and not of.shape.is_read else "No"
    if state.target is None:
        return _value_in_words(state.value, of) if state.value or state.start is None else "Another place"
    source = Span.objects.get(id=state.owner or 0)
    place = (source.document_id, source.start, source.end)
    return shortened(Snippets([place]).slice(*place), 80)


def _passage(showing: Showing) -> Snippet:
    """The sentences of its spans, with those marked. For a cell with no place, the document's beginning."""
    spans = [showing.item.span] if showing.item.span else showing.ends
    if not spans:
        beginning = Snippets([(showing.item.document_id, 0, _BEGINNING)]).slice(
            showing.item.document_id, 0, _BEGINNING
        )
        return [(False, beginning + (" …" if showing.document_length > _BEGINNING else ""))]
    at = max(showing.sentence[0] - _AROUND, showing.offset)
    pieces = [(False, "… " if at else "")]
    for span in sorted(spans, key=lambda span: span.start):
        start = max(at, span.start)
        pieces += [(False, shortened(showing.slice(at, start), 600)), (True, showing.slice(start, span.end))]
        at = max(at, span.end)
    end = max(showing.sentence[1], at) + _AROUND
    return [*pieces, (False, showing.slice(at, end) + (" …" if end < showing.document_length else ""))]
