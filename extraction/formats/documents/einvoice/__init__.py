"""An e-invoice by itself, in either syntax: CII (ZUGFeRD, Factur-X, XRechnung) or UBL (Peppol, XRechnung)."""

from collections.abc import Iterator
from dataclasses import replace

from extraction.formats.assembly import build
from extraction.formats.documents.einvoice.parsing import parsed
from extraction.formats.documents.einvoice.rendering import rendered
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.spans import LEFT_OUT, Document, Issue

_OTHER_XML = "this XML is not an e-invoice in CII or UBL, and no other XML is read."


def read(source: Source) -> Iterator[Document | FileProblem]:
    invoice = parsed(source)
    if invoice is None:
        if not source.is_member:
            raise source.unusable(f"{_OTHER_XML} To take it as text, with its tags, use --from text.")
        yield FileProblem(source.name, None, _OTHER_XML, refused=False, skipped=True)
        return
    text, e_invoice = rendered(invoice)
    document = build(source, {"id": source.id, "text": text})
    if isinstance(document, Document):
        left_out = (Issue(LEFT_OUT, "The files attached to the e-invoice were left out."),)
        document = replace(document, e_invoice=e_invoice, issues=left_out if invoice.has_files else ())
    yield document
