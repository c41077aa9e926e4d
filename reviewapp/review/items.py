"""Loading items with their answers and predictions, in one statement."""

from collections.abc import Sequence
from typing import NamedTuple

from reviewapp.db.rows import Columns, query
from reviewapp.documents.texts import excerpt
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer, Item, Prediction

_ITEM, _ANSWER = Columns(Item, "i"), Columns(Answer, "s")
_PREDICTION = Columns(Prediction, "p", without=("sketch",))
_FROM = """
FROM review_item i LEFT JOIN review_answer s ON s.id = i.answer_id
LEFT JOIN review_prediction p ON p.id = s.prediction_id
"""
_LOCK = f"SELECT {_ITEM}, {_ANSWER}, {_PREDICTION} {_FROM} WHERE i.id = %s FOR NO KEY UPDATE OF i"
_SHOW = f"""
SELECT {_ITEM}, {_ANSWER}, {_PREDICTION}, d.name, d.length, CASE WHEN d.length <= 5000 THEN d.text END,
    d.pages <> '[]' {_FROM}
JOIN documents_document d ON d.id = i.document_id WHERE i.id = ANY(%s::bigint[])
"""


class Loaded(NamedTuple):
    item: Item
    document_name: str
    document_length: int
    short_text: str | None  # A short document comes whole, which saves asking for a part of it.
    paged: bool

    def excerpt(self, start: int, end: int) -> str:
        if self.short_text is None:
            return excerpt(self.item.document_id, start, end)
        return self.short_text[start:end]


def lock_item(item_id: int) -> Item:
    """Its document must be locked already. This lock keeps a lease from slipping in."""
    return _item(list(query(_LOCK, item_id)[0]))


def open_items(project: Project, ids: Sequence[int]) -> list[Loaded]:
    """In the queue's order."""
    found = [Loaded(_item(list(row)), *row[-4:]) for row in query(_SHOW, list(ids))]
    # Filtered here, so that the planner is not tempted by the queue's index while its statistics are stale.
    found = [f for f in found if f.item.project_id == project.id and f.item.state == Item.State.OPEN]
    return sorted(found, key=lambda f: (f.item.priority, f.item.document_id, f.item.position, f.item.id))


def _item(row: list[object]) -> Item:
    item = _ITEM.load(row)
    if answer := _ANSWER.load_joined(row):
        answer.prediction = _PREDICTION.load_joined(row)
        item.answer = answer
    return item
