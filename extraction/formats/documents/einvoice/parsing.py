"""From a file's bytes to its invoice. No entity is expanded, and nothing outside the file is read."""

import os
import re
from dataclasses import replace
from typing import Any

import webencodings
from lxml import etree

from extraction.einvoice import MAX_LINES
from extraction.formats import limits
from extraction.formats.detection import XML_PROLOG, may_be_e_invoice
from extraction.formats.documents.einvoice import cii, ubl
from extraction.formats.documents.einvoice.invoice import Invoice
from extraction.formats.source import Source

_ENVELOPE = "{http://www.unece.org/cefact/namespaces/StandardBusinessDocumentHeader}StandardBusinessDocument"
_DECLARED = re.compile(rb"\s*<\?xml[^>]*encoding\s*=\s*[\"']([\w.:-]+)")
_DECLARATION = re.compile(r"\A[\s\ufeff]*<\?xml\s[^>]*>")
_DOCTYPE = re.compile(f"{XML_PROLOG}<!DOCTYPE")
_UNMARKED = {b"<\0": "utf-16-le", b"\0<": "utf-16-be"}


def parsed(source: Source) -> Invoice | None:
    """None for any other XML. Raises UnusableFile for an e-invoice that cannot be read."""
    if not may_be_e_invoice(source):
        return None
    root = _root(source)
    for element in root if root.tag == _ENVELOPE else [root]:  # Peppol delivers it in an envelope.
        if element.tag in cii.ROOTS:
            return _checked(cii.invoice_of(element, source), source)
        if element.tag in ubl.ROOTS:
            return _checked(ubl.invoice_of(element, source), source)
    return None


def _root(source: Source) -> Any:
    if source.file.seek(0, os.SEEK_END) > limits.MAX_E_INVOICE_BYTES:
        raise source.unusable(f"the e-invoice is past the limit of {limits.MAX_E_INVOICE_BYTES:,} bytes.")
    if not source.options.encoding:
        source.options = replace(source.options, encoding=_own_encoding(source))
    text = source.text(limits.MAX_E_INVOICE_BYTES)
    if _DOCTYPE.match(text):
        raise source.unusable("the XML declares a DOCTYPE, which an e-invoice never has. It was not read.")
    if text.count("<") - text.count("</") + text.count("=") > limits.MAX_E_INVOICE_MARKUP:
        limit = f"{limits.MAX_E_INVOICE_MARKUP:,}"
        raise source.unusable(f"the e-invoice has more than the limit of {limit} tags and attributes.")
    # The text is decoded, so the declaration no longer holds. Its lines stay, for the sake of messages.
    text = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), text)
    # An attached file is one text, and may be longer than libxml2 allows unless the tree may be huge.
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        return etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        message = "the e-invoice's XML is damaged or was cut short. Ask its sender for it again."
        raise source.unusable(message, error.lineno) from None


def _own_encoding(source: Source) -> str | None:
    """What the file says of itself. Editors and mail programs save as UTF-8, and leave the declaration."""
    head = source.head(200)
    if declared := _DECLARED.match(head):
        known = webencodings.lookup(declared[1].decode())
        if known and source.foreign_bytes and not known.name.startswith(("utf-", "replacement", "x-user")):
            return str(known.codec_info.name)
    return _UNMARKED.get(head[:2])


def _checked(invoice: Invoice, source: Source) -> Invoice:
    if len(invoice.lines) > MAX_LINES:
        raise source.unusable(f"the e-invoice has more than the limit of {MAX_LINES:,} lines.")
    if not invoice.number and invoice.total is None:
        raise source.unusable("the e-invoice has neither a number nor a total. Ask its sender for it again.")
    if invoice.net is None and invoice.total is not None and invoice.tax is not None:
        return replace(invoice, net=invoice.total - invoice.tax)
    return invoice
