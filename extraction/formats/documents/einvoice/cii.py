"""UN/CEFACT's Cross Industry Invoice, and the earlier form of it that ZUGFeRD 1 uses."""

from typing import Any

from extraction.formats.documents.einvoice.invoice import CREDIT_NOTES, Adjustment, Invoice, Line, Party, Tax
from extraction.formats.documents.einvoice.nodes import Node
from extraction.formats.source import Source

_UN = "urn:un:unece:uncefact:data:standard"
_CURRENT = {
    "rsm": f"{_UN}:CrossIndustryInvoice:100",
    "": f"{_UN}:ReusableAggregateBusinessInformationEntity:100",
    "udt": f"{_UN}:UnqualifiedDataType:100",
}
_ZUGFERD_1 = {
    "rsm": "urn:ferd:CrossIndustryDocument:invoice:1p0",
    "": f"{_UN}:ReusableAggregateBusinessInformationEntity:12",
    "udt": f"{_UN}:UnqualifiedDataType:15",
}
ROOTS = {
    f"{{{_CURRENT['rsm']}}}CrossIndustryInvoice": _CURRENT,
    f"{{{_ZUGFERD_1['rsm']}}}CrossIndustryDocument": _ZUGFERD_1,
}
_UNCOUNTED = ("GROUP", "INFORMATION")  # A line that sums up others, and one that is not charged.


def invoice_of(root: Any, source: Source) -> Invoice:
    """Where there are two paths, the second is that of ZUGFeRD 1."""
    top = Node(root, ROOTS[root.tag], source)
    head = top.at("rsm:ExchangedDocument", "rsm:HeaderExchangedDocument")
    trade = top.at("rsm:SupplyChainTradeTransaction", "rsm:SpecifiedSupplyChainTradeTransaction")
    agreement = trade.at("ApplicableHeaderTradeAgreement", "ApplicableSupplyChainTradeAgreement")
    settlement = trade.at("ApplicableHeaderTradeSettlement", "ApplicableSupplyChainTradeSettlement")
    sums = settlement.at(
        "SpecifiedTradeSettlementHeaderMonetarySummation", "SpecifiedTradeSettlementMonetarySummation"
    )
    currency = settlement.at("InvoiceCurrencyCode").text.upper()
    tax_totals = {
        node.attribute("currencyID").upper() or currency: node.number for node in sums.all("TaxTotalAmount")
    }
    tax = tax_totals.pop(currency, None)
    lines, remarks = _lines_and_remarks(trade)
    due_dates = settlement.all("SpecifiedTradePaymentTerms/DueDateDateTime/udt:DateTimeString")
    account = "SpecifiedTradeSettlementPaymentMeans/PayeePartyCreditorFinancialAccount"
    return Invoice(
        type_code=head.at("TypeCode").text,
        is_credit_note=head.at("TypeCode").text in CREDIT_NOTES,
        number=head.at("ID").text,
        date=head.at("IssueDateTime/udt:DateTimeString", "IssueDateTime/udt:DateTime").day,
        due_dates=[node.day for node in due_dates if node.day],
        currency=currency,
        seller=_party(agreement.at("SellerTradeParty")),
        buyer=_party(agreement.at("BuyerTradeParty")),
        references={
            "Order": agreement.texts(
                "BuyerOrderReferencedDocument/IssuerAssignedID", "BuyerOrderReferencedDocument/ID"
            ),
            "Buyer's ref.": agreement.texts("BuyerReference"),
            "Refers to": settlement.texts("InvoiceReferencedDocument/IssuerAssignedID"),
            "Payee": settlement.texts("PayeeTradeParty/Name"),
            "Payment ref.": settlement.texts("PaymentReference"),
        },
        accounts=settlement.texts(f"{account}/IBANID") or settlement.texts(f"{account}/ProprietaryID"),
        terms=[x for node in settlement.all("SpecifiedTradePaymentTerms/Description") for x in node.lines],
        notes=[x for node in head.all("IncludedNote/Content") for x in node.lines] + remarks,
        lines=lines,
        adjustments=_adjustments(settlement),
        taxes=[_tax(node) for node in settlement.all("ApplicableTradeTax")],
        line_total=sums.at("LineTotalAmount").number,
        net=sums.at("TaxBasisTotalAmount").number,
        tax=tax,
        foreign_taxes=[(amount, code) for code, amount in tax_totals.items() if amount is not None],
        total=sums.at("GrandTotalAmount").number,
        prepaid=sums.at("TotalPrepaidAmount").number,
        rounding=sums.at("RoundingAmount").number,
        payable=sums.at("DuePayableAmount").number,
        has_files=bool(agreement.at("AdditionalReferencedDocument/AttachmentBinaryObject")),
    )


def _party(party: Node) -> Party:
    address = party.at("PostalTradeAddress")
    town = " ".join(address.texts("PostcodeCode", "CityName"))
    numbers = sorted(party.all("SpecifiedTaxRegistration/ID"), key=lambda x: x.attribute("schemeID") != "VA")
    return Party(
        names=party.texts("Name", "SpecifiedLegalOrganization/TradingBusinessName"),
        address=[*address.texts("LineOne", "LineTwo", "LineThree"), town, address.at("CountryID").text],
        tax_ids=[number.text for number in numbers if number.text],
    )


def _lines_and_remarks(trade: Node) -> tuple[list[Line], list[str]]:
    """An item that charges nothing by itself, such as a heading, is a remark."""
    lines, remarks = [], []
    for item in trade.all("IncludedSupplyChainTradeLineItem"):
        line = _line(item)
        is_counted = item.at("AssociatedDocumentLineDocument/LineStatusReasonCode").text not in _UNCOUNTED
        if is_counted and (line.quantity is not None or line.amount is not None):
            lines.append(line)
        else:
            remarks += [*line.names, *line.notes]
    return lines, remarks


def _line(item: Node) -> Line:
    agreement = item.at("SpecifiedLineTradeAgreement", "SpecifiedSupplyChainTradeAgreement")
    settlement = item.at("SpecifiedLineTradeSettlement", "SpecifiedSupplyChainTradeSettlement")
    quantity = item.at("SpecifiedLineTradeDelivery", "SpecifiedSupplyChainTradeDelivery").at("BilledQuantity")
    price = agreement.at("NetPriceProductTradePrice", "GrossPriceProductTradePrice")
    sums = settlement.at(
        "SpecifiedTradeSettlementLineMonetarySummation", "SpecifiedTradeSettlementMonetarySummation"
    )
    return Line(
        names=item.texts("SpecifiedTradeProduct/Name", "SpecifiedTradeProduct/Description"),
        notes=item.texts("AssociatedDocumentLineDocument/IncludedNote/Content"),
        quantity=quantity.number,
        unit=quantity.attribute("unitCode"),
        price=price.at("ChargeAmount").number,
        list_price=agreement.at("GrossPriceProductTradePrice/ChargeAmount").number,
        per=price.at("BasisQuantity").number,
        rate=_tax(settlement.at("ApplicableTradeTax")).rate,
        amount=sums.at("LineTotalAmount").number,
        adjustments=_adjustments(settlement),
    )


def _adjustments(settlement: Node) -> list[Adjustment]:
    adjustments = [
        Adjustment(
            is_charge=node.at("ChargeIndicator/udt:Indicator").text.lower() in ("true", "1"),
            amount=node.at("ActualAmount").number,
            reason=node.at("Reason").text,
        )
        for node in settlement.all("SpecifiedTradeAllowanceCharge")
    ]
    return adjustments + [
        Adjustment(is_charge=True, amount=node.at("AppliedAmount").number, reason=node.at("Description").text)
        for node in settlement.all("SpecifiedLogisticsServiceCharge")
    ]


def _tax(tax: Node) -> Tax:
    return Tax(
        rate=tax.at("RateApplicablePercent", "ApplicablePercent").number,
        basis=tax.at("BasisAmount").number,
        amount=tax.at("CalculatedAmount").number,
        exemption=tax.at("ExemptionReason").text,
    )
