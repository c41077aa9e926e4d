"""An e-invoice as a text that a person can read, in which each value of the record has its place."""

from dataclasses import dataclass, replace
from textwrap import wrap

from extraction.einvoice import EInvoice, line_cell
from extraction.formats.documents.einvoice.invoice import (
    Adjustment,
    Figure,
    Invoice,
    Line,
    Party,
    compact,
    money,
)
from extraction.values.figures import written

_DETAIL_WIDTH = 40  # Characters. A longer line would be wrapped on the screen, and run under the figures.
_TITLES = {
    "261": "Self-billed credit note",
    "325": "Pro forma invoice",
    "326": "Partial invoice",
    "383": "Debit note",
    "384": "Corrected invoice",
    "386": "Prepayment invoice",
    "389": "Self-billed invoice",
}
# The usual codes of UN/ECE Recommendation 20. Pieces need no word, and any other code is shown as it is.
_UNITS = dict.fromkeys(("C62", "H87", "EA", "XPP", "NAR", "PCE", "ZZ"), "") | {
    "MIN": "min",
    "HUR": "h",
    "DAY": "days",
    "WEE": "weeks",
    "MON": "months",
    "ANN": "years",
    "GRM": "g",
    "KGM": "kg",
    "TNE": "t",
    "MTR": "m",
    "KMT": "km",
    "MTK": "m²",
    "MTQ": "m³",
    "LTR": "l",
    "KWH": "kWh",
    "SET": "sets",
    "LS": "lump sum",
}


@dataclass(frozen=True, slots=True)
class _Value:
    """Stands for the value of one of the record's cells."""

    cell: str
    unit: str = ""


class _Text:
    def __init__(self, e_invoice: EInvoice) -> None:
        self.values = e_invoice.values
        self.starts: dict[str, int] = {}
        self.lines: list[str] = []
        self._length = 0

    def row(self, *cells: str | _Value) -> None:
        shown: list[str] = []
        for cell in cells:
            if isinstance(cell, str):
                shown.append(cell)
            elif value := self.values.get(cell.cell):
                self.starts[cell.cell] = self._length + sum(len(before) + 1 for before in shown)
                shown.append(f"{value} {cell.unit}".rstrip())
            else:
                shown.append("")
        self.lines.append("\t".join(shown).rstrip())
        self._length += len(self.lines[-1]) + 1

    def labelled(self, label: str, *values: str | _Value) -> None:
        """One value to a line, with the label before the first. Nothing, if there are none."""
        given = (one for one in values if (one.cell in self.values if isinstance(one, _Value) else one))
        for at, value in enumerate(given):
            self.row("" if at else label, value)

    def gap(self) -> None:
        if self.lines[-1]:
            self.row()


def rendered(invoice: Invoice) -> tuple[str, EInvoice]:
    e_invoice = invoice.as_record()
    text = _Text(e_invoice)
    text.row(_TITLES.get(invoice.type_code, "Credit note" if invoice.is_credit_note else "Invoice"))
    for section in (_head, _parties, _lines, _totals, _taxes, _payment):
        text.gap()
        section(text, invoice)
    return "\n".join(text.lines).rstrip(), replace(e_invoice, forms={}, lookalikes={}, starts=text.starts)


def _head(text: _Text, invoice: Invoice) -> None:
    text.labelled("Number", _Value("number"))
    text.labelled("Date", _Value("date"))
    text.labelled("Due date", _Value("due"))
    text.labelled("Currency", _Value("currency"))
    for title, references in invoice.references.items():
        text.labelled(title, *dict.fromkeys(references))


def _parties(text: _Text, invoice: Invoice) -> None:
    seller, buyer = invoice.seller, invoice.buyer
    text.labelled("Seller", _Value("seller"), *_particulars(seller))
    text.labelled("Tax number", _Value("tax_id"), *seller.tax_ids[1:])
    text.gap()
    text.labelled("Buyer", *buyer.names[:1], *_particulars(buyer))
    text.labelled("Tax number", *buyer.tax_ids)


def _particulars(party: Party) -> list[str]:
    return [*list(dict.fromkeys(party.names))[1:], ", ".join(filter(None, party.address))]


def _lines(text: _Text, invoice: Invoice) -> None:
    """The description comes last, so that the figures stand in columns however long it is."""
    if invoice.lines:
        text.row("Quantity", "Unit price", "Tax rate", "Amount", "Description")
    for row, line in enumerate(invoice.lines):
        text.row(
            _Value(line_cell(row, "quantity"), _UNITS.get(line.unit, line.unit)),
            _Value(line_cell(row, "unit_price")),
            _percent(line.rate),
            _Value(line_cell(row, "amount")),
            _Value(line_cell(row, "description")),
        )
        for detail in _details(invoice, line):
            for part in wrap(detail, _DETAIL_WIDTH, break_long_words=False, break_on_hyphens=False):
                text.row("", "", "", "", part)


def _details(invoice: Invoice, line: Line) -> list[str]:
    details = [*list(dict.fromkeys(line.names))[1:], *line.notes]
    if line.per and line.unit_price != line.price:
        details.append(f"Priced at {money(line.price)} per {written(line.per)}")
    if line.list_price is not None and line.list_price != line.price:
        details.append(f"List price {money(line.list_price)}")
    return details + [f"{_title(one)} {invoice.effect_of(one)} {one.reason}" for one in line.adjustments]


def _totals(text: _Text, invoice: Invoice) -> None:
    currency = invoice.currency

    def amount(figure: str) -> str:
        return figure and f"{figure} {currency}".rstrip()

    if invoice.adjustments:
        text.labelled("Sum of lines", amount(invoice.signed(invoice.line_total)))
    for adjustment in invoice.adjustments:
        text.row(_title(adjustment), amount(invoice.effect_of(adjustment)), adjustment.reason)
    text.labelled("Net", _Value("net", currency))
    foreign = (f"{invoice.signed(tax)} {code}" for tax, code in invoice.foreign_taxes)
    text.labelled("Tax", _Value("tax", currency), *foreign)
    text.labelled("Total", _Value("total", currency))
    text.labelled("Prepaid", amount(invoice.signed(invoice.prepaid or None)))
    text.labelled("Rounding", amount(invoice.signed(invoice.rounding or None)))
    if invoice.payable != invoice.total:
        text.labelled("Left to pay", amount(invoice.signed(invoice.payable)))


def _taxes(text: _Text, invoice: Invoice) -> None:
    if invoice.taxes:
        text.row("Tax rate", "Basis", "Tax amount")
    for tax in invoice.taxes:
        text.row(_percent(tax.rate), invoice.signed(tax.basis), invoice.signed(tax.amount), tax.exemption)


def _payment(text: _Text, invoice: Invoice) -> None:
    text.labelled("IBAN", _Value("iban"), *list(dict.fromkeys(invoice.ibans))[1:])
    ibans = set(invoice.ibans)
    text.labelled("Account", *(one for one in invoice.accounts if compact(one) not in ibans))
    text.labelled("Terms", *invoice.terms)
    text.gap()
    text.labelled("Notes", *invoice.notes)


def _title(adjustment: Adjustment) -> str:
    return "Charge" if adjustment.is_charge else "Allowance"


def _percent(rate: Figure) -> str:
    return "" if rate is None else f"{written(rate)}%"
