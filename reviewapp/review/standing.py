"""What a document's answers come to, given each other and the project's settings.

An answer has a status of its own, from its predictions and decisions. These override it, for as long
as they last, so that taking any of them back loses nothing:

- It is out of sight while its document or its label is removed, or its definition is gone.
- A cell of one value shows its strongest answer. If another is as strong and differs, a person must choose.
- An empty cell in a row of a table is out of sight while that row has no value.
- A cell waits while a check on it fails: see reviewapp.review.record_checks.
- A link or an attribute is out of sight while one of its spans is, and waits while one of them waits.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from extraction.records.names import rows_of
from extraction.values.comparison import same_words
from extraction.values.figures import decimal_of
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import GONE, RECORDS, Answer
from reviewapp.review.shapes import State

_WAITING, _VERIFIED = Answer.Status.NEEDS_REVIEW.value, Answer.Status.VERIFIED.value
_RETIRED = Answer.Status.RETIRED.value


def override_statuses(answers: Sequence[Answer], definitions: Definitions, *, removed: bool) -> set[int]:
    """Take one document's answers with their own statuses, and override those. Gives the contested cells."""
    for answer in answers:
        is_undefined = (
            answer.kind == "cell" and not answer.owner_id and answer.label not in definitions.fields
        )
        if removed or answer.removal_id or is_undefined:
            override(answer, _RETIRED)
    contested = _rank_rivals(answer for answer in answers if not answer.owner_id)
    rows = rows_in(answers)
    for answer in answers:
        if answer.is_blank and "[" in answer.label and not rows.issuperset(rows_of(answer.label)):
            override(answer, _RETIRED)

    by_id = {answer.id: answer for answer in answers}
    dependents = [
        (answer, by_id[answer.owner_id], by_id[answer.target_id] if answer.target_id else None)
        for answer in answers
        if answer.owner_id and answer.status != _RETIRED
    ]
    for answer, owner, target in dependents:
        if (
            owner.status in GONE
            or (target and target.status in GONE)
            or not definitions.allow(answer, owner, target)
        ):
            override(answer, _RETIRED)
    contested |= _rank_rivals(answer for answer, _, _ in dependents)
    for answer, owner, target in dependents:
        if answer.status in RECORDS and _WAITING in (owner.status, target and target.status):
            override(answer, _WAITING)
    return contested


def rows_in(answers: Iterable[Answer]) -> set[str]:
    """The rows of a document's tables. A row is there for as long as it has a value."""
    cells = (own for own in answers if "[" in own.label and own.kind == "cell" and not own.owner_id)
    filled = (own for own in cells if own.status not in GONE and not own.is_blank)
    return {row for own in filled for row in rows_of(own.label)}


def same_value(one: Answer | State, other: Answer | State) -> bool:
    """Values that their text leaves open are alike only at the same place."""
    if one.value is None or other.value is None:
        return (one.value, one.start, one.end) == (other.value, other.start, other.end)
    if (
        None not in (numbers := (decimal_of(one.value), decimal_of(other.value)))
        and "." in one.value + other.value
    ):
        return numbers[0] == numbers[1]  # In a number's own form, a point is never for thousands.
    return one.value == other.value or same_words(one.value, other.value)


def override(answer: Answer, status: str) -> None:
    if answer.status != status:
        answer.status, answer.overridden = status, answer.own_status


def _rank_rivals(answers: Iterable[Answer]) -> set[int]:
    """The blanks of a set compete as the answers of a single cell do."""
    cells = defaultdict(list)
    for answer in answers:
        if answer.status not in GONE and (answer.single or answer.is_blank):
            cells[answer.owner_id, answer.label].append(answer)
    contested = set()
    for rivals in cells.values():
        first, *others = sorted(rivals, key=_precedence)
        peers = [other for other in others if _strength(other) == _strength(first)]
        for other in others:
            override(other, _RETIRED)
        if not all(same_value(first, peer) for peer in peers):
            override(first, _WAITING)
            contested.add(first.id)
    return contested


def _strength(answer: Answer) -> int:
    """A known value that waits, because its text does not hold it, still comes before any guess."""
    if answer.own_status == _VERIFIED:
        return 3
    if answer.is_blank:
        return 0
    return 2 if answer.settled else 1


def _precedence(answer: Answer) -> tuple[int, bool, bool, int]:
    return -_strength(answer), answer.settled != Answer.Settled.PERSON, answer.start is None, answer.id
