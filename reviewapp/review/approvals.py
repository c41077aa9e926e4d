"""One answer for a whole record: these are its values, and it has no others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.records.cells import Stated, cells_of, record_of
from extraction.records.checking import FIT
from extraction.records.evidence import grounded
from extraction.records.names import in_words, rows_of
from extraction.records.rows import paired
from extraction.records.schema import Schema
from extraction.spans import Flag
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import excerpt, lock_document
from reviewapp.documents.value_readers import conventions_in
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.answers import settle
from reviewapp.review.answers.reading import open_reading
from reviewapp.review.answers.span import Settlement
from reviewapp.review.decisions import apply_verdict
from reviewapp.review.guards import open_item
from reviewapp.review.journal import DONE, Context, Journal, unborn
from reviewapp.review.models import GONE, Answer, Decision
from reviewapp.review.record_checks import failing
from reviewapp.review.records import Cells, cells_by_document, is_field
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import MAX_VALUE, Verdict

_VERIFIED = Answer.Status.VERIFIED.value


@transaction.atomic
def approve(
    *, project: Project, user: User, document_id: int, record: Any, despite: str, context: Context
) -> Decision:
    """Verify the record that is given, or with None the one that stands. One undo takes it back.

    `despite` is the reason for any check that fails.
    """
    document = lock_document(project, document_id)
    journal = Journal(
        project, user, Decision.Source.DOCUMENT, replace(context, comment=despite or context.comment)
    )
    if earlier := journal.earlier("approve", document_id=document.id):
        return earlier
    if (schema := journal.definitions.schema) is None:
        raise InputError("The project has no fields, so its documents have no record to approve.")
    if document.state == Document.State.PENDING:
        raise ConflictError("The document is still being processed. Try again when its record is there.")
    now = cells_by_document([document.id])[document.id]
    wanted = _wanted(
        journal, schema, document, now, record_of(schema, now).data if record is None else record
    )
    changes: dict[str, Any] = {"complete": True} if journal.definitions.has_only_fields else {}
    if excused := _excused(project, schema, document, wanted, despite):
        changes["excused"] = [*document.excused, *excused]
    reading = open_reading(document) if changes.get("complete") else None
    journal.record("approve", document, item=reading, item_changes=DONE, document_changes=changes)
    for name in dict.fromkeys([*wanted, *now]):
        if name in schema.labels:
            values = [one for one in wanted.get(name, ()) if one.value is not None]
            _settle_cell(journal, document, name, values, is_wanted=name in wanted)
    journal.close()
    return journal.decisions[0]


def _wanted(journal: Journal, schema: Schema, document: Document, now: Cells, record: Any) -> Cells:
    """The record's cells, with their rows' present numbers. A value that is new has found its evidence."""
    try:
        schema.check_fit(record)
        given = cells_of(schema, record)
    except InputError as error:
        raise InputError(str(error)[0].upper() + str(error)[1:]) from None
    standing = [(name, one.value) for name, own in now.items() for one in own]
    former = ((name, None) for name in document.answers.values_list("label", flat=True).distinct())
    live_rows = {row for name in now for row in rows_of(name)}
    new = ((name, one.value) for name, own in given.items() for one in own)
    names = paired(new, [*standing, *former], live_rows, in_order=True)
    given = {names[name]: own for name, own in given.items()}
    mentions = Mentions(excerpt(document.id, 0, document.length), conventions_in(journal.project, document))
    wanted = grounded(schema, given, mentions)
    for name, own in wanted.items():
        for at, (sent, found) in enumerate(zip(given[name], own, strict=True)):
            if (name, sent.value) in standing:
                own[at] = Stated(sent.value)
            elif Flag.CHECK_FAILED in found.flags:
                raise InputError(f"{in_words(name)}: {found.notes}")
            elif len(found.value or "") > MAX_VALUE or "\0" in (found.value or ""):
                raise InputError(f"{in_words(name)}: a value has at most {MAX_VALUE} characters, and no NUL.")
    return wanted


def _excused(project: Project, schema: Schema, document: Document, wanted: Cells, despite: str) -> list[str]:
    failed = failing(project, schema, {document.id: document}, {document.id: wanted})[document.id]
    if misfits := [failure.message for failure in failed.values() if failure.rule == FIT]:
        raise InputError(" ".join(misfits[:5]))
    if failed and not despite.strip():
        said = " ".join(failure.message for failure in list(failed.values())[:5])
        raise InputError(f'A check fails: {said} Mend the record, or give a reason as "despite".')
    return list(failed)


def _settle_cell(
    journal: Journal, document: Document, name: str, values: Sequence[Stated], *, is_wanted: bool
) -> None:
    """A cell that is not wanted is in a row that goes."""
    is_single, new = journal.definitions.fields[name].field == "one", {one.value: one for one in values}
    for answer in _live(document, name):
        words = answer.value or (
            excerpt(document.id, span.start, span.end) if (span := answer.span) else None
        )
        if answer.is_blank and not (is_single and new):
            continue
        if not answer.is_blank and words in new:
            del new[words]
            _say(journal, document, answer, Verdict("accept", as_text=True, for_the_record=True))
        elif is_single and new:
            state = _state(name, new.popitem()[1])
            _say(journal, document, answer, Verdict("adjust", state=state, for_the_record=True))
        else:
            _say(journal, document, answer, Verdict("reject", for_the_record=True))
    for state in (_state(name, one) for one in new.values()):
        settle(
            Settlement(journal, "add", document, unborn(document, state), None, state, for_the_record=True)
        )
    if not is_wanted or (is_single and values):
        return
    live = _live(document, name)
    if blank := next((answer for answer in live if answer.is_blank), None):
        _say(journal, document, blank, Verdict("accept", for_the_record=True))
    elif not (is_single and live):  # Else its value waits for a second reviewer.
        none = State.placeless(name, None, _VERIFIED)
        journal.record("accept", document, unborn(document, none), state=none)


def _live(document: Document, name: str) -> list[Answer]:
    cell = (
        document.answers.filter(label=name, owner=None).exclude(status__in=GONE).select_related("prediction")
    )
    return list(filter(is_field, cell.order_by("id")))


def _say(journal: Journal, document: Document, answer: Answer, verdict: Verdict) -> None:
    """What a person has verified already, and is not asked about, needs no second decision."""
    item = open_item(answer)
    is_vouched_for = answer.own_status == _VERIFIED and answer.settled == Answer.Settled.PERSON
    if item or not (is_vouched_for and verdict.action == "accept"):
        apply_verdict(journal, document, answer, item, verdict)


def _state(name: str, stated: Stated) -> State:
    return State(stated.start, stated.end, (), name, stated.value, _VERIFIED, typed=True)
