"""The Invoice and the CreditNote of OASIS's Universal Business Language 2."""

import re
from decimal import Decimal
from typing import Any

from extraction.formats.documents.einvoice.invoice import CREDIT_NOTES, Adjustment, Invoice, Line, Party, Tax
from extraction.formats.documents.einvoice.nodes import Node
from extraction.formats.source import Source

_OASIS = "urn:oasis:names:specification:ubl:schema:xsd"
_NAMESPACES = {"": f"{_OASIS}:CommonBasicComponents-2", "cac": f"{_OASIS}:CommonAggregateComponents-2"}
_CREDIT_NOTE = f"{{{_OASIS}:CreditNote-2}}CreditNote"
ROOTS = (f"{{{_OASIS}:Invoice-2}}Invoice", _CREDIT_NOTE)
_SUBJECT_CODE = re.compile(r"\A#[A-Z]{3}#")  # With which a note may begin.


def invoice_of(root: Any, source: Source) -> Invoice:
    top = Node(root, _NAMESPACES, source)
    sums, type_code = top.at("cac:LegalMonetaryTotal"), top.at("InvoiceTypeCode", "CreditNoteTypeCode").text
    currency = (
        top.at("DocumentCurrencyCode").text or sums.at("PayableAmount").attribute("currencyID")
    ).upper()
    tax_totals = _tax_totals(top, currency)
    tax = tax_totals.pop(currency, None)
    paths = ("PayableAmount", "PrepaidAmount", "PayableRoundingAmount", "TaxInclusiveAmount")
    payable, prepaid, rounding, total = (sums.at(path).number for path in paths)
    if total is None and payable is not None:  # Outside EN 16931, only the amount to pay is required.
        total = payable + (prepaid or 0) - (rounding or 0)
    due_dates = top.all("DueDate") or top.all("cac:PaymentMeans/PaymentDueDate")
    return Invoice(
        type_code=type_code,
        is_credit_note=root.tag == _CREDIT_NOTE or type_code in CREDIT_NOTES,
        number=top.at("ID").text,
        date=top.at("IssueDate").day,
        due_dates=[node.day for node in due_dates or top.all("cac:PaymentTerms/PaymentDueDate") if node.day],
        currency=currency,
        seller=_party(top.at("cac:AccountingSupplierParty/cac:Party")),
        buyer=_party(top.at("cac:AccountingCustomerParty/cac:Party")),
        references={
            "Order": top.texts("cac:OrderReference/ID"),
            "Buyer's ref.": top.texts("BuyerReference"),
            "Refers to": top.texts("cac:BillingReference/cac:InvoiceDocumentReference/ID"),
            "Payee": top.texts("cac:PayeeParty/cac:PartyName/Name"),
            "Payment ref.": top.texts("cac:PaymentMeans/PaymentID"),
        },
        accounts=top.texts("cac:PaymentMeans/cac:PayeeFinancialAccount/ID"),
        terms=[line for note in top.all("cac:PaymentTerms/Note") for line in note.lines],
        notes=[_SUBJECT_CODE.sub("", line) for note in top.all("Note") for line in note.lines],
        lines=[_line(node) for node in top.all("cac:InvoiceLine") or top.all("cac:CreditNoteLine")],
        adjustments=_adjustments(top),
        taxes=[
            _tax(node)
            for node in top.all("cac:TaxTotal/cac:TaxSubtotal")
            if node.at("TaxAmount").attribute("currencyID").upper() in ("", currency)
        ],
        line_total=sums.at("LineExtensionAmount").number,
        net=sums.at("TaxExclusiveAmount").number,
        tax=tax,
        foreign_taxes=[(amount, code) for code, amount in tax_totals.items()],
        total=total,
        prepaid=prepaid,
        rounding=rounding,
        payable=payable,
        has_files=bool(top.at("cac:AdditionalDocumentReference/cac:Attachment/EmbeddedDocumentBinaryObject")),
    )


def _tax_totals(top: Node, currency: str) -> dict[str, Decimal]:
    """By currency. Totals that each have a breakdown are different taxes, and one without only repeats."""
    repeated: dict[str, Decimal] = {}
    added: dict[str, Decimal] = {}
    for total in top.all("cac:TaxTotal"):
        stated = total.at("TaxAmount")
        amount, code = stated.number, stated.attribute("currencyID").upper() or currency
        if amount is not None and total.at("cac:TaxSubtotal"):
            added[code] = added.get(code, 0) + amount
        elif amount is not None:
            repeated[code] = amount
    return repeated | added


def _party(party: Node) -> Party:
    address = party.at("cac:PostalAddress")
    street = " ".join(address.texts("StreetName", "BuildingNumber"))
    town = " ".join(address.texts("PostalZone", "CityName"))
    more = address.texts("AdditionalStreetName", "cac:AddressLine/Line")
    schemes = sorted(party.all("cac:PartyTaxScheme"), key=lambda x: x.at("cac:TaxScheme/ID").text != "VAT")
    return Party(
        names=party.texts("cac:PartyLegalEntity/RegistrationName", "cac:PartyName/Name"),
        address=[street, *more, town, address.at("cac:Country/IdentificationCode").text],
        tax_ids=[number for scheme in schemes for number in scheme.texts("CompanyID")],
    )


def _line(line: Node) -> Line:
    quantity = line.at("InvoicedQuantity", "CreditedQuantity")
    return Line(
        names=line.texts("cac:Item/Name", "cac:Item/Description"),
        notes=line.texts("Note"),
        quantity=quantity.number,
        unit=quantity.attribute("unitCode"),
        price=line.at("cac:Price/PriceAmount").number,
        list_price=line.at("cac:Price/cac:AllowanceCharge/BaseAmount").number,
        per=line.at("cac:Price/BaseQuantity").number,
        rate=line.at("cac:Item/cac:ClassifiedTaxCategory/Percent").number,
        amount=line.at("LineExtensionAmount").number,
        adjustments=_adjustments(line),
    )


def _adjustments(holder: Node) -> list[Adjustment]:
    return [
        Adjustment(
            is_charge=node.at("ChargeIndicator").text.lower() in ("true", "1"),
            amount=node.at("Amount").number,
            reason=node.at("AllowanceChargeReason").text,
        )
        for node in holder.all("cac:AllowanceCharge")
    ]


def _tax(subtotal: Node) -> Tax:
    return Tax(
        rate=subtotal.at("cac:TaxCategory/Percent", "Percent").number,
        basis=subtotal.at("TaxableAmount").number,
        amount=subtotal.at("TaxAmount").number,
        exemption=subtotal.at("cac:TaxCategory/TaxExemptionReason").text,
    )
