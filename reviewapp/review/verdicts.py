"""What a reviewer says, and the state that follows from it for an answer with a place in the text."""

import re
from dataclasses import dataclass, replace
from typing import Any

from extraction.errors import InputError
from extraction.labels import TABLE, Conventions
from extraction.records.names import is_column, number_of, rows_of, table_of
from extraction.spans import RIVAL_VALUE, Parts, check_offsets
from extraction.values import check_typed_value, read_value
from extraction.values.comparison import same_words
from extraction.values.meaning import BARE_FIGURE
from extraction.values.reader import MONEY_TYPES
from reviewapp.documents.models import Document
from reviewapp.documents.value_readers import read_stored, reader_of, surroundings
from reviewapp.projects.models import Project
from reviewapp.review.journal import Journal
from reviewapp.review.models import GONE, Answer, Item
from reviewapp.review.shapes import State, as_parts, quote_in
from reviewapp.review.standing import rows_in

ANSWERS = ("accept", "adjust", "choose", "reject")
ACTIONS = (*ANSWERS, "skip", "refer", "comment")
MAX_VALUE = 2_000
FREE_TEXT = ("", "text", "clause", "jurisdiction")  # The types whose values are words.
_CODE = re.compile("[A-Za-z]{3}")
_ORIGINS = {
    "": "It was proposed too.",
    "person": "A person verified this too.",
    "bulk": "This was verified too, in bulk.",
    "import": "This was imported as known too.",
}


@dataclass(frozen=True, slots=True)
class Verdict:
    """Fields left at None stay as they are. A new start or end with no `parts` makes the span continuous."""

    action: str
    start: int | None = None
    end: int | None = None
    parts: Parts | None = None
    label: str | None = None
    value: str | None = None  # Typed by the reviewer. Otherwise it is read from the text.
    alternative: int | None = None
    version: int | None = None  # Of the answer that the reviewer saw.
    as_text: bool = False  # A cell is verified even though its text leaves its value open.
    for_the_record: bool = False  # It is a part of an approval, which answers for the checks as a whole.
    state: State | None = None  # In place of all the above, a state that has been checked already.

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise InputError(f"The action is one of {', '.join(ACTIONS)}, not {self.action!r}.")


def offered(answer: Answer, item: Item | None) -> list[dict[str, Any]]:
    """The options in the order that they are numbered. Those with no place in the text come last."""
    suggested = (item.suggested or []) if item else []
    has_rivals = answer.overridden or answer.settled == Answer.Settled.IMPORT or RIVAL_VALUE in answer.flags
    if answer.single and has_rivals:
        rivals = _rivals(answer)
        places = {(row["start"], row["end"]) for row in rivals if row["start"] is not None}
        suggested = [*rivals, *(row for row in suggested if (row["start"], row["end"]) not in places)]
    taken = {(row["start"], row["end"]) for row in suggested}
    own = answer.prediction.alternatives if answer.prediction else []
    rows = suggested + [row for row in own if (row["start"], row["end"]) not in taken or "label" in row]
    return sorted(rows, key=lambda row: row["start"] is None)


def rivals_of(answer: Answer) -> list[Answer]:
    """The other answers for the same cell, even those that it keeps out of sight."""
    cell = Answer.objects.filter(document=answer.document_id, owner=answer.owner_id, label=answer.label)
    others = cell.filter(kind=Answer.Kind.CELL, removal_id=None).exclude(id=answer.id).order_by("id")
    return [other for other in others if other.own_status not in GONE]


def _rivals(answer: Answer) -> list[dict[str, Any]]:
    rows = []
    for rival in rivals_of(answer):
        if rival.own_status == Answer.Status.VERIFIED or not rival.is_blank:
            origin = _ORIGINS[rival.settled if rival.own_status == Answer.Status.VERIFIED else ""]
            if rival.start is None and rival.value is not None and not rival.owner_id:
                origin += " It is not in the text."
            place = {"start": rival.start, "end": rival.end, "parts": rival.parts}
            rows.append(place | {"value": rival.value, "confidence": None, "rationale": origin})
    return rows


def chosen(answer: Answer, item: Item | None, verdict: Verdict) -> dict[str, Any]:
    """The option that a verdict to `choose` names."""
    options = offered(answer, item)
    if verdict.alternative is None or not 0 <= verdict.alternative < len(options):
        raise InputError(
            f"To choose, give an alternative's index from 0. The {answer.kind} has {len(options)}."
        )
    return options[verdict.alternative]


def placed_outcome(
    journal: Journal, document: Document, answer: Answer, item: Item | None, verdict: Verdict
) -> State:
    """The state that a verdict to accept, adjust or choose asks for, where that state has a place."""
    before = State.of(answer)
    if verdict.action == "choose":
        row = chosen(answer, item, verdict)
        verdict = replace(
            verdict,
            start=row["start"],
            end=row["end"],
            parts=as_parts(row.get("parts", ())),
            label=verdict.label or row.get("label"),
            value=verdict.value or row.get("value"),
        )
    elif verdict.action == "adjust" and verdict == Verdict("adjust", version=verdict.version):
        raise InputError(f"To adjust a {answer.kind}, give its start, end, parts, label or value.")
    start, end, parts = _place(before, verdict)
    label = before.label if verdict.label is None else verdict.label
    moved = (start, end, parts, label) != before.place
    if moved and verdict.action == "accept":
        raise InputError(
            f"accept keeps the {answer.kind} as it is. To change its edges or label, use adjust."
        )
    if not moved and verdict.value in (None, before.value):
        return before.with_status(Answer.Status.VERIFIED)
    is_judged = (
        label == before.label and (field := journal.definitions.fields.get(label)) and not field.shape.is_read
    )
    typed = before.value if verdict.value is None and is_judged else verdict.value
    state = verified_state(journal, document, start, end, parts, label, typed)
    value_type = journal.definitions.reads_as(label)
    if verdict.value is None and keeps_value(journal.project, answer, state, value_type):
        return replace(state, value=before.value, typed=before.typed)
    return state


def keeps_value(project: Project, answer: Answer, moved: State, value_type: str) -> bool:
    """Moving an edge changes the value only if the value was read from the quote."""
    span, (start, end) = answer.span, moved.extent
    if span is None or span.value in (None, moved.value) or moved.label != span.label:
        return False
    if end <= span.start or span.end <= start:
        return False
    assert span.value is not None
    old = read_stored(
        project, span.document_id, value_type, as_parts(span.parts) or ((span.start, span.end),)
    )
    new = read_stored(project, span.document_id, value_type, moved.parts or (moved.extent,))
    if span.value in new.values:
        return True
    if any(same_words(span.value, read) for read in old.values):
        return False
    # A source's date or amount that its quote never gave does not outweigh a quote that gives one.
    return span.typed or value_type in FREE_TEXT or not new.values


def verified_state(
    journal: Journal, document: Document, start: int, end: int, parts: Parts, label: str, value: str | None
) -> State:
    """Check edges and a label that a person gave, and read the value unless they typed one."""
    try:
        check_offsets(start, end, parts)
    except ValueError as error:
        raise InputError(f"{str(error).capitalize()}.") from None
    if end > document.length:
        raise InputError(
            f"The span {start}-{end} ends past the text, which has {document.length} characters."
        )
    labels = journal.definitions.labels
    if label not in labels:
        raise InputError(f"The project has no label {label!r}. It has: {', '.join(labels)}.")
    if labels[label].value_type == TABLE:
        raise InputError(f"{label} is a table. Name one of its columns.")
    label = cell_for(journal, document, label)
    text, offset = surroundings(document.id, start, end)
    quoted, value_type = quote_in(text, offset, start, end, parts), labels[label].reads_as
    if quoted.isspace():
        raise InputError(f"The span {start}-{end} holds only white space.")
    reading = reader_of(journal.project, document.id, text, offset).read(value_type, start, end, parts)
    if (schema := journal.definitions.schema) and not labels[label].shape.is_read:
        value = schema.judged(label, quoted if value is None else value) if value != "" else None
    else:
        value = reading.value if value is None else typed_value(value_type, value, quoted)
    typed = value is not None and value not in reading.values
    return State(
        start, end, parts if len(parts) > 1 else (), label, value, Answer.Status.VERIFIED.value, typed
    )


def cell_for(journal: Journal, document: Document, name: str) -> str:
    """For a column, its cell in the first row that has no value there, or else in a new row."""
    if not is_column(name) or name not in journal.definitions.fields:
        return name
    table, _, rest = name.partition("[]")
    cells = list(document.answers.filter(label__startswith=f"{table}[", owner=None))
    filled = {own.label for own in cells if own.status not in GONE and not own.is_blank}
    rows = sorted((row for row in rows_in(cells) if table_of(row) == table), key=number_of)
    row = next((row for row in rows if row + rest not in filled), None) or new_row(document, table)
    return cell_for(journal, document, row + rest)


def new_row(document: Document, table: str) -> str:
    """Its number is one that no row has had."""
    names = document.answers.filter(label__startswith=f"{table}[").values_list("label", flat=True)
    rows = (row for name in names for row in rows_of(name) if table_of(row) == table)
    return f"{table}[{max(map(number_of, rows), default=-1) + 1}]"


def typed_value(value_type: str, typed: str, quoted: str = "") -> str | None:
    """The canonical form of what a person typed. For an amount with a quote, its currency's code will do."""
    if len(typed) > MAX_VALUE or "\0" in typed:
        raise InputError(f"A value has at most {MAX_VALUE} characters, and no NUL.")
    if not typed.strip():
        return None
    if (
        value_type in MONEY_TYPES
        and (figure := BARE_FIGURE.search(quoted))
        and _CODE.fullmatch(typed.strip())
    ):
        code = typed.strip().upper()
        in_that_currency = read_value(value_type, quoted, Conventions(currency=code)).value
        typed = (
            in_that_currency
            if in_that_currency and in_that_currency.endswith(code)
            else f"{figure[0].strip()} {code}"
        )
    return check_typed_value(value_type, typed, quoted) if value_type else typed


def _place(before: State, verdict: Verdict) -> tuple[int, int, Parts]:
    outer = (verdict.parts[0][0], verdict.parts[-1][1]) if verdict.parts else (before.start, before.end)
    start = outer[0] if verdict.start is None else verdict.start
    end = outer[1] if verdict.end is None else verdict.end
    if start is None or end is None:
        raise InputError("The cell has no place in the text yet. To give it one, send both start and end.")
    if verdict.parts is not None:
        return start, end, as_parts(verdict.parts)
    return start, end, before.parts if (start, end) == (before.start, before.end) else ()
