"""Making a document's answers what its imported ground truth says.

The truth is what the submissions that stand add up to. So adding one, replacing one, taking one back and
restoring one are the same step: `restate_truth`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from extraction import spans as values
from extraction.records.names import rows_of, table_of
from extraction.records.rows import paired
from reviewapp.documents.models import Document
from reviewapp.review.guards import standing
from reviewapp.review.models import GONE, Answer
from reviewapp.review.shapes import State
from reviewapp.review.standing import same_value
from reviewapp.runs.fallbacks import fall_back, standing_predictions
from reviewapp.runs.issue_lists import TRUTH_CONFLICT
from reviewapp.runs.pairs import closing, match, values_of_rows
from reviewapp.runs.store import Store
from reviewapp.runs.truth_records import Sum, Truth

_IMPORTED = Answer.Settled.IMPORT.value
_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value
_DIFFERS = "The imported ground truth differs from what a person had already settled, which was kept."


def restate_truth(store: Store, document: Document, truths: Sequence[Truth]) -> None:
    """Make the document's imported truth what these say, and nothing more.

    What a person settled stays as it is, and a document on which the two differ does not count as read in
    full.
    """
    truth = Sum.of(truths, store.writer.definitions)
    store.clear_conflicts(document)
    own = [answer for answer in store.writer.in_play(document.id) if not answer.owner_id]
    _line_up(truth, own)
    dropped, agreed = _restate(store, document, list(truth.states.values()), own)
    complete = truth.complete and agreed
    for answer in own:
        is_ruled_out = complete or not truth.closed.isdisjoint(
            (answer.label, *map(table_of, rows_of(answer.label)))
        )
        if is_ruled_out and answer.prediction and not answer.settled:
            answer.settled = _IMPORTED
            State.predicted(answer.prediction, _REJECTED).write_to(answer)

    everything = store.writer.everything(document.id)
    dependents = [answer for answer in everything if answer.owner_id]
    dropped += _restate(store, document, list(_dependents(store, document, truth)), dependents)[0]
    for answer in (answer for answer in dropped if not answer.settled):
        is_ruled_out = answer.status == _REJECTED and _is_closed(answer, own)
        fall_back(store, answer, None if is_ruled_out else answer.prediction)
    if complete != document.complete and (complete or not _read_by_a_person(document)):
        store.change(document, complete=complete)


def _is_closed(answer: Answer, answers: Sequence[Answer]) -> bool:
    """Whether a person has said, while it was out of sight, that its cell or its table has no more."""
    said = (own for own in answers if own.settled == Answer.Settled.PERSON and own.status == _VERIFIED)
    return any(own.is_blank and own.label == answer.label for own in said) or bool(
        closing(answer.label, answers)
    )


def _line_up(truth: Sum, answers: Sequence[Answer]) -> None:
    """Give the truth's rows the numbers of those in which people have decided."""
    settled = [answer for answer in answers if answer.settled and "[" in answer.label]
    taken = {row for answer in settled if answer.settled != _IMPORTED for row in rows_of(answer.label)}
    if not taken:
        return
    free = {row for answer in settled for row in rows_of(answer.label)} - taken
    new = [
        *((state.label, state.value) for state in truth.states.values()),
        *((x, None) for x in truth.closed),
    ]
    names = paired(new, values_of_rows(settled), free)
    states = (replace(state, label=names[state.label]) for state in truth.states.values())
    truth.states, truth.closed = (
        {state.key: state for state in states},
        {names[name] for name in truth.closed},
    )


def _restate(
    store: Store, document: Document, wanted: Sequence[State], answers: Sequence[Answer]
) -> tuple[list[Answer], bool]:
    """Gives the answers that are no longer imported truth, and whether people agree with the rest."""
    outdated = {State.of(answer).key: answer for answer in answers if answer.settled == _IMPORTED}
    surplus = [own for own in answers if own.settled == _IMPORTED and outdated[State.of(own).key] is not own]
    new, agreed = [], True
    for state in wanted:
        if answer := outdated.pop(state.key, None):
            state.write_to(answer)
        else:
            new.append(state)
    dropped = [*outdated.values(), *surplus]
    for answer in dropped:
        answer.settled = ""
    _adopt_later_predictions(document, dropped)

    others = [answer for answer in answers if answer.settled != _IMPORTED]
    by_key = {
        State.of(answer).key: answer for answer in others if answer.start is None and not answer.is_blank
    }
    decided = [answer for answer in others if answer.settled and answer.status != Answer.Status.RETIRED]
    for state, overlapped in zip(new, match(new, others), strict=True):
        owner = by_key.get(state.key) if state.start is None else overlapped
        verdict = _verdict_on_cell(store, state, decided)
        if closing(state.label, answers):  # A person has said that its table has no such row.
            verdict = state.is_blank or state.status == _REJECTED
        if verdict is None:
            verdict = _take(store, document, state, owner)
        if not verdict:
            agreed, places = False, () if state.start is None else (state.extent,)
            store.note(document, values.Issue(TRUTH_CONFLICT, _DIFFERS, candidates=places, label=state.label))
    return dropped, agreed


def _take(store: Store, document: Document, state: State, owner: Answer | None) -> bool:
    """Gives whether it stands now, which it does not if a person has settled it otherwise."""
    if owner is None or (owner.status in GONE and owner.settled and State.of(owner).key != state.key):
        store.writer.add(document, state, settled=_IMPORTED)
    elif not owner.settled:
        owner.settled = _IMPORTED
        state.write_to(owner)
    else:
        return State.of(owner) == state
    return True


def _verdict_on_cell(store: Store, state: State, decided: Sequence[Answer]) -> bool | None:
    """Whether people have said the same of its cell. None if they have said nothing."""
    field = store.fields.get(state.label)
    if state.target or state.status == _REJECTED or not (state.owner or field):
        return None
    cell = [
        own for own in decided if (own.label, own.owner_id, own.target_id) == (state.label, state.owner, None)
    ]
    live = [own for own in cell if own.status != _REJECTED]
    if any(same_value(own, state) for own in live):
        return True
    is_single = field is None or bool(state.owner) or field.field == "one"
    is_refused = not state.is_blank and any(same_value(own, state) for own in cell)
    return False if is_refused or any(is_single or own.is_blank for own in live) else None


def _dependents(store: Store, document: Document, truth: Sum) -> Iterator[State]:
    """The truth's links and attributes, as far as their spans stand."""
    if not (truth.links or truth.attributes):
        return
    live = (own for own in store.writer.in_play(document.id) if own.status not in GONE)
    spans = {(span.start, span.end, span.label): span for span in live if span.start is not None}
    states = {}
    for first, second, label, rejected in truth.links:
        source, target = spans.get(tuple(first)), spans.get(tuple(second))
        if source and target and store.connections.may_join(document, label, source, target):
            status = _REJECTED if rejected else _VERIFIED
            states[label, source.id, target.id] = State.placeless(label, None, status, source.id, target.id)
    for place, given in truth.attributes:
        if span := spans.get(tuple(place)):
            for name, value in store.connections.attributes(span, given).items():
                states[name, span.id, 0] = State.placeless(name, value, _VERIFIED, span.id)
    yield from states.values()


def _adopt_later_predictions(document: Document, answers: Sequence[Answer]) -> None:
    """What was predicted where the truth already stood made no answer of its own."""
    if any(answer.prediction is None for answer in answers):
        latest = {row.answer_id: row for row in standing_predictions(document)}
        for answer in answers:
            answer.prediction = answer.prediction or latest.get(answer.id)


def _read_by_a_person(document: Document) -> bool:
    return standing(document.decisions.filter(action__in=("complete", "approve"))).exists()
