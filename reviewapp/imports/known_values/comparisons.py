"""How what a table says of a cell compares with what stands there."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F, TextField
from django.db.models.functions import Coalesce, Substr

from extraction.known.rows import Values
from extraction.labels import Label
from extraction.scoring.metrics.value_pairs import same_value
from extraction.values.comparison import comparable
from reviewapp.review.models import Answer

# What a table can be in conflict with, the weightiest first. It replaces all but the first.
PERSON, IMPORTED, ACCEPTED, PROPOSED = CONFLICTS = ("person", "imported", "accepted", "proposed")
NEW, AGREES = "new", "agrees"
_BY_PEOPLE = (Answer.Settled.PERSON, Answer.Settled.BULK)


class Standing(NamedTuple):
    """One answer in a cell. A blank has no value."""

    value: str | None
    status: str
    settled: str


@dataclass(frozen=True, slots=True)
class Comparison:
    outcome: str  # NEW, AGREES or one of CONFLICTS.
    stands: Values
    after: Values  # What the cell holds once the table is in.
    waits: bool = False  # Some of what stands waits for review, or nothing does.


def standing_cells(
    document_ids: Collection[int], fields: Collection[str]
) -> dict[tuple[int, str], list[Standing]]:
    """By document and field. A value that its words leave open is given as those words."""
    quoted = Substr("document__text", F("start") + 1, F("end") - F("start"))
    answers = Answer.objects.filter(document__among=document_ids, label__in=fields, owner=None)
    rows = answers.exclude(status=Answer.Status.RETIRED).order_by("start", "id")
    cells = defaultdict(list)
    for document_id, label, *own in rows.values_list(
        "document", "label", Coalesce("value", quoted, output_field=TextField()), "status", "settled"
    ):
        cells[document_id, label].append(Standing(*own))
    return cells


def compare(field: Label, known: Values, answers: Sequence[Standing]) -> Comparison:
    """This foretells what reviewapp.runs.truth does with the cell."""
    live = [one for one in answers if one.status != Answer.Status.REJECTED]
    stands = _values(live)
    waits = not live or any(one.status == Answer.Status.NEEDS_REVIEW for one in live)
    if _are_same(field, known, stands) and (stands or not waits):
        return Comparison(AGREES, stands, known, waits)
    if (kept := _despite_people(field, known, answers)) is not None:
        return Comparison(PERSON, stands, kept, waits)
    # Of a set, only that which the table contradicts is in conflict with it.
    losing = [one for one in live if _is_contradicted(field, one, known, stands)]
    if any(one.settled == Answer.Settled.IMPORT for one in losing):
        return Comparison(IMPORTED, stands, known, waits)
    if any(one.status == Answer.Status.AUTO_ACCEPTED for one in losing):
        return Comparison(ACCEPTED, stands, known, waits)
    return Comparison(PROPOSED if _values(losing) else NEW, stands, known, waits)


def _despite_people(field: Label, known: Values, answers: Sequence[Standing]) -> Values | None:
    """What the cell will hold, if people have said something of it that the table contradicts."""
    decided = [one for one in answers if one.settled in _BY_PEOPLE]
    live = [one for one in decided if one.status != Answer.Status.REJECTED]
    said, refused = _values(live), _values([one for one in decided if one not in live])
    is_closed = any(field.field == "one" or one.value is None for one in live)
    others = [value for value in known if not _is_among(field, value, said)]
    added = () if is_closed else tuple(value for value in others if not _is_among(field, value, refused))
    after = (*said, *added)
    return None if _are_same(field, known, after) else after


def _is_contradicted(field: Label, answer: Standing, known: Values, stands: Values) -> bool:
    if answer.value is None:
        return any(not _is_among(field, value, stands) for value in known)
    return not any(_is_among(field, value, [answer.value]) for value in known)


def _values(answers: Sequence[Standing]) -> Values:
    return tuple(dict.fromkeys(one.value for one in answers if one.value is not None))


def _is_among(field: Label, known: str, values: Sequence[str]) -> bool:
    return any(same_value(known, value) for value in values) if field.is_read else known in values


def _are_same(field: Label, known: Values, values: Values) -> bool:
    if len(known) > len(values) > 0 and comparable(" ".join(known)) == comparable(" ".join(values)):
        return True  # A value has a separator in it, as it does when the sheet's own download comes back.
    is_covered = all(any(_is_among(field, one, [value]) for one in known) for value in values)
    return is_covered and all(_is_among(field, one, values) for one in known)
