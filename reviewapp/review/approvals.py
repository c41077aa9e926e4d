"""Many answers about one record, given together and undone together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.db import transaction

from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.records.answers import unknown_keys
from extraction.records.cells import Stated, cells_of, record_of
from extraction.records.checking import FIT
from extraction.records.coercion import as_meant
from extraction.records.evidence import grounded
from extraction.records.names import in_words
from extraction.records.rows import own_order, paired, rows_among
from extraction.records.schema import Schema
from extraction.spans import Flag
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import excerpt, lock_document
from reviewapp.documents.value_readers import conventions_in
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.answers import HANDLERS, settle
from reviewapp.review.answers.reading import open_reading
from reviewapp.review.answers.span import Settlement
from reviewapp.review.decisions import apply_verdict
from reviewapp.review.guards import open_item
from reviewapp.review.journal import DONE, Context, Journal, unborn
from reviewapp.review.models import GONE, Answer, Decision
from reviewapp.review.record_checks import Failures, failing
from reviewapp.review.records import Cells, cells_by_document, live_cells
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import MAX_VALUE, Verdict

_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value


class Step(NamedTuple):
    """What a person makes of one answer. A blank state says that its cell has no value, or no other."""

    answer: Answer | None  # None if the state is new.
    state: State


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
    schema, answers = schema_to_approve(journal, document), live_cells(document)
    if record is None:
        record = _as_if_verified(schema, cells_by_document([document.id])[document.id])
    wanted = _wanted(journal, schema, document, answers, record)
    steps = list(_steps_to(journal, document, answers, wanted))
    failed = failures_after(journal, document, answers, steps)
    if misfits := [failure.message for failure in failed.values() if failure.rule == FIT]:
        raise InputError(" ".join(misfits[:5]))
    if failed and not despite.strip():
        said = " ".join(failure.message for failure in list(failed.values())[:5])
        raise InputError(f'A check fails: {said} Mend the record, or give a reason as "despite".')
    take_steps(journal, document, steps, rows=rows_among(wanted), excused=list(failed), is_whole=True)
    journal.close()
    return journal.decisions[0]


def schema_to_approve(journal: Journal, document: Document, *, is_in_view: bool = False) -> Schema:
    """A record that `is_in_view` can be approved during a new run, as the person names what they saw."""
    if (schema := journal.definitions.schema) is None:
        raise InputError("The project has no fields, so its documents have no record to approve.")
    if document.state == Document.State.PENDING and not is_in_view:
        raise ConflictError("The document is still being processed. Try again when its record is there.")
    return schema


def failures_after(
    journal: Journal, document: Document, answers: Sequence[Answer], steps: Sequence[Step]
) -> Failures:
    """The checks that would fail once the steps were taken. `answers` are the record's as it stands."""
    schema, said = journal.definitions.schema, {step.answer.id for step in steps if step.answer}
    if schema is None or not schema.is_declared:
        return {}
    states = [*(State.shown(own) for own in answers if own.id not in said), *(step.state for step in steps)]
    cells: Cells = defaultdict(list)
    for state in states:
        if state.status != _REJECTED:
            is_open = state.value is None and not state.is_blank
            cells[state.label].append(Stated(state.value, "needs_review" if is_open else state.status))
    for state in states:
        if not cells[state.label]:
            cells[state.label].append(Stated(None, _VERIFIED))
    return failing(journal.project, schema, {document.id: document}, {document.id: dict(cells)})[document.id]


def take_steps(
    journal: Journal,
    document: Document,
    steps: Sequence[Step],
    *,
    rows: Sequence[str],
    excused: Sequence[str],
    is_whole: bool,
) -> None:
    """Record an approval. `rows` are all the record's, in order, and `excused` are keys of failed checks.

    With `is_whole`, the person has seen all of the record, and so has read a document that has only fields.
    """
    changes: dict[str, Any] = {"complete": True} if is_whole and journal.definitions.has_only_fields else {}
    if excused:
        changes["excused"] = [*document.excused, *excused]
    if own_order(rows) != document.row_order:
        changes["row_order"] = own_order(rows)
    reading = open_reading(document) if changes.get("complete") else None
    journal.record("approve", document, item=reading, item_changes=DONE, document_changes=changes)
    # What goes makes way for what comes, and a cell is called complete once it has all its values.
    for answer, state in sorted(steps, key=_turn):
        if state.is_blank and (answer is None or answer.is_blank):
            _close_cell(journal, document, state.label)
        elif answer is None:
            new = unborn(document, state)
            settle(Settlement(journal, "add", document, new, None, state, as_text=True, for_the_record=True))
        else:
            _say(journal, document, answer, state)


def _as_if_verified(schema: Schema, cells: Cells) -> Any:
    """Required text that is empty is null only while it waits."""
    verified = {name: [replace(one, status=_VERIFIED) for one in own] for name, own in cells.items()}
    return record_of(schema, verified).data


def _turn(step: Step) -> tuple[bool, bool, bool]:
    return step.state.is_blank, step.answer is None, step.state.status != _REJECTED


def _close_cell(journal: Journal, document: Document, name: str) -> None:
    cell = document.answers.filter(label=name, owner=None, kind=Answer.Kind.CELL).exclude(status__in=GONE)
    live, none = list(cell.order_by("id")), State.placeless(name, None, _VERIFIED)
    if blank := next((answer for answer in live if answer.is_blank), None):
        _say(journal, document, blank, none)
    elif not (live and live[0].single):  # Else its value waits for a second reviewer.
        journal.record("accept", document, unborn(document, none), state=none)


def _say(journal: Journal, document: Document, answer: Answer, state: State) -> None:
    """What a person has verified already, and is not asked about, needs no second decision."""
    if not (answer.single or answer.is_blank):
        answer.refresh_from_db()  # Another value of its set may have been merged into it.
    item, is_kept = open_item(answer), state == State.of(answer).with_status(_VERIFIED)
    if is_kept and not item and answer.own_status == _VERIFIED and answer.settled == Answer.Settled.PERSON:
        return
    is_read = answer.value is None and not state.typed and state.place == State.of(answer).place
    action = "reject" if state.status == _REJECTED else "accept" if is_kept or is_read else "adjust"
    verdict = Verdict(action, state=state, as_text=True, for_the_record=True)
    apply_verdict(journal, document, answer, item, verdict)


def _wanted(
    journal: Journal, schema: Schema, document: Document, answers: Sequence[Answer], record: Any
) -> Cells:
    """The record's cells, with their rows' present numbers. A value that is new has found its evidence."""
    if named := unknown_keys(schema, record):
        raise InputError(f"The schema has no field for these, so nothing was approved: {named}.")
    record = as_meant(schema, record)
    try:
        schema.check_fit(record)
        given = cells_of(schema, record)
    except InputError as error:
        raise InputError(str(error)[0].upper() + str(error)[1:]) from None
    standing = [(answer.label, _words_of(answer)) for answer in answers]
    former = ((name, None) for name in document.answers.values_list("label", flat=True).distinct())
    new = ((name, one.value) for name, own in given.items() for one in own)
    names = paired(new, [*standing, *former], rows_among(name for name, _ in standing))
    given = {names[name]: own for name, own in given.items()}
    mentions = Mentions(excerpt(document.id, 0, document.length), conventions_in(journal.project, document))
    wanted = grounded(schema, given, mentions)
    for name, own in wanted.items():
        for at, (sent, found) in enumerate(zip(given[name], own, strict=True)):
            if (name, sent.value) in standing:
                own[at] = Stated(sent.value)
            elif Flag.CHECK_FAILED in found.flags and not _is_as_printed(schema, name, found, mentions):
                raise InputError(f"{in_words(name)}: {found.notes}")
            elif len(found.value or "") > MAX_VALUE or "\0" in (found.value or ""):
                raise InputError(f"{in_words(name)}: a value has at most {MAX_VALUE} characters, and no NUL.")
    return wanted


def _is_as_printed(schema: Schema, name: str, found: Stated, mentions: Mentions) -> bool:
    """Whether the document has this very value, wrong check digit and all."""
    if found.start is None or found.end is None:
        return False
    reading = mentions.read(schema.labels[name], (found.start, found.end))
    return bool(reading.problem) and reading.value == found.value


def _steps_to(
    journal: Journal, document: Document, answers: Sequence[Answer], wanted: Cells
) -> Iterator[Step]:
    """A cell that is not wanted is in a row that goes."""
    fields, cells = journal.definitions.fields, defaultdict(list)
    for answer in answers:
        cells[answer.label].append(answer)
    for name in (name for name in dict.fromkeys([*wanted, *cells]) if name in fields):
        is_single = fields[name].field == "one"
        new = {one.value: _state(name, one) for one in wanted.get(name, ()) if one.value is not None}
        is_closed = name in wanted and not (is_single and new)
        for answer in cells[name]:
            if not answer.is_blank and new.pop(_words_of(answer) or "", None) is not None:
                yield Step(
                    answer, HANDLERS["cell"].outcome(journal, document, answer, None, Verdict("accept"))
                )
            elif is_single and new:
                yield Step(answer, new.popitem()[1])
            elif not answer.is_blank:
                yield Step(answer, State.of(answer).with_status(_REJECTED))
        yield from (Step(None, state) for state in new.values())
        if is_closed:
            blank = next((answer for answer in cells[name] if answer.is_blank), None)
            yield Step(blank, State.placeless(name, None, _VERIFIED))


def _words_of(answer: Answer) -> str | None:
    """Its value as the record has it, which is its quote if that leaves the value open."""
    span = answer.span
    return answer.value or (excerpt(answer.document_id, span.start, span.end) if span else None)


def _state(name: str, stated: Stated) -> State:
    return State(stated.start, stated.end, (), name, stated.value, _VERIFIED, typed=True)
