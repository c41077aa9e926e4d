"""Reading an invoice's record from its page, with no training."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from extraction.engines.invoices import dates
from extraction.engines.invoices.amounts import NET, TAX, TOTAL
from extraction.engines.invoices.currencies import currency_of
from extraction.engines.invoices.ibans import iban_of
from extraction.engines.invoices.labels import LIKELY, SURE
from extraction.engines.invoices.lines import Lines
from extraction.engines.invoices.numbers import invoice_number
from extraction.engines.invoices.parties import Parties
from extraction.engines.invoices.sellers import seller_of
from extraction.engines.invoices.tax_numbers import tax_id_of
from extraction.engines.invoices.titles import CREDIT, NO_INVOICE, title_of
from extraction.fields.mentions import Mentions
from extraction.page.grid import Grid
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.values.figures import written


def read_invoice(mentions: Mentions, us: Sequence[str] = ()) -> dict[str, list[Stated]]:
    """The cells of the template's record."""
    grid, reader = mentions.grid, mentions.reader
    lines = Lines(mentions)
    amounts, items = lines.totals, lines.rows
    days = [day for day in dates.days_in(mentions) if not _is_in(grid, day.start, items)]
    number = invoice_number(grid, [(day.start, day.end) for day in days], reader.settled.decimal_mark)
    days = [day for day in days if day.start != number.start]
    currency = currency_of(mentions, amounts[TOTAL])
    date, due = dates.issued_and_due(grid, days, number, month_first=currency.value == "USD")
    parties = Parties(grid, us)
    seller = seller_of(parties, items)
    header = {"seller": seller, "number": number, "date": date, "due": due, "currency": currency, **amounts}
    header |= {"iban": iban_of(parties), "tax_id": tax_id_of(parties, reader, seller)}
    cells = {name: [stated] for name, stated in header.items()}
    cells |= lines.cells()
    kind, title = title_of(grid) or ("", None)
    if title and kind == NO_INVOICE:
        note = f"This document calls itself “{title.text[:60]}”, so it may be no invoice to pay or to book."
        cells[TOTAL] = [replace(amounts[TOTAL], flags=(*amounts[TOTAL].flags, Flag.CHECK_FAILED), notes=note)]
    return _signed(cells) if kind == CREDIT else cells


def _is_in(grid: Grid, offset: int, rows: set[int]) -> bool:
    phrase = grid.phrase_at(offset)
    return phrase is not None and phrase.row in rows


def _signed(cells: dict[str, list[Stated]]) -> dict[str, list[Stated]]:
    """The totals and the lines are each turned negative, unless they are printed so. Some firms give the
    name of a credit note to an invoice that they write for their supplier, so a person confirms it."""
    of_lines = [name for name in cells if name.endswith("].amount")]
    for names in ([NET], [TAX], [TOTAL], of_lines):
        if sum(Decimal(cells[name][0].value or 0) for name in names) > 0:
            cells |= {name: [_negated(cells[name][0], LIKELY if name == TOTAL else SURE)] for name in names}
    return cells


def _negated(amount: Stated, most: float) -> Stated:
    if not (amount.value and Decimal(amount.value)):
        return amount
    notes = f"{amount.notes} Its sign is turned because this is a credit note.".strip()
    confidence = min(amount.confidence or 0, most)
    return replace(amount, value=written(-Decimal(amount.value)), confidence=confidence, notes=notes)
