"""The card of a link or an attribute."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from extraction.fields.sheet import attribute_in_words
from reviewapp.documents.snippets import Snippets, shortened
from reviewapp.projects.models import Attribute, Project
from reviewapp.review.journal import said_in
from reviewapp.review.models import Answer, Span
from reviewapp.review.queue import Showing
from reviewapp.review.shapes import State
from reviewapp.workbench.options import MOST, rival_answers

_AROUND = 150  # Characters shown beyond the sentence.
Snippet = list[tuple[bool, str]]


@dataclass(frozen=True, slots=True)
class Question:
    heading: str
    no: str  # What R says.
    others: str  # What the numbered options are.


@dataclass(frozen=True, slots=True)
class Choice:
    request: dict[str, Any]
    words: str
    snippet: Snippet
    reason: str = ""


def about_question(project: Project, showing: Showing, answer: Answer) -> dict[str, Any]:
    """What templates/workbench/cards/question.html needs, with the `data` for its script."""
    quotes = [shortened(showing.slice(span.start, span.end), 80) for span in showing.ends]
    if answer.target_id:
        attribute, in_short = None, " → ".join(quotes)
        heading = f"Is this link right? “{quotes[0]}” {answer.label} → “{quotes[1]}”"
        asked = Question(heading, "No", f"Or is “{quotes[1]}” linked from")
    else:
        attribute = project.attributes.filter(label=showing.ends[0].label, name=answer.label).first()
        said = f"{answer.label}: {_value_in_words(answer.value, attribute)}"
        in_short = f"{quotes[0]} {said}"
        asked = Question(f"Is this right for “{quotes[0]}”? {said}", "Leave it unset", "Or is it")
    sides = list(_sides(showing, answer, attribute))
    others = (one for one in _choices(showing, attribute) if one.words not in {side.words for side in sides})
    choices = [*sides, *others][:MOST]
    data = {
        "kind": "question",
        "span": answer.id,
        "version": answer.version,
        "quote": in_short,
        "typeable": not answer.target_id,
        "choices": attribute.choices if attribute else [],
        "options": [{"request": choice.request, "words": choice.words} for choice in choices],
        "wording": [asked.heading],
    }
    return {"question": asked, "choices": choices, "passage": _passage(showing), "data": data}


def _value_in_words(value: str | None, attribute: Attribute | None) -> str:
    if value is None:
        return "none"
    return attribute_in_words(attribute.read(value)) if attribute else value


def _choices(showing: Showing, attribute: Attribute | None) -> Iterator[Choice]:
    document_id = showing.item.document_id
    places = [(document_id, row["start"], row["end"]) for row in showing.options if row["start"] is not None]
    texts = Snippets(places) if places else None
    for index, row in enumerate(showing.options):
        request = {"action": "choose", "alternative": index}
        if texts is None or row["start"] is None:
            yield Choice(request, _value_in_words(row["value"], attribute), [], row["rationale"])
        else:
            words = shortened(texts.slice(document_id, row["start"], row["end"]), 80)
            snippet = texts.snippet(document_id, [(row["start"], row["end"])])
            yield Choice(request, words, snippet, row["rationale"])


def _sides(showing: Showing, answer: Answer, attribute: Attribute | None) -> Iterator[Choice]:
    """The two answers of a dispute."""
    for decision in rival_answers(showing.item):
        words = _said_in_words(said_in(decision, answer), attribute)
        request = {"action": "side", "answer": decision.id}
        yield Choice(request, words, [], f"{decision.user.username} said so.")


def _said_in_words(state: State, attribute: Attribute | None) -> str:
    if state.status == Answer.Status.REJECTED:
        return "No"
    if state.target is None:
        return _value_in_words(state.value, attribute)
    source = Span.objects.get(id=state.owner or 0)
    place = (source.document_id, source.start, source.end)
    return shortened(Snippets([place]).slice(*place), 80)


def _passage(showing: Showing) -> Snippet:
    """The sentences of its spans, with those marked."""
    at = max(showing.sentence[0] - _AROUND, showing.offset)
    pieces = [(False, "… " if at else "")]
    for span in sorted(showing.ends, key=lambda span: span.start):
        start = max(at, span.start)
        pieces += [(False, shortened(showing.slice(at, start), 600)), (True, showing.slice(start, span.end))]
        at = max(at, span.end)
    end = max(showing.sentence[1], at) + _AROUND
    return [*pieces, (False, showing.slice(at, end) + (" …" if end < showing.document_length else ""))]
