"""What the card of a field adds to that of a span: its question, and each candidate in its sentence."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.records.names import in_words
from extraction.spans import page_at
from extraction.values.meaning import Reading
from reviewapp.documents.models import Document
from reviewapp.projects.models import Label, Project
from reviewapp.review.currencies import lacks_currency
from reviewapp.review.models import Span
from reviewapp.review.queue import MARGIN, Showing
from reviewapp.workbench.options import MOST, Option, parts_of

_BEFORE, _AFTER, _LONGEST = 60, 36, 100  # Characters.


def field_name(cell: str) -> str:
    """As it stands in a sentence, such as "unit price (lines, row 3)"."""
    name = cell.replace("_", " ")
    if "." in cell or "[" in cell:
        where, _, own = in_words(cell).rpartition(": ")
        name = f"{own} ({where})" if where else own
    return name[0].lower() + name[1:] if name[1:2].islower() else name


def question(label: Label, cell: str, asks: str) -> str:
    if asks:
        return {
            "currency": "Which currency is this in?",
            "value": f"How is this {field_name(cell)} to be read?",
        }[asks]
    name = field_name(cell)
    return f"Which is the {name}?" if label.field == "one" else f"Is this a {name} of the document?"


def open_question(label: Label, span: Span, reading: Reading) -> str:
    """What must be asked before the cell has a value: its "currency", its "value", or nothing."""
    if span.value is not None or not reading.open_question:
        return ""
    return "currency" if lacks_currency(label.reads_as, reading) else "value"


def candidates(
    project: Project, showing: Showing, span: Span, offered: Sequence[Option], asks: str
) -> list[Option]:
    """The proposed value comes after any rival answers and readings, and before the runners-up."""
    first = [option for option in offered if option.request["action"] != "choose"]
    rest = sorted(offered[len(first) :], key=lambda option: bool(option.parts))
    confidence = span.confidence if project.shows_scores else None
    own = [Option({"action": "accept"}, parts_of(span), span.label, span.value, "", [], confidence)]
    if asks or any("reading" in option.request for option in first):
        own = []
    pages = Document.objects.values_list("pages", flat=True).get(id=span.document_id) if showing.paged else []
    found = [*first, *(_in_its_sentence(showing, one, pages) if one.parts else one for one in (*own, *rest))]
    if not asks:
        return found[:MOST]
    words = [("same", showing.slice(span.start, span.end)[:_LONGEST])]
    reason = "Keeps the words as text, because the document does not tell."
    return [
        *found[: MOST - 1],
        Option({"action": "accept", "as_text": True}, parts_of(span), span.label, None, reason, words),
    ]


def _in_its_sentence(showing: Showing, option: Option, pages: Sequence[int]) -> Option:
    start, end = option.parts[0][0], option.parts[-1][1]
    before, after = (
        showing.slice(max(start - _BEFORE, showing.offset), start),
        showing.slice(end, end + _AFTER),
    )
    quoted = showing.slice(start, end)
    pieces = [
        ("gap", "… " + before.partition(" ")[2] if start > _BEFORE else before),
        ("value", quoted if len(quoted) <= _LONGEST else f"{quoted[:_LONGEST]} …"),
        ("gap", after.rpartition(" ")[0] + " …" if len(after) == _AFTER else after),
    ]
    page = f"Page {page_at(pages, start)}. " if len(pages) > 1 else ""
    says_value = quoted.split() == (option.value or "").split()
    return replace(option, difference=pieces, reason=page + option.reason, says_value=says_value)


def near_the_span(showing: Showing, span: Span) -> Showing:
    """Candidates lie all over a document. The editor fetches the text around one when it is tried."""
    start = max(span.start - MARGIN, showing.offset)
    return replace(showing, text=showing.slice(start, span.end + MARGIN), offset=start)
