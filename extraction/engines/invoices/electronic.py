"""An e-invoice's values, held against its printed page. Where the two differ, a person decides."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice

from extraction.checks.claimed_values import type_fault
from extraction.checks.routing import DEFAULT_THRESHOLD
from extraction.einvoice import COLUMNS, DATES, FIGURES, HEADER, LINES, EInvoice, kind_of, line_cell
from extraction.fields.mentions import Mentions, Place
from extraction.fields.places import locate
from extraction.labels import NUMBER, Conventions, Label
from extraction.page.grid import Grid
from extraction.records.cells import Cells, Stated
from extraction.records.lookalikes import doubt_about, is_part_of_a_code, is_part_of_words
from extraction.records.names import number_of, rows_of
from extraction.records.rows import paired
from extraction.spans import FROM_PAGE, FROM_XML, Flag
from extraction.values.comparison import plain, same_text
from extraction.values.figures import FIGURE, decimal_of, numbers_in, written
from extraction.values.reader import ValueReader

_CONFIDENCE = 0.99
_AMOUNTS, _WORDS = ("net", "tax", "total", "amount"), ("seller", "description")
_CHECKED = ("iban", "tax_id")  # By their check digits.
_REACH = 12  # Rows of the page. A line's values stand no further apart.
_CENT = Decimal("0.01")
_MOST_TRIED = 20  # Places of a description that many lines share.
_SHOWN = 100  # Characters of a value in a note.
_NONE = (Stated(None, confidence=_CONFIDENCE, is_placed=True),)
_ONLY_PRINTED = "This line is printed on the page, and the e-invoice's XML does not have it."
_OTHER_ACCOUNT = "Ask the supplier before you pay: this is a known fraud."

_Row = dict[str, Sequence[Stated]]  # By column.


def with_e_invoice(printed: Cells, grid: Grid, reader: ValueReader) -> Cells:
    """The record's cells, from what was read on the page and from the document's e-invoice, if it has one."""
    invoice = grid.document.e_invoice
    if invoice is None:
        return printed
    comparison = _Comparison(invoice, _Page(grid, reader))
    cells = dict(printed)
    for name in HEADER:
        cells[name] = comparison.cell(name, printed.get(name, ()))
    if invoice.line_count or invoice.starts:
        cells = {name: own for name, own in cells.items() if not name.startswith(f"{LINES}[")}
        for number, row in enumerate(comparison.lines(_rows_in(printed))):
            cells |= {line_cell(number, column): own for column, own in row.items()}
        cells[LINES] = _NONE
    return {name: own for name, own in cells.items() if own}


class _Page:
    """Finds values on the printed page."""

    def __init__(self, grid: Grid, reader: ValueReader) -> None:
        self.grid, self.text, self.reader = grid, grid.text, reader
        self._mentions = Mentions(grid.text, Conventions(), grid)
        self._mentions.reader = reader
        self._found: dict[tuple[str, str], list[Place]] = {}
        self._downwards: dict[tuple[str, str], list[Place]] = {}

    def row_of(self, place: Place) -> int:
        phrase = self.grid.phrase_at(place[0])
        return phrase.row if phrase else 0

    def places(self, kind: str, value: str) -> list[Place]:
        """The likeliest first."""
        if (kind, value) not in self._found:
            self._found[kind, value] = self._search(kind, value)
        return self._found[kind, value]

    def near(self, kind: str, value: str, row: int) -> list[Place]:
        """Those within reach of a row, the nearest first."""
        if (kind, value) not in self._downwards:
            self._downwards[kind, value] = sorted(self.places(kind, value), key=self.row_of)
        places = self._downwards[kind, value]
        first, last = (bisect_left(places, at, key=self.row_of) for at in (row - _REACH, row + _REACH + 1))
        return sorted(places[first:last], key=lambda place: abs(self.row_of(place) - row))

    def figures_beside(self, place: Place) -> Iterator[Decimal]:
        for phrase in self.grid.rows[self.row_of(place)]:
            yield from (Decimal(x) for figure in FIGURE.findall(phrase.text) for x in numbers_in(figure))

    def _search(self, kind: str, value: str) -> list[Place]:
        if kind in FIGURES:
            places = locate(Label(kind, value_type=NUMBER, field="one"), value, self._mentions)
            return [place for place in places if self._states(kind, value, place)]
        if kind in DATES:
            return locate(Label(kind, value_type="date", field="one"), value, self._mentions)
        # An identifier is printed in groups of any length.
        places = list(self._mentions.spelled(value, ragged=kind != "number"))
        return [place for place in places if not is_part_of_words(self.text, place)]

    def _states(self, kind: str, number: str, place: Place) -> bool:
        """The 19 of "19%" is no tax of 19.00, nor is a bare 100 a total on a page that prints cents."""
        figure, after = self.text[slice(*place)], self.text[place[1] : place[1] + 2]
        if after.lstrip(" ").startswith("%") or is_part_of_a_code(self.text, place):
            return False
        if (
            kind in _AMOUNTS
            and figure.isdigit()
            and self._mentions.reader.settled.decimal_marks
            and after not in (",-", ".-")
        ):
            return False
        return not doubt_about(written(Decimal(number)), self._mentions, place)


class _Comparison:
    def __init__(self, invoice: EInvoice, page: _Page) -> None:
        self.invoice, self.page = invoice, page
        self._taken: set[tuple[str, Place]] = set()  # Each place shows a column's value for one line only.

    def cell(self, name: str, printed: Sequence[Stated], row: int | None = None) -> Sequence[Stated]:
        """`row` is the one on the page at which the cell's line stands, if that is known."""
        value, kind, read = self.invoice.values.get(name), kind_of(name), _reading(printed)
        if value is None and not self.invoice.starts:
            return printed
        if value is None:
            # The terms may name the day by which to pay. No other value of the XML is that day.
            is_another = read is not None and read.start in self.invoice.starts.values()
            return printed if name == "due" and printed and not is_another else _NONE
        if (start := self.invoice.starts.get(name)) is not None:
            return [self._stated(kind, value, (start, start + len(value)))]
        value = self._typed(kind, value)
        forms = [value, *self.invoice.forms.get(name, ())]
        if read and (form := next((one for one in forms if _agree(kind, one, read.value or "")), None)):
            return [self._stated(kind, value if kind in _WORDS else form, _place_of(read))]
        shown = next(((one, place) for one in forms if (place := self._find(kind, one, row))), None)
        if shown and not self._contradicts(name, printed):
            return [self._stated(kind, value if kind in _WORDS else shown[0], shown[1])]
        if kind == "unit_price" and self._is_before_a_discount(read, Decimal(value)):
            return printed
        if _need_not_be_printed(kind, value, printed):
            return [self._stated(kind, value, None)]
        own = self._stated(kind, value, shown[1] if shown and shown[0] == value else None)
        return _disputed(kind, own, read, is_sure=_is_sure(printed))

    def lines(self, printed: dict[int, _Row]) -> Iterator[_Row]:
        """The XML's, and then those that only the page has."""
        left = {number: row for number, row in printed.items() if not self._is_no_line(row)}
        for number, partner in enumerate(self._partners(printed, left)):
            row = printed.get(partner, {})
            left.pop(partner, None)
            at = self._row_on_page(number, row)
            own = {x: self.cell(line_cell(number, x), row.get(x, ()), at) or _NONE for x in COLUMNS}
            yield row | own
        for row in () if self.invoice.starts else left.values():
            amount = _reading(row.get("amount", ()))
            if amount and _is_sure(row["amount"]) and ("amount", _place_of(amount)) not in self._taken:
                yield {x: [_flagged(one, FROM_PAGE, _ONLY_PRINTED) for one in own] for x, own in row.items()}

    def _partners(self, printed: dict[int, _Row], free: Mapping[int, _Row]) -> list[int]:
        """For each of the XML's lines, the number of its printed row, or else a number that no row has."""
        read = {
            line_cell(number, column): one.value or ""
            for number, row in printed.items()
            for column, own in row.items()
            if (one := _reading(own))
        }
        firsts = [line_cell(number, "amount") for number in range(self.invoice.line_count)]
        ours = [*((name, None) for name in firsts), *_marks(self.invoice.values)]
        theirs = [*((line_cell(number, "amount"), None) for number in printed), *_marks(read)]
        names = paired(ours, theirs, {f"{LINES}[{number}]" for number in free})
        return [number_of(next(rows_of(names[name]))) for name in firsts]

    def _is_no_line(self, row: _Row) -> bool:
        """A printed row that charges nothing, or that the XML has as an allowance or a charge."""
        amount = _reading(row.get("amount", ()))
        figure = decimal_of(amount.value or "") if amount else None
        return not figure or abs(figure) in {abs(Decimal(x)) for x in self.invoice.lookalikes.get(LINES, ())}

    def _row_on_page(self, number: int, printed: _Row) -> int | None:
        """By what the printed row shares with the XML's line, or else by looking for that line."""
        if self.invoice.starts:
            return None
        values = {x: self.invoice.values.get(line_cell(number, x), "") for x in ("amount", "description")}
        for column, value in values.items():
            read = _reading(printed.get(column, ()))
            if read and _agree(column, value, read.value or "") and (place := _place_of(read)):
                return self.page.row_of(place)
        described = self._free("description", self.page.places("description", values["description"]))
        rows = [self.page.row_of(place) for place in islice(described, _MOST_TRIED)]
        if not values["amount"]:
            return next(iter(rows), None)
        whole = (row for row in rows if self._find("amount", values["amount"], row))
        amount = self._find("amount", values["amount"], None)
        return next(whole, next(iter(rows), self.page.row_of(amount) if amount else None))

    def _find(self, kind: str, value: str, row: int | None) -> Place | None:
        places = self.page.places(kind, value) if row is None else self.page.near(kind, value, row)
        return next(self._free(kind, places), None)

    def _free(self, kind: str, places: Sequence[Place]) -> Iterator[Place]:
        return (place for place in places if (kind, place) not in self._taken)

    def _contradicts(self, name: str, printed: Sequence[Stated]) -> bool:
        """Whether the page surely gives another value, though it shows the XML's too."""
        read, kind = _reading(printed), kind_of(name)
        # A page may list several accounts, and say several things of one item.
        if read is None or not _is_sure(printed) or kind in ("iban", "description"):
            return False
        return not any(_agree(kind, one, read.value or "") for one in self.invoice.lookalikes.get(name, ()))

    def _is_before_a_discount(self, read: Stated | None, net_price: Decimal) -> bool:
        """Whether a printed price, less a percentage in its row, is the XML's."""
        if not (read and (price := decimal_of(read.value or "")) and (place := _place_of(read))):
            return False
        percentages = (abs(figure) for figure in self.page.figures_beside(place) if 0 < abs(figure) <= 100)
        return any(abs(price * (1 - one / 100) - net_price) <= _CENT / 2 for one in percentages)

    def _typed(self, kind: str, value: str) -> str:
        """In the form that it would have if it had been read on a page."""
        if kind in _CHECKED:
            return self.page.reader.read_given(kind, value).value or value
        return written(Decimal(value)) if kind in FIGURES else value

    def _stated(self, kind: str, value: str, place: Place | None) -> Stated:
        value = self._typed(kind, value)
        stated = Stated(value, confidence=_CONFIDENCE, is_placed=True)
        if place:
            self._taken.add((kind, place))
            stated = replace(stated, start=place[0], end=place[1], quote=self.page.text[slice(*place)])
        if kind in _CHECKED and (fault := type_fault(value, kind)):
            return _flagged(stated, Flag.CHECK_FAILED, fault)
        return stated


def _need_not_be_printed(kind: str, value: str, printed: Sequence[Stated]) -> bool:
    """A logo may stand for the seller and a sign for the currency. Nor is a tax of nothing always printed."""
    read = _reading(printed)
    if kind in (*_WORDS, "quantity"):
        return read is None or bool(read.flags)
    is_nothing = kind in ("tax", "unit_price", "amount") and not Decimal(value)
    return (kind == "currency" or is_nothing) and read is None


def _disputed(kind: str, own: Stated, read: Stated | None, *, is_sure: bool) -> list[Stated]:
    """The XML's value, and the printed one if there is one. Each has the sentence that names both."""
    says = f"The e-invoice's XML says {_in_words(kind, own)}"
    if read is None:
        note = f"{says}, which was not found on the printed page."
    else:
        note = (
            f"{says}, but the printed page {'says' if is_sure else 'seems to say'} {_in_words(kind, read)}."
        )
    note = f"{note} {_OTHER_ACCOUNT}" if kind == "iban" else note
    printed = [_flagged(replace(read, notes="", others=()), FROM_PAGE, note)] if read else []
    from_xml = _flagged(own, FROM_XML, note)
    # The first is filled in until a person decides, so it is one that the payer can see.
    return [from_xml, *printed] if _place_of(own) else [*printed, from_xml]


def _in_words(kind: str, stated: Stated) -> str:
    value = stated.value or ""
    if kind in FIGURES and kind != "quantity" and (number := decimal_of(value)) is not None:
        return f"{number:,.{max(2, len(value.partition('.')[2]))}f}"
    return f"“{value[:_SHOWN]}”" if kind in _WORDS else value[:_SHOWN]


def _flagged(stated: Stated, flag: str, note: str) -> Stated:
    if stated.value is None:
        return stated
    return replace(stated, flags=(flag, *stated.flags), notes=f"{note} {stated.notes}".strip())


def _agree(kind: str, value: str, printed: str) -> bool:
    if kind in FIGURES:
        one, other = decimal_of(value), decimal_of(printed)
        if one is None or other is None:
            return False
        if kind in _AMOUNTS:
            return one == other
        # A minus may stand on either factor, and a page may round a price to the cent.
        may_be_rounded = kind == "unit_price" and len(printed.partition(".")[2]) <= 2
        return abs(abs(one) - abs(other)) <= (_CENT / 2 if may_be_rounded else 0)
    if kind not in _WORDS:
        return plain(value) == plain(printed) if kind in _CHECKED else same_text(value, printed)
    # A page may add a legal form to a name, or wrap a description.
    short, long = sorted((plain(value), plain(printed)), key=len)
    is_a_part = long.startswith(short) or (short in long and 2 * len(short) > len(long))
    return short == long or (len(short) > 3 and is_a_part)


def _marks(values: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """What tells one line from another. A quantity does not, and a page may cut a description short."""
    for name, value in values.items():
        if (kind := kind_of(name)) == "description":
            yield from ((name, value), (f"{name}.start", value.partition(" ")[0]))
        elif kind in ("unit_price", "amount") and (number := decimal_of(value)) is not None:
            yield name, written(abs(number))


def _rows_in(cells: Cells) -> dict[int, _Row]:
    rows: dict[int, _Row] = defaultdict(dict)
    for name, own in cells.items():
        if name.startswith(f"{LINES}["):
            row, _, column = name.partition(".")
            rows[number_of(row)][column] = own
    return dict(sorted(rows.items()))


def _reading(printed: Sequence[Stated]) -> Stated | None:
    return next((one for one in printed if one.value is not None), None)


def _is_sure(printed: Sequence[Stated]) -> bool:
    """Whether the page's reader gave one value, and had no doubt of it."""
    values = [one for one in printed if one.value is not None]
    return len(values) == 1 and not values[0].flags and (values[0].confidence or 1) >= DEFAULT_THRESHOLD


def _place_of(stated: Stated) -> Place | None:
    return None if stated.start is None or stated.end is None else (stated.start, stated.end)
