"""The trail as a table to read, with values where the trail itself has seals."""

from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

import orjson

from reviewapp.audit.models import Event
from reviewapp.exports.evidence.sentences import shortened
from reviewapp.exports.evidence.unsealing import Excerpted, State, Unsealed
from reviewapp.exports.evidence.wording import Reader, states_of

COLUMNS = (
    *("sequence", "at", "actor", "action", "what_happened", "field", "before", "after", "quote", "page"),
    *("comment", "values", "documents", "document_ids", "data", "spans", "previous", "hash"),
)
# An event with more goes on in further rows, because a spreadsheet's cell holds 32,767 characters.
_ANSWERS_IN_A_ROW, _DOCUMENTS_IN_A_ROW = 40, 60
_ROWS_AT_A_TIME = 100
_ONLY_FOR_VERIFYING = ("texts", "originals", "content_hash", "proof", "drawn", "finished")


def rows(reader: Reader, events: Iterable[Event]) -> Iterator[list[list[Any]]]:
    """Some at a time."""
    excerpts = (excerpt for event in events for excerpt in _in_rows(event))
    while batch := list(islice(excerpts, _ROWS_AT_A_TIME)):
        unsealed, wording = reader.unseal(batch)
        found = []
        for excerpt in batch:
            row = excerpt.row
            cells = {
                "sequence": row.sequence,
                "at": excerpt.said["at"],
                "actor": row.actor,
                "action": row.action,
                "what_happened": str(reader.sentence(excerpt, wording)),
                "comment": unsealed.comment(excerpt),
                "values": "\n".join(str(wording.standing(state)) for state in excerpt.states),
                "previous": row.previous,
                "hash": row.hash,
            }
            cells |= _decided(excerpt, unsealed) | _as_json(excerpt, unsealed)
            found.append([cells.get(name) for name in COLUMNS])
        reader.log(unsealed.quoted)
        yield found


def _in_rows(event: Event) -> Iterator[Excerpted]:
    said = orjson.loads(event.payload)
    states, numbers = states_of(said), event.documents
    answers = [states[at : at + _ANSWERS_IN_A_ROW] for at in range(0, len(states), _ANSWERS_IN_A_ROW)]
    documents = [numbers[at : at + _DOCUMENTS_IN_A_ROW] for at in range(0, len(numbers), _DOCUMENTS_IN_A_ROW)]
    for own_documents, own_answers in zip_longest(documents or [[]], answers):
        yield Excerpted(event, said, own_documents or numbers[:1] * (len(numbers) == 1), own_answers or ())


def _decided(excerpt: Excerpted, unsealed: Unsealed) -> dict[str, Any]:
    before, after = excerpt.decided("before"), excerpt.decided("answer")
    if before is None:
        return {}
    state = after or before
    cells = {"field": state["label"], "quote": unsealed.quote(state), "page": unsealed.page(state)}
    if after and before["status"] != "retired":
        cells["before"] = unsealed.value_before(excerpt) or unsealed.quote(before)
    if after and after["status"] not in ("rejected", "retired"):
        cells["after"] = unsealed.value(after) or unsealed.quote(after)
    return cells


def _as_json(excerpt: Excerpted, unsealed: Unsealed) -> dict[str, str]:
    def opened(state: State) -> dict[str, Any]:
        value = unsealed.value(state)
        return {**state, "value": value and shortened(value)}

    data = {
        name: value
        for name, value in excerpt.data.items()
        if name not in _ONLY_FOR_VERIFYING or isinstance(value, bool)
    }
    if after := excerpt.decided("answer"):
        data["answer"] = opened(after)
    if comment := unsealed.comment(excerpt):
        data["comment"] = comment
    names = [None if unsealed.is_erased(n) else unsealed.documents[n].name for n in excerpt.documents]
    spans = [opened(state) for state in excerpt.states]
    nested = {"documents": excerpt.documents, "document_ids": names, "data": data, "spans": spans}
    return {name: orjson.dumps(value).decode() for name, value in nested.items()}
