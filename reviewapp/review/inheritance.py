"""What becomes of a span's links and attributes when other spans take its place.

They stay with the old span, out of sight, and each heir gets copies. After a merge, what people settled still
holds. After a split, nobody has said which piece it is true of, so each piece's copy waits for review.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from django.db.models import Q

from reviewapp.documents.models import Document
from reviewapp.review.guards import open_item
from reviewapp.review.journal import DONE, Journal, unborn
from reviewapp.review.models import Answer
from reviewapp.review.shapes import State
from reviewapp.review.writer import Writer

_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value
_WAITING, _RETIRED = Answer.Status.NEEDS_REVIEW.value, Answer.Status.RETIRED.value


@dataclass(frozen=True, slots=True)
class _Copy:
    state: State
    settled: str
    existing: Answer | None  # The heir's own row for the same thing.


def pass_on(journal: Journal, document: Document, parents: Sequence[Answer], heirs: Sequence[Answer]) -> None:
    """As decisions of the batch that split or merged the spans, so that they are undone with it."""
    ids = [span.id for span in (*parents, *heirs)]
    dependents = list(document.answers.filter(Q(owner__in=ids) | Q(target__in=ids)).order_by("id"))
    action = "split" if len(heirs) > 1 else "merge"
    for copy in _copies(dependents, {span.id for span in parents}, [span.id for span in heirs]):
        answer = copy.existing or unborn(document, copy.state)
        item = open_item(answer) if copy.state.status != _WAITING else None
        settled = {"settled": copy.settled}
        journal.record(
            action, document, answer, item, state=copy.state, answer_changes=settled, item_changes=DONE
        )


def retire_for(writer: Writer, loser: Answer, heir: Answer) -> None:
    """Let one of two identical spans give way to the other, outside any person's decision."""
    loser.status, loser.settled, loser.successors = _RETIRED, "", [heir.id]
    dependents = [answer for answer in writer.everything(loser.document_id) if answer.owner_id]
    heirs = [heir.id] if heir.start is not None else []
    for copy in _copies(dependents, {loser.id}, heirs):
        answer = copy.existing or writer.add(writer.documents[loser.document_id], copy.state)
        answer.status, answer.settled = copy.state.status, copy.settled


def _copies(dependents: Sequence[Answer], parents: Collection[int], heirs: Sequence[int]) -> Iterator[_Copy]:
    def ends(own: int | None) -> Sequence[int | None]:
        return heirs if own in parents else [own]

    sources: dict[State, list[Answer]] = defaultdict(list)
    for answer in dependents:
        if answer.own_status != _RETIRED and (answer.owner_id in parents or answer.target_id in parents):
            for owner in ends(answer.owner_id):
                for target in (target for target in ends(answer.target_id) if target != owner):
                    sources[replace(State.of(answer), owner=owner, target=target, status="")].append(answer)
    rows = {State.of(answer).key: answer for answer in dependents}
    for state, originals in sources.items():
        existing = rows.get(state.key)
        stands = existing is not None and existing.own_status != _RETIRED
        status, settled = _verdict([*originals, existing] if existing and stands else originals)
        if len(heirs) > 1 and status == _VERIFIED:
            status, settled = _WAITING, ""
        is_undecided = not any(original.own_status in (_VERIFIED, _REJECTED) for original in originals)
        if not (existing and stands and (is_undecided or existing.own_status == status)):
            yield _Copy(state.with_status(status), settled, existing)


def _verdict(answers: Sequence[Answer]) -> tuple[str, str]:
    """The status on which the settled ones agree, and how it was settled. If they differ, it waits."""
    decided = [answer for answer in answers if answer.own_status in (_VERIFIED, _REJECTED)]
    if len({answer.own_status for answer in decided}) == 1:
        return decided[0].own_status, decided[0].settled
    return _WAITING, ""
