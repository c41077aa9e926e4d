"""The words behind some events. The trail holds only numbers and seals, so they come from what is stored.

A value is given only if it matches its seal, and so is the one that the event was about. Nothing is left of
an erased document to match.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from extraction.fields.sheet import attribute_in_words, value_in_words
from extraction.spans import page_at
from reviewapp.audit.chain import seal
from reviewapp.audit.models import Event
from reviewapp.documents.excerpts import excerpts
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import Answer, Decision, Prediction, Remark
from reviewapp.review.shapes import as_parts, quote_in

ERASED = "[erased]"
REPLACED = "[since replaced]"

State = Mapping[str, Any]  # An answer as an event has it, with its `id` and its `document`.


@dataclass(frozen=True)
class Excerpted:
    """An event, with those of its documents and answers that are to be shown."""

    row: Event
    said: dict[str, Any]
    documents: Sequence[int]
    states: Sequence[State]

    @property
    def data(self) -> dict[str, Any]:
        return dict(self.said["data"])

    def decided(self, which: str) -> State | None:
        """The answer that a decision is about: `before` it, or the `answer` that the person gave."""
        data = self.said["data"]
        number = next((data[kind] for kind in Answer.Kind.values if kind in data), None)
        state = data.get(which) if self.row.action.startswith("decision.") else None
        if not (number and isinstance(state, dict) and state.keys() >= {"start", "label", "status"}):
            return None
        return dict(state, id=number, document=self.row.documents[0])

    def all_states(self) -> Iterator[State]:
        yield from self.states
        yield from filter(None, (self.decided("before"), self.decided("answer")))


class Unsealed:
    """It reads what some events need in a few queries, however many they are."""

    def __init__(self, project: Project, definitions: Definitions, events: Sequence[Excerpted]) -> None:
        self._definitions = definitions
        states = [state for event in events for state in event.all_states()]
        numbers = {number for event in events for number in event.documents}
        numbers.update(state["document"] for state in states)
        documents = Document.objects.filter(project=project, id__among=numbers)
        self.documents = documents.only("name", "state", "salt", "pages").in_bulk()
        ids = {state[name] for state in states for name in ("id", "owner", "target") if state.get(name)}
        answers = Answer.objects.filter(project=project, id__among=ids)
        self.answers = answers.only("document", "kind", "label", "start", "end", "parts", "value").in_bulk()
        places = [(own["document"], own["start"], own["end"]) for own in states if own["start"] is not None]
        places += [(a.document_id, span.start, span.end) for a in self.answers.values() if (span := a.span)]
        self._excerpts = excerpts(places)
        decided = [event.said["data"].get("decision") for event in events]
        decisions = Decision.objects.filter(project=project, id__among=list(filter(None, decided)))
        self.decisions = decisions.select_related("remark", "undoes__user").in_bulk()
        self._values = self._values_by_seal({state["document"] for state in states}, ids)
        self.quoted: set[int] = set()  # The documents whose words were given out.

    def is_erased(self, number: int) -> bool:
        return number not in self.documents or self.documents[number].state == Document.State.ERASED

    def value(self, state: State) -> str | None:
        if not state.get("value"):
            return None
        if self.is_erased(state["document"]):
            return ERASED
        self.quoted.add(state["document"])
        return self._values.get(state["value"], REPLACED)

    def quote(self, state: State) -> str | None:
        if state["start"] is None:
            return None
        if (excerpt := self._excerpts.get(state["document"])) is None:
            return ERASED
        self.quoted.add(state["document"])
        return quote_in(excerpt.text, excerpt.offset, state["start"], state["end"], as_parts(state["parts"]))

    def quote_of(self, answer_id: int) -> str:
        """Of a link's end or an attribute's span, as it stands."""
        answer = self.answers[answer_id]
        place = {"start": answer.start, "end": answer.end, "parts": answer.parts}
        if self.is_erased(answer.document_id):
            return ERASED
        self.quoted.add(answer.document_id)
        return self.quote(place | {"document": answer.document_id}) or answer.value or answer.label

    def page(self, state: State) -> int | None:
        pages = () if self.is_erased(state["document"]) else self.documents[state["document"]].pages
        return page_at(pages, state["start"]) if pages and state["start"] is not None else None

    def remark(self, event: Excerpted) -> Remark | None:
        decision = self.decisions.get(event.said["data"].get("decision"))
        if remark := getattr(decision, "remark", None):
            self.quoted.update(event.row.documents)
        return remark

    def comment(self, event: Excerpted) -> str:
        if not event.said["data"].get("comment"):
            return ""
        return remark.comment if (remark := self.remark(event)) else ERASED

    def value_before(self, event: Excerpted) -> str | None:
        """A decision's event seals only the value that it leaves."""
        if remark := self.remark(event):
            return remark.value_before
        before, after = event.decided("before"), event.decided("answer")
        if not event.said["data"].get("revalued"):
            return self.value(after) if after else None
        return ERASED if before and self.is_erased(before["document"]) else REPLACED

    def readable(self, state: State, value: str) -> str:
        return readable(self._definitions, state["label"], value, is_attribute=bool(state.get("owner")))

    def _values_by_seal(self, numbers: Iterable[int], ids: Iterable[int]) -> dict[str | None, str]:
        """Every value that these answers have had, as far as it is still stored."""
        had: dict[int, set[str | None]] = defaultdict(set)
        for answer in self.answers.values():
            had[answer.document_id].add(answer.value)
        predictions = Prediction.objects.filter(document__among=numbers, answer__among=ids)
        remarks = Remark.objects.filter(decision__answer__among=ids)
        for number, value in predictions.values_list("document", "value"):
            had[number].add(value)
        for number, before, after in remarks.values_list("decision__document", "value_before", "value"):
            had[number] |= {before, after}
        return {
            seal(self.documents[number].salt, value): value
            for number, values in had.items()
            if not self.is_erased(number)
            for value in values
            if value is not None
        }


def readable(definitions: Definitions, label: str, value: str, *, is_attribute: bool) -> str:
    """A stored value as the sheet shows it."""
    if is_attribute:
        attribute = next((own for (_, name), own in definitions.attributes.items() if name == label), None)
        return attribute_in_words(attribute.read(value)) if attribute else value
    value_type = definitions.labels[label].value_type if label in definitions.labels else ""
    return value_in_words(value_type, value)
