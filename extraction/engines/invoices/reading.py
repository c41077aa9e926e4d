"""Reading an invoice's record from its page, with no training."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from extraction.engines.invoices import accounts, dates
from extraction.engines.invoices.amounts import NET, TAX, TOTAL, Amounts
from extraction.engines.invoices.labels import GUESS, LIKELY, SURE, Caption, none
from extraction.engines.invoices.numbers import invoice_number
from extraction.engines.invoices.parties import Parties
from extraction.engines.invoices.record import LINES, SCHEMA
from extraction.engines.invoices.sellers import seller_of
from extraction.engines.invoices.totals import Totals
from extraction.fields.mentions import Mentions
from extraction.languages import vocabulary
from extraction.page.grid import Grid
from extraction.records.cells import Stated
from extraction.spans import GUESSED, Flag
from extraction.tables.filling import Filled, tables_for
from extraction.values.figures import written

_CURRENCY_BESIDE = re.compile(r"[A-Z]{3}|[A-Z]{0,2}[$€£¥₹]")
_TABLES_TRIED = 4


def read_invoice(mentions: Mentions, us: Sequence[str] = ()) -> dict[str, list[Stated]]:
    """The cells of the template's record."""
    grid, reader = mentions.grid, mentions.reader
    lines, amounts = _lines_and_totals(mentions)
    items = _rows_of(lines)
    days = [day for day in dates.days_in(mentions) if not _is_in(grid, day.start, items)]
    number = invoice_number(grid, [(day.start, day.end) for day in days], reader.settled.decimal_mark)
    currency = _currency(mentions, amounts[TOTAL])
    date, due = dates.issued_and_due(grid, days, number, month_first=currency.value == "USD")
    parties = Parties(grid, us)
    seller = seller_of(parties, items)
    header = {"seller": seller, "number": number, "date": date, "due": due, "currency": currency, **amounts}
    header |= {"iban": accounts.iban_of(parties), "tax_id": accounts.tax_id_of(parties, reader, seller)}
    cells = {name: [stated] for name, stated in header.items()}
    if lines:
        cells |= lines.cells(
            is_proven=_make_the_total(lines, amounts) or (lines.table.adds_up and lines.is_headed)
        )
    else:
        cells[LINES] = [none(is_sure=False)]
    return _signed(cells) if _is_a_credit_note(grid) else cells


def _lines_and_totals(mentions: Mentions) -> tuple[Filled | None, dict[str, Stated]]:
    """Of the likeliest tables, the first whose amounts make the net or the total."""

    def totals_with(lines: Filled | None) -> dict[str, Stated]:
        amounts = Amounts(mentions.grid, mentions.reader.settled.decimal_mark, _rows_of(lines))
        return Totals(amounts, lines.sum if lines else None).cells()

    tables = [own for own in tables_for(SCHEMA, LINES, mentions) if own.sum is not None][:_TABLES_TRIED]
    for lines in tables:
        totals = totals_with(lines)
        # The first may add up to a subtotal, which a discount or freight then changes.
        if _make_the_total(lines, totals) or (lines is tables[0] and lines.table.adds_up and lines.is_headed):
            return lines, totals
    first = next((own for own in tables if own.is_headed or own.table.adds_up), None)
    return first, totals_with(first)


def _rows_of(lines: Filled | None) -> set[int]:
    """The grid's rows that its items take, but for a foot and a head between two pages."""
    rows = lines.table.rows if lines else ()
    return {line.number for row in rows for line in row.lines if line.number <= rows[-1].main.number}


def _is_in(grid: Grid, offset: int, rows: set[int]) -> bool:
    phrase = grid.phrase_at(offset)
    return phrase is not None and phrase.row in rows


def _make_the_total(lines: Filled, amounts: dict[str, Stated]) -> bool:
    printed = (amounts[name].value for name in (NET, TOTAL))
    return any(
        value and abs(abs(Decimal(value)) - abs(lines.sum or 0)) <= Decimal("0.01") for value in printed
    )


def _currency(mentions: Mentions, total: Stated) -> Stated:
    """That of the total, or else the one that the document settles."""
    text, reader = mentions.text, mentions.reader
    codes, place = reader.currency().values, None
    if total.start is not None and total.end is not None:
        own = reader.read("amount", total.start, total.end).values
        codes = list(dict.fromkeys(value[-3:] for value in own if value[-3:].isalpha())) or codes
        place = _CURRENCY_BESIDE.search(text, max(total.start - 5, 0), total.end + 5)
    if not codes:
        usual = vocabulary("invoices").get(reader.settled.language, {}).get("currency")
        note = "No currency is printed. This is the usual one for the document's language."
        return (
            Stated(usual, confidence=GUESS, flags=(GUESSED,), notes=note, is_placed=True)
            if usual
            else none(is_sure=False)
        )
    if not (place and codes[0] in reader.read_words("currency", place[0]).values):
        signs = (
            sign for sign in _CURRENCY_BESIDE.finditer(text) if sign[0] == codes[0] or not sign[0].isalpha()
        )
        place = next(
            (sign for sign in signs if codes[0] in reader.read_words("currency", sign[0]).values), None
        )
    start, end = place.span() if place else (None, None)
    stated = Stated(
        codes[0], confidence=SURE if total.value else LIKELY, start=start, end=end, is_placed=True
    )
    if len(codes) == 1:
        return stated
    note = f"The document does not settle its currency: it may be {' or '.join(codes[:4])}."
    return replace(stated, confidence=GUESS, flags=(Flag.AMBIGUOUS_VALUE,), notes=note)


def _is_a_credit_note(grid: Grid) -> bool:
    """By its title, which is the largest of the phrases that open with a document's name."""
    named = [(phrase, Caption.of(phrase.text)) for phrase in grid.phrases if phrase.page == 1]
    titles = [(phrase, own) for phrase, own in named if own.terms and "invoice" in own.terms[0].kinds]
    largest = max(titles, key=lambda pair: (round(pair[0].height, 3), -pair[0].row), default=None)
    return largest is not None and "credit" in largest[1].terms[0].kinds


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
