"""What a file's reader was unsure of or left out. It is stored with the text, so that every run knows it."""

from collections.abc import Iterable
from typing import Any

from extraction import spans as values
from extraction.einvoice import EInvoice
from reviewapp.documents.models import Document
from reviewapp.documents.originals.boxes import stored_layout

# Those that `pipeline_input` needs loaded.
PIPELINE_FIELDS = ("text", "pages", "doubts", "omissions", "partly_read", "e_invoice")


def stored_doubts(document: values.Document) -> list[list[Any]]:
    return [[doubt.start, doubt.end, doubt.reason] for doubt in document.doubts]


def stored_omissions(document: values.Document) -> list[str]:
    return [issue.message for issue in document.issues if issue.kind == values.LEFT_OUT]


def stored_e_invoice(document: values.Document) -> dict[str, Any]:
    return document.e_invoice.as_json() if document.e_invoice else {}


def loaded_doubts(rows: Iterable[list[Any]]) -> tuple[values.Doubt, ...]:
    return tuple(values.Doubt(*row) for row in rows)


def pipeline_input(document: Document) -> values.Document:
    """A stored document for the engines. With its text alone, a doubtful span would be accepted."""
    issues = tuple(values.Issue(values.LEFT_OUT, message) for message in document.omissions)
    return values.Document(
        document.text,
        issues=issues,
        doubts=loaded_doubts(document.doubts),
        escalated=document.partly_read,
        pages=tuple(document.pages),
        layout=stored_layout(document),
        e_invoice=EInvoice(**document.e_invoice) if document.e_invoice else None,
    )
