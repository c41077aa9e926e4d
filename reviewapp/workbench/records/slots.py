"""A record as one person may work on it. A slot is a place on the screen for one answer."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import orjson

from extraction import spans
from extraction.fields.mentions import Mentions
from extraction.labels import TABLE
from extraction.page.grid import Grid
from extraction.records.names import outside_tables
from extraction.records.rows import in_row_order, rows_among
from extraction.spans import GUESSED, RIVAL_VALUE, UNPROVEN, Flag
from extraction.values.reader import ValueReader
from reviewapp.audit.chain import seal
from reviewapp.documents.models import Document
from reviewapp.documents.originals.boxes import stored_layout
from reviewapp.documents.texts import excerpt
from reviewapp.documents.value_readers import conventions_in, reader_of
from reviewapp.projects.models import Label
from reviewapp.review.approvals import schema_to_approve
from reviewapp.review.guards import why_withheld
from reviewapp.review.journal import Journal
from reviewapp.review.models import Answer, Item
from reviewapp.review.records import live_cells
from reviewapp.review.rulings import rulers, why_bound
from reviewapp.review.shapes import State
from reviewapp.review.standing import rows_in

_VERIFIED, _WAITING = Answer.Status.VERIFIED.value, Answer.Status.NEEDS_REVIEW.value
# These say only that a value is not sure. Any other flag says that something speaks against it.
_MERE_DOUBTS = frozenset(
    [
        GUESSED,
        RIVAL_VALUE,
        UNPROVEN,
        "SEEN_BEFORE",
        Flag.AMBIGUOUS_VALUE,
        Flag.DOUBTFUL_TEXT,
        Flag.FUZZY_END,
        Flag.FUZZY_START,
        Flag.INEXACT_MATCH,
        Flag.NEAR_MISS,
        Flag.OVERLAPPING_CANDIDATE,
        Flag.RIVAL_OCCURRENCE,
        Flag.SALVAGED,
        Flag.TRIMMED,
    ]
)


@dataclass(frozen=True, slots=True)
class Slot:
    field: Label
    answer: Answer  # It is not stored if nothing has been said of the cell.
    item: Item | None = None
    withheld: str = ""  # Why this person may not change it.

    @property
    def stored(self) -> Answer | None:
        return self.answer if self.answer.id else None

    @property
    def kept(self) -> State:
        """Its state if the person says that it is right."""
        return State.of(self.answer).with_status(_VERIFIED)

    @property
    def is_end(self) -> bool:
        """Whether it says that a set or a table has no more."""
        return self.answer.is_blank and self.field.field != "one"

    @property
    def is_table(self) -> bool:
        return self.field.value_type == TABLE


class OpenRecord:
    def __init__(self, journal: Journal, document: Document) -> None:
        self.journal, self.project, self.document = journal, journal.project, document
        self.fields = journal.definitions.fields
        self.answers = [answer for answer in live_cells(document) if answer.label in self.fields]
        self.schema = schema_to_approve(journal, document, is_in_view=bool(self.answers))
        self._items = {item.answer_id: item for item in document.items.filter(state=Item.State.OPEN)}
        self.rows = in_row_order(rows_in(self.answers), document.row_order)

    @cached_property
    def text(self) -> str:
        return excerpt(self.document.id, 0, self.document.length)

    @cached_property
    def reader(self) -> ValueReader:
        return reader_of(self.project, self.document.id, self.text, 0)

    @cached_property
    def mentions(self) -> Mentions:
        grid = Grid(spans.Document(self.text, layout=stored_layout(self.document)))
        return Mentions(self.text, conventions_in(self.project, self.document), grid)

    @cached_property
    def reading(self) -> Item | None:
        """The request to read the whole document, if this record is all that there is to read for."""
        item = self._items.get(None) if self.journal.definitions.has_only_fields else None
        return None if item is None or why_withheld(self.project, self.journal.user, item) else item

    @cached_property
    def slots(self) -> list[Slot]:
        return list(self._slots())

    def empty_slot(self, name: str) -> Slot:
        field = self.fields[name]
        blank = Answer(project_id=self.project.id, document=self.document, kind=Answer.Kind.CELL, label=name)
        blank.status, blank.single = _WAITING, field.field == "one"
        return Slot(field, blank)

    def is_asked(self, slot: Slot) -> bool:
        """Whether approving the record answers it, with no need to go there first."""
        if slot.withheld:
            return False
        return bool(slot.item or not slot.stored or (self.reading and slot.answer.own_status != _VERIFIED))

    def objections(self, slot: Slot) -> list[str]:
        """The flags that speak against a value which an approval would verify."""
        if not self.is_asked(slot) or slot.answer.own_status == _VERIFIED:
            return []
        return [flag for flag in slot.answer.flags if flag not in _MERE_DOUBTS]

    def needs_a_visit(self, slot: Slot) -> bool:
        """Where scores are hidden, a random check must look like any other item."""
        if self.objections(slot):
            return True
        item = slot.item
        if item is None or slot.withheld:
            return False
        is_ruling = item.stage in (Item.Stage.DISPUTED, Item.Stage.REFERRED)
        return item.sampled or is_ruling or not self.project.shows_scores

    def fingerprint(self, state: State) -> str:
        """Names what a state says without quoting it. An answer that is merely routed anew keeps its own."""
        said = [state.start, state.end, state.parts, state.value, state.status in (_VERIFIED, "rejected")]
        return str(seal(self.document.salt, orjson.dumps(said).decode()))[:10]

    def _slots(self) -> Iterator[Slot]:
        cells: dict[str, list[Answer]] = defaultdict(list)
        for answer in self.answers:
            cells[answer.label].append(answer)
        ruled = rulers(self.document.id, [own.id for own in self.answers if own.own_status == _VERIFIED])
        in_rows = (name for row in rows_among(self.rows) for name in self.schema.cells_of_row(row))
        for name in (*outside_tables(self.schema.labels), *in_rows):
            field, answers = self.fields[name], sorted(cells[name], key=lambda answer: answer.is_blank)
            for answer in answers:
                item, user = self._items.get(answer.id), self.journal.user
                withheld = why_withheld(self.project, user, item) if item else ""
                yield Slot(
                    field, answer, item, withheld or why_bound(self.project, user, ruled.get(answer.id))
                )
            if not (answers if field.field == "one" else any(answer.is_blank for answer in answers)):
                yield self.empty_slot(name)
