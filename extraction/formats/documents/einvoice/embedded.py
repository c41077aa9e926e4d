"""The e-invoice inside a PDF, as Factur-X and ZUGFeRD attach it."""

import io
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import pypdfium2
from pypdfium2 import raw

from extraction.einvoice import EInvoice
from extraction.formats.documents.einvoice.parsing import parsed
from extraction.formats.problems import UnusableFile
from extraction.formats.source import ReadOptions, Source
from extraction.spans import LEFT_OUT, Document, Issue

_STANDARD_NAMES = ("factur-x.xml", "zugferd-invoice.xml", "xrechnung.xml")
_MOST_TRIED = 10
_FILES_LEFT_OUT = Issue(LEFT_OUT, "The files attached to the PDF were left out.")  # As `textlayer` says it.


def with_embedded(document: Document, pdf: pypdfium2.PdfDocument, source: Source) -> Document:
    """The document with the PDF's e-invoice, or with the cause if it has one that cannot be read."""
    attachments = [pdf.get_attachment(at) for at in range(pdf.count_attachments())]
    xml_files = [one for one in attachments if one.get_name().lower().endswith(".xml")]
    for attachment in sorted(xml_files, key=lambda one: not _is_standard(one))[:_MOST_TRIED]:
        issues = list(document.issues)
        try:
            if (e_invoice := _read(attachment)) is None:
                continue
        except UnusableFile as error:
            notice = (
                f"the PDF's e-invoice was left out, and only its pages were read: {error.problem.message}"
            )
            source.note(notice)
            issues.append(Issue(LEFT_OUT, notice[0].upper() + notice[1:]))
            e_invoice = None
        if len(attachments) == 1 and set(_pinned_files(pdf)) <= {attachment.get_name()}:
            issues = [issue for issue in issues if issue != _FILES_LEFT_OUT]
        return replace(document, e_invoice=e_invoice, issues=tuple(issues))
    return document


def _is_standard(attachment: pypdfium2.PdfAttachment) -> bool:
    return attachment.get_name().lower() in _STANDARD_NAMES


def _read(attachment: pypdfium2.PdfAttachment) -> EInvoice | None:
    """None for other XML, unless its name promises an e-invoice."""
    try:
        content = bytes(attachment.get_data())
    except pypdfium2.PdfiumError:
        content = b""
    source = Source(io.BytesIO(content), "", ReadOptions())
    invoice = parsed(source)
    if invoice is None and _is_standard(attachment):
        raise source.unusable("it is not XML in CII or UBL.")
    return invoice.as_record() if invoice else None


def _pinned_files(pdf: pypdfium2.PdfDocument) -> Iterator[str]:
    """The names of the files that are attached to a place on a page. Some programs pin the XML too."""
    for page in pdf:
        with closing(page):
            for at in range(raw.FPDFPage_GetAnnotCount(page)):
                annotation = raw.FPDFPage_GetAnnot(page, at)
                file = raw.FPDFAnnot_GetFileAttachment(annotation)
                name = pypdfium2.PdfAttachment(file, pdf).get_name() if file else None
                raw.FPDFPage_CloseAnnot(annotation)
                if name is not None:
                    yield name
