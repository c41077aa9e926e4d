"""Events as people read them, on a page or in a table."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

from reviewapp.accounts.models import User
from reviewapp.audit.chain import log_access
from reviewapp.audit.models import Event
from reviewapp.documents.models import import_in_words
from reviewapp.exports.evidence import event_wording
from reviewapp.exports.evidence.answer_wording import AnswerWording
from reviewapp.exports.evidence.proposers import Proposers
from reviewapp.exports.evidence.sentences import Piece, Sentence, counted, shortened
from reviewapp.exports.evidence.unsealing import Excerpted, Unsealed
from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions

SHOWN = 3  # Documents or answers named in one row.
SYSTEM_NAME = "Spanreview"


@dataclass(frozen=True)
class Entry:
    event: Event
    sentence: Sentence
    comment: str
    documents: list[Piece]  # If the sentence only counts them.
    answers: list[tuple[Sentence, str]]  # Those that the sentence does not speak of, each with its status.
    more_documents: int
    more_answers: int


def states_of(said: dict[str, Any]) -> list[dict[str, Any]]:
    """An answer that gains or loses its place is in both of an event's lists. The one it enters counts."""
    states = sorted((*said["spans"], *said.get("answers", ())), key=lambda own: own["status"] != "retired")
    return sorted({own["id"]: own for own in states}.values(), key=lambda own: (own["document"], own["id"]))


class Reader:
    """Someone who reads events. Each document whose words they are given goes into the access log, once."""

    def __init__(self, project: Project, user: User, via: str = "trail") -> None:
        self._project, self._user, self._via = project, user, via
        self._definitions, self._proposers = Definitions(project), Proposers(project)
        self._logged: set[int] = set()
        names = project.imports.values_list(
            "name", flat=True
        )  # An erasure takes a document's name out of them.
        self._file_of = lru_cache(maxsize=100)(lambda number: names.filter(id=number).first())

    def entries(self, events: Sequence[Event], shown: int = SHOWN, only: int | None = None) -> list[Entry]:
        """With `only`, they speak of no other answer than that one."""
        excerpts, totals = [], []
        for event in events:
            said = orjson.loads(event.payload)
            decided = Excerpted(event, said, (), ()).decided("before")
            states = [own for own in states_of(said) if only in (None, own["id"])]
            others = [own for own in states if not decided or own["id"] != decided["id"]]
            excerpts.append(Excerpted(event, said, event.documents[:shown], others[:shown]))
            totals.append(len(others))
        unsealed, wording = self.unseal(excerpts)
        found = []
        for excerpt, total in zip(excerpts, totals, strict=True):
            count = len(excerpt.row.documents)
            lists_documents = count > 1 and only is None and (shown > SHOWN or not total)
            documents = [wording.document(number) for number in excerpt.documents if lists_documents]
            entry = Entry(
                excerpt.row,
                self.sentence(excerpt, wording),
                unsealed.comment(excerpt),
                documents,
                [(wording.standing(state), state["status"]) for state in excerpt.states],
                more_documents=count - len(documents) if documents else 0,
                more_answers=total - len(excerpt.states),
            )
            found.append(entry)
        self.log(unsealed.quoted)
        return found

    def unseal(self, excerpts: Sequence[Excerpted]) -> tuple[Unsealed, AnswerWording]:
        unsealed = Unsealed(self._project, self._definitions, excerpts)
        return unsealed, AnswerWording(self._project, self._definitions, unsealed)

    def sentence(self, event: Excerpted, wording: AnswerWording) -> Sentence:
        if event.row.action.startswith("decision.") and event.row.documents:
            with suppress(KeyError):
                return wording.decision(event)
            return event_wording.from_its_name(event.row.action, {}, dict(self._words(event, wording)))
        return event_wording.sentence(event.row.action, event.data, dict(self._words(event, wording)))

    def log(self, numbers: Iterable[int]) -> None:
        if new := set(numbers) - self._logged:
            log_access(self._project, self._user.username, new, self._via)
            self._logged |= new

    def _words(self, event: Excerpted, wording: AnswerWording) -> Iterator[tuple[str, Any]]:
        numbers = event.row.documents
        yield "who", event.row.actor or SYSTEM_NAME
        if numbers:
            is_one = len(numbers) == 1
            yield "documents", wording.document(numbers[0]) if is_one else counted(len(numbers), "document")
        if type(number := event.data.get("import")) is int and (name := self._file_of(number)):
            yield "file", shortened(import_in_words(name), 80)
        if event.row.action == "documents.processed" and isinstance(event.data.get("engines"), dict):
            yield "proposers", self._proposers.all_named(event.data["engines"]) or "no model"
