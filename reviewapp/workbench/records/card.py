"""A record as the page gets it: templates/workbench/cards/record.html, with the data for its script."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet
from django.template.loader import render_to_string

from extraction.checks.routing import explain
from extraction.labels import BOOLEAN, CHOICE, INTEGER, NUMBER, TABLE
from extraction.records.checking import CHECK_FAILED, Failure
from extraction.records.names import field_of, in_words, is_column, number_of, rows_of, table_of
from extraction.spans import Flag
from extraction.values.reader import MONEY_TYPES
from reviewapp.documents.models import Page
from reviewapp.documents.originals.leaves import Leaf, with_pictures
from reviewapp.review.approvals import Step, failures_after
from reviewapp.review.guards import standing
from reviewapp.review.issues import standing_issues
from reviewapp.review.models import Answer, Decision, Issue, Item
from reviewapp.review.record_checks import Failures
from reviewapp.review.shapes import State
from reviewapp.workbench.options import parts_of
from reviewapp.workbench.passages import passage
from reviewapp.workbench.reasons import DID, Reasons
from reviewapp.workbench.records.candidates import as_shown, candidates_of, open_question, words_of
from reviewapp.workbench.records.slots import OpenRecord, Slot

Json = dict[str, Any]
WINDOW = 40_000  # Characters. Of a longer text, the page fetches the rest as it is needed.
_LONGEST_NOTE = 500
_VERIFIED = Answer.Status.VERIFIED.value
_STAGES = {
    Item.Stage.DISPUTED: "Two reviewers disagreed. Your answer settles it.",
    Item.Stage.REFERRED: "A reviewer asked an admin about this.",
}
_TYPES = dict.fromkeys((INTEGER, NUMBER, "percent", *MONEY_TYPES), "number")
_TYPES |= {BOOLEAN: "boolean", CHOICE: "choice", TABLE: "table", "": "text", "clause": "text"}


def render_record(
    record: OpenRecord, *, chosen: str = "", is_kept: bool = False, alike: list[int] | None = None
) -> str:
    """`chosen` names the cell to begin at. A card that `is_kept` stays on the page without a lease.

    `alike` are the documents before it on the page that have its layout, if it has one.
    """
    document, reasons, remarks = record.document, Reasons(record.project), _remarks(record)
    slots = [
        _slot(record, slot) | {"notes": [*_notes(record, slot, reasons), *remarks[slot.answer.id]]}
        for slot in record.slots
    ]
    asked = (slot for slot in record.slots if record.is_asked(slot))
    as_it_stands = [Step(slot.stored, slot.kept) for slot in asked]
    first = next((slot.answer.start for slot in record.slots if slot.item and slot.answer.start), 0)
    start = max(first - WINDOW // 2, 0) if document.length > WINDOW else 0
    data = {
        "id": -document.id,
        "kind": "record",
        "document": document.id,
        "quote": document.name,
        "items": sum(bool(slot.item and not slot.withheld) for slot in record.slots) + bool(record.reading),
        "isKept": is_kept,
        "chosen": chosen,
        "alike": alike,
        "fields": {name: _field(record, name) for name in record.schema.labels},
        "rows": _rows(record),
        "slots": slots,
        "failures": failures_shown(
            failures_after(record.journal, document, record.answers, as_it_stands), record.rows
        ),
        "passage": passage(record.text[start : start + WINDOW], start, document.length),
    }
    context = {
        "project": record.project,
        "document": document,
        "data": json.dumps(data, separators=(",", ":"), ensure_ascii=False),
        "leaves": list(map(Leaf, _pages(document.id))) if with_pictures([document.id]) else [],
        "reading": record.reading,
        "excuse": _excuse(record) if document.excused else None,
        "issues": _issues(document.id) if record.reading else (),
    }
    return render_to_string("workbench/cards/record.html", context)


def failures_shown(failed: Failures, rows: Sequence[str]) -> list[Json]:
    """`rows` are those on the screen, in order."""
    return [
        {"key": key, "message": _by_place(failure, rows), "cells": failure.cells}
        for key, failure in failed.items()
    ]


def _by_place(failure: Failure, rows: Sequence[str]) -> str:
    """A message counts rows by their numbers, and the screen by their places."""
    for row in {row for name in failure.cells for row in rows_of(name)}.intersection(rows):
        place = [own for own in rows if table_of(own) == table_of(row)].index(row)
        said, shown = in_words(row), in_words(f"{table_of(row)}[{place}]")
        for ending in (",", ":") if place != number_of(row) else ():
            if said + ending in failure.message:
                return failure.message.replace(said + ending, shown + ending)
    return failure.message


def _field(record: OpenRecord, name: str) -> Json:
    label = record.fields[name]
    title = in_words(name.rpartition("[]")[2].removeprefix(".")) or "value"
    shown = {
        "title": title.upper() if title == "iban" else title,
        "help": label.description,
        "type": _TYPES.get(label.value_type, "other"),
        "isMany": label.field != "one",
    }
    if label.shape.is_read or not (is_column(name) or label.field != "one"):
        return shown
    slot = record.empty_slot(name)  # For a cell that the page adds.
    return shown | {"options": [as_shown(record, slot, one) for one in candidates_of(record, slot)]}


def _rows(record: OpenRecord) -> dict[str, list[str]]:
    tables: dict[str, list[str]] = {slot.answer.label: [] for slot in record.slots if slot.is_table}
    for row in (row for row in record.rows if field_of(table_of(row)) in record.fields):
        tables[table_of(row)].append(row)
    return tables


def _slot(record: OpenRecord, slot: Slot) -> Json:
    answer, state, is_asked = slot.answer, State.of(slot.answer), record.is_asked(slot)
    is_settled = state.status == _VERIFIED and not slot.item
    return {
        "name": answer.label,
        "answer": answer.id,
        "seen": record.fingerprint(state),
        "words": words_of(record, slot, state),
        "parts": parts_of(state),
        "status": "needs_review" if is_asked or slot.item else state.status,
        "isEnd": slot.is_end,
        "isAsked": is_asked,
        "needsVisit": record.needs_a_visit(slot),
        "warning": _warning(record, slot),
        "withheld": slot.withheld,
        "question": "" if is_settled or slot.withheld else open_question(record, slot, state),
        "options": [as_shown(record, slot, one) for one in candidates_of(record, slot)],
    }


def _warning(record: OpenRecord, slot: Slot) -> str:
    """What speaks against its value. Like a failed check, it is told even where scores are hidden."""
    flags, said = record.objections(slot), slot.answer.prediction
    if not (flags and said and said.notes):
        return " ".join(map(explain, flags))
    # A disagreement writes no note, so the note is about something else.
    disagreement = explain(Flag.ENGINES_DISAGREE) if Flag.ENGINES_DISAGREE in flags else ""
    return f"{disagreement} {said.notes[:_LONGEST_NOTE]}".strip()


def _notes(record: OpenRecord, slot: Slot, reasons: Reasons) -> Iterator[str]:
    answer, item, said = slot.answer, slot.item, slot.answer.prediction
    if item is None or slot.withheld:
        return
    if item.stage in _STAGES:
        yield _STAGES[Item.Stage(item.stage)]
    if record.objections(slot):
        return
    if said and said.flags and said.notes and record.project.shows_scores:
        yield said.notes[:_LONGEST_NOTE]
    else:
        yield from reasons.why(item, answer)


def _remarks(record: OpenRecord) -> dict[int | None, list[str]]:
    """Each answer's comments, and who settled it. One of two reviewers sees only their own."""
    stages = {slot.answer.id: slot.item.stage for slot in record.slots if slot.item}
    decisions = Decision.objects.filter(document=record.document, undone_by=None).exclude(action="undo")
    comments, settled = defaultdict[int | None, list[str]](list), {}
    for decision in decisions.exclude(answer=None).select_related("user", "remark").order_by("id"):
        is_blind = stages.get(decision.answer_id or 0) in (Item.Stage.FIRST, Item.Stage.SECOND)
        if is_blind and decision.user_id != record.journal.user.id:
            continue
        who, day = decision.user.username, decision.created_at
        if hasattr(decision, "remark") and decision.remark.comment:
            comments[decision.answer_id].append(f"{who}: “{decision.remark.comment}”")
        if decision.resolves:
            settled[decision.answer_id] = f"{who} {DID[decision.action]} on {day.day} {day:%B %Y}."
    for answer_id, sentence in settled.items():
        comments[answer_id].append(sentence)
    return comments


def _excuse(record: OpenRecord) -> Decision | None:
    """The latest decision that gave a reason against a failed check."""
    reasoned = standing(record.document.decisions.filter(before__has_key="excused", remark__comment__gt=""))
    return reasoned.select_related("user", "remark").first()


def _pages(document_id: int) -> QuerySet[Page]:
    pages = Page.objects.filter(document=document_id).order_by("number")
    return pages.only("number", "start", "end", "width", "height", "turn")


def _issues(document_id: int) -> QuerySet[Issue]:
    return standing_issues([document_id]).exclude(kind=CHECK_FAILED).order_by("-id")[:3]
