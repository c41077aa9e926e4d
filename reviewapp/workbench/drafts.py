"""What a draft's text means and which checks it fails, asked again whenever an edge moves."""

from typing import Any

from extraction.checks.brackets import unmatched
from extraction.errors import InputError
from extraction.fields.sheet import yes_or_no
from extraction.labels import BOOLEAN, CHOICE
from extraction.spans import Parts, check_offsets
from extraction.text.words import is_word_edge
from extraction.values.reader import ValueReader
from reviewapp.documents.models import Document
from reviewapp.documents.texts import excerpt
from reviewapp.documents.value_readers import reader_of
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.answers.cell import attribute_value
from reviewapp.review.models import Answer
from reviewapp.review.shapes import State, quote_in
from reviewapp.review.verdicts import keeps_value, typed_value
from reviewapp.workbench.payloads import Draft

_MARGIN = 100  # Enough to tell whether an edge is inside a word.


def reading(text: str, offset: int, parts: Parts, value_type: str, reader: ValueReader) -> dict[str, Any]:
    """`text` is the document's from `offset` on, and `parts` has one entry for a continuous span."""
    quoted = " ".join(text[start - offset : end - offset] for start, end in parts)
    read = reader.read(value_type, parts[0][0], parts[-1][1], parts)
    problems = [problem for problem in (read.problem, read.open_question) if problem]
    if unmatched(quoted, 0, len(quoted)):
        problems.append("A bracket has no partner.")
    if quoted != quoted.strip():
        problems.append("It begins or ends with white space.")
    if not all(is_word_edge(text, edge - offset) for part in parts for edge in part):
        problems.append("An edge is inside a word.")
    return {"value": read.value, "typed": bool(value_type), "problems": problems}


def read_draft(project: Project, document: Document, draft: Draft) -> dict[str, Any]:
    """The value that saving the draft would give. Raises InputError for a bad typed value."""
    answer = document.answers.filter(id=draft.span or 0).first()
    if not draft.parts:
        return {"value": _typed_for(project, answer, draft.value or "")}
    start, end = draft.parts[0][0], draft.parts[-1][1]
    try:
        check_offsets(start, end, draft.parts)
    except ValueError as error:
        raise InputError(f"{str(error).capitalize()}.") from None
    value_type, offset = project.reads_as(draft.label), max(start - _MARGIN, 0)
    text = excerpt(document.id, offset, end + _MARGIN)
    found = reading(text, offset, draft.parts, value_type, reader_of(project, document.id, text, offset))
    moved = State(start, end, draft.parts if len(draft.parts) > 1 else (), draft.label, found["value"], "")
    kept = answer.value if answer and answer.label == draft.label else None
    if judged := _judged(project, draft.label, (draft.value or "").strip(), kept):
        found["value"] = judged
    elif draft.value and draft.value.strip():
        found["value"] = typed_value(value_type, draft.value, quote_in(text, offset, start, end, moved.parts))
    elif answer and keeps_value(project, answer, moved, value_type):
        found["value"] = answer.value
    return found


def _judged(project: Project, name: str, typed: str, kept: str | None = None) -> str | None:
    """For a choice or a yes or no, what was typed as its list has it, or else the value that it keeps."""
    schema = schema_of(project) if typed or kept else None
    label = schema.labels.get(name) if schema else None
    if schema is None or label is None or label.value_type not in (BOOLEAN, CHOICE):
        return None
    return yes_or_no(label.value_type, schema.judged(name, typed) if typed else kept or "")


def _typed_for(project: Project, cell: Answer | None, typed: str) -> str | None:
    if cell is None:
        raise InputError("Give the parts of a span, or the id of a cell.")
    if not cell.owner_id and (judged := _judged(project, cell.label, typed.strip())):
        return judged
    attribute = cell.owner and project.attributes.filter(label=cell.owner.label, name=cell.label).first()
    return (
        attribute_value(attribute, typed) if attribute else typed_value(project.reads_as(cell.label), typed)
    )
