"""One small invoice as CII, as UBL and as a printed page. Each argument changes one thing in it."""

import io

import pypdfium2

from tests.pictures import typed_pdf

IBAN, OTHER_IBAN, VAT = "DE89370400440532013000", "GB82WEST12345698765432", "DE136695976"
LINES = [("Oak plank", "4", "12.50", "50.00"), ("Brass hinge", "10", "3.00", "30.00")]
RECORD = {
    "seller": "Holzwerk Süd GmbH",
    "number": "RE-2027/014",
    "date": "2027-05-13",
    "due": "2027-06-14",
    "currency": "EUR",
    "net": "80.00",
    "tax": "15.20",
    "total": "95.20",
    "iban": IBAN,
    "tax_id": VAT,
}
PAGE = [
    "Holzwerk Nord GmbH",
    "Invoice number: RE-2027/014",
    "Invoice date: 13.05.2027",
    "Due date: 14.06.2027",
    "Description          Quantity      Unit price      Amount",
    "Oak plank               4                 12,50            50,00",
    "Brass hinge            10                3,00              30,00",
    "Net: 80,00 EUR",
    "VAT 19%: 15,20 EUR",
    "Total: 95,20 EUR",
    "IBAN: DE89 3704 0044 0532 0130 00",
    f"VAT ID: {VAT}",
]
_UN, _OASIS = "urn:un:unece:uncefact:data:standard", "urn:oasis:names:specification:ubl:schema:xsd"
_AS_IN_ZUGFERD_1 = {
    f"{_UN}:CrossIndustryInvoice:100": "urn:ferd:CrossIndustryDocument:invoice:1p0",
    "Entity:100": "Entity:12",
    "DataType:100": "DataType:15",
    "CrossIndustryInvoice": "CrossIndustryDocument",
    "ExchangedDocument": "HeaderExchangedDocument",
    "SupplyChainTradeTransaction": "SpecifiedSupplyChainTradeTransaction",
    "ApplicableHeaderTrade": "ApplicableSupplyChainTrade",
    "SpecifiedLineTrade": "SpecifiedSupplyChainTrade",
    "HeaderMonetary": "Monetary",
    "LineMonetary": "Monetary",
    "RateApplicablePercent": "ApplicablePercent",
}


def tag(path, *content):
    """Elements inside one another. The last may have attributes. Nothing, if it would be empty."""
    xml = "".join(filter(None, content))
    for element in reversed(path.split("/")) if xml else ():
        xml = f"<{element}>{xml}</{element.split()[0]}>\n"
    return xml


def cii(lines=LINES, code="380", price="", settlement="", sums="", **changes):
    """`price`, `settlement` and `sums` are further XML for those elements."""
    own = RECORD | changes
    items = (
        tag(
            "IncludedSupplyChainTradeLineItem",
            tag("SpecifiedTradeProduct/Name", name),
            tag("SpecifiedLineTradeAgreement/NetPriceProductTradePrice", tag("ChargeAmount", each), price),
            tag('SpecifiedLineTradeDelivery/BilledQuantity unitCode="H87"', quantity),
            tag(
                "SpecifiedLineTradeSettlement",
                tag("ApplicableTradeTax/RateApplicablePercent", "19.00"),
                tag("SpecifiedTradeSettlementLineMonetarySummation/LineTotalAmount", amount),
            ),
        )
        for name, quantity, each, amount in lines
    )
    day = 'u:DateTimeString format="102"'
    return tag(
        f'r:CrossIndustryInvoice xmlns:r="{_UN}:CrossIndustryInvoice:100" '
        f'xmlns="{_UN}:ReusableAggregateBusinessInformationEntity:100" '
        f'xmlns:u="{_UN}:UnqualifiedDataType:100"',
        tag(
            "r:ExchangedDocument",
            tag("ID", own["number"]),
            tag("TypeCode", code),
            tag(f"IssueDateTime/{day}", own["date"].replace("-", "")),
            tag("IncludedNote/Content", "Thank you."),
        ),
        tag(
            "r:SupplyChainTradeTransaction",
            *items,
            tag(
                "ApplicableHeaderTradeAgreement",
                tag(
                    "SellerTradeParty",
                    tag("Name", own["seller"]),
                    tag('SpecifiedTaxRegistration/ID schemeID="FC"', "201/113/40209"),
                    tag('SpecifiedTaxRegistration/ID schemeID="VA"', own["tax_id"]),
                ),
                tag("BuyerTradeParty/Name", "Bolt plc"),
            ),
            tag(
                "ApplicableHeaderTradeSettlement",
                tag("InvoiceCurrencyCode", own["currency"]),
                tag(
                    "SpecifiedTradeSettlementPaymentMeans",
                    tag("PayerPartyDebtorFinancialAccount/IBANID", "NL91ABNA0417164300"),
                    tag("PayeePartyCreditorFinancialAccount/IBANID", own["iban"]),
                ),
                tag(
                    "ApplicableTradeTax",
                    tag("CalculatedAmount", own["tax"]),
                    tag("BasisAmount", own["net"]),
                    tag("RateApplicablePercent", "19.00"),
                ),
                settlement,
                tag(f"SpecifiedTradePaymentTerms/DueDateDateTime/{day}", own["due"].replace("-", "")),
                tag(
                    "SpecifiedTradeSettlementHeaderMonetarySummation",
                    sums,
                    tag("TaxBasisTotalAmount", own["net"]),
                    tag(f'TaxTotalAmount currencyID="{own["currency"]}"', own["tax"]),
                    tag("GrandTotalAmount", own["total"]),
                ),
            ),
        ),
    )


def zugferd_1(**changes):
    xml = cii(**changes)
    for new, old in _AS_IN_ZUGFERD_1.items():
        xml = xml.replace(new, old)
    return xml


def ubl(lines=LINES, root="Invoice", price="", more="", sums="", **changes):
    own, is_invoice = RECORD | changes, root == "Invoice"
    items = (
        tag(
            f"a:{root}Line",
            tag("b:InvoicedQuantity" if is_invoice else "b:CreditedQuantity", quantity),
            tag("b:LineExtensionAmount", amount),
            tag("a:Item", tag("b:Name", name), tag("a:ClassifiedTaxCategory/b:Percent", "19")),
            tag("a:Price", tag("b:PriceAmount", each), price),
        )
        for name, quantity, each, amount in lines
    )
    tax = tag(f'b:TaxAmount currencyID="{own["currency"]}"', own["tax"])
    return tag(
        f'{root} xmlns="{_OASIS}:{root}-2" xmlns:a="{_OASIS}:CommonAggregateComponents-2" '
        f'xmlns:b="{_OASIS}:CommonBasicComponents-2"',
        tag("b:ID", own["number"]),
        tag("b:IssueDate", own["date"]),
        tag("b:DueDate" if is_invoice else "a:PaymentMeans/b:PaymentDueDate", own["due"]),
        tag("b:Note", "#AAI#Thank you."),
        tag("b:DocumentCurrencyCode", own["currency"]),
        tag(
            "a:AccountingSupplierParty/a:Party",
            tag("a:PartyTaxScheme", tag("b:CompanyID", "201/113/40209"), tag("a:TaxScheme/b:ID", "FC")),
            tag("a:PartyTaxScheme", tag("b:CompanyID", own["tax_id"]), tag("a:TaxScheme/b:ID", "VAT")),
            tag("a:PartyLegalEntity/b:RegistrationName", own["seller"]),
        ),
        tag("a:AccountingCustomerParty/a:Party/a:PartyName/b:Name", "Bolt plc"),
        tag("a:PaymentMeans/a:PayeeFinancialAccount/b:ID", own["iban"]),
        more,
        tag(
            "a:TaxTotal",
            tax,
            tag(
                "a:TaxSubtotal", tag("b:TaxableAmount", own["net"]), tax, tag("a:TaxCategory/b:Percent", "19")
            ),
        ),
        tag(
            "a:LegalMonetaryTotal",
            tag("b:TaxExclusiveAmount", own["net"]),
            tag("b:TaxInclusiveAmount", own["total"]),
            sums,
        ),
        *items,
    )


def with_files(pdf, files):
    document, written = pypdfium2.PdfDocument(pdf), io.BytesIO()
    for name, content in files.items():
        document.new_attachment(name).set_data(content.encode())
    document.save(written)
    document.close()
    return written.getvalue()


def printed_pdf():
    return typed_pdf(*PAGE, page="/MediaBox[0 -100 400 200]")


def hybrid(**changes):
    """The printed page with its XML inside, which agrees with it but for the changes."""
    return with_files(printed_pdf(), {"factur-x.xml": cii(**{"seller": PAGE[0]} | changes)})
