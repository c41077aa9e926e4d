"""Reading an invoice's record from its page, with no training."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from extraction.engines.invoices import accounts, dates, totals
from extraction.engines.invoices.labels import GUESS, LIKELY, SURE, Caption, none
from extraction.engines.invoices.numbers import invoice_number
from extraction.engines.invoices.parties import Parties
from extraction.engines.invoices.record import LINES, SCHEMA
from extraction.engines.invoices.sellers import seller_of
from extraction.fields.mentions import Mentions
from extraction.page.grid import Grid
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.tables.filling import Filled, tables_for

_CURRENCY_BESIDE = re.compile(r"[A-Z]{3}|[A-Z]{0,2}[$€£¥₹]")
_TABLES_TRIED = 4


def read_invoice(mentions: Mentions, us: Sequence[str] = ()) -> dict[str, list[Stated]]:
    """The cells of the template's record."""
    grid, reader = mentions.grid, mentions.reader
    lines, amounts = _lines_and_totals(mentions)
    items = _rows_of(lines)
    days = [day for day in dates.days_in(mentions) if not _is_in(grid, day.start, items)]
    number = invoice_number(grid, [(day.start, day.end) for day in days], reader.settled.decimal_mark)
    currency = _currency(mentions, amounts[totals.TOTAL])
    date, due = dates.issued_and_due(grid, days, number, month_first=currency.value == "USD")
    parties = Parties(grid, us)
    seller = seller_of(parties, items)
    header = {"seller": seller, "number": number, "date": date, "due": due, "currency": currency, **amounts}
    header |= {"iban": accounts.iban_of(parties), "tax_id": accounts.tax_id_of(parties, reader, seller)}
    cells = {name: [stated] for name, stated in header.items()}
    if lines:
        cells |= lines.cells(is_proven=_make_the_total(lines, amounts))
    else:
        cells[LINES] = [none(is_sure=False)]
    return _signed(cells) if _is_a_credit_note(grid) else cells


def _lines_and_totals(mentions: Mentions) -> tuple[Filled | None, dict[str, Stated]]:
    """Of the likeliest tables, the first whose amounts make the net or the total."""
    grid, mark = mentions.grid, mentions.reader.settled.decimal_mark
    tables = [own for own in tables_for(SCHEMA, LINES, mentions) if own.sum is not None][:_TABLES_TRIED]
    tried = []
    for lines in tables:
        amounts = totals.Amounts(grid, mark, _rows_of(lines), lines.sum).cells()
        if _make_the_total(lines, amounts) and (not tried or not tables[0].table.adds_up):
            return lines, amounts
        tried.append((lines, amounts))
    return tried[0] if tried else (None, totals.Amounts(grid, mark, (), None).cells())


def _rows_of(lines: Filled | None) -> set[int]:
    return (
        {
            line.number
            for row in lines.table.rows
            for line in row.lines
            if line.number <= lines.table.rows[-1].main.number
        }
        if lines
        else set()
    )


def _is_in(grid: Grid, offset: int, rows: set[int]) -> bool:
    phrase = grid.phrase_at(offset)
    return phrase is not None and phrase.row in rows


def _make_the_total(lines: Filled, amounts: dict[str, Stated]) -> bool:
    printed = (amounts[name].value for name in (totals.NET, totals.TOTAL))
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
        return none(is_sure=False)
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
    return largest is not None and largest[1].has("credit")


def _signed(cells: dict[str, list[Stated]]) -> dict[str, list[Stated]]:
    """The totals and the lines are each turned negative, unless they are printed so. Some firms give the
    name of a credit note to an invoice that they write for their supplier, so a person confirms it."""
    of_lines = [name for name in cells if name.endswith("].amount")]
    for names in ([totals.NET], [totals.TAX], [totals.TOTAL], of_lines):
        if sum(Decimal(cells[name][0].value or 0) for name in names) > 0:
            cells |= {name: totals.negated(cells[name]) for name in names}
            if names == [totals.TOTAL]:
                cells[totals.TOTAL] = [replace(cells[totals.TOTAL][0], confidence=LIKELY)]
    return cells
