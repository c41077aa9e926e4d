"""The amounts outside an invoice's items, and what their labels say of each: a net, a tax or a total."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal

from extraction.engines.invoices.labels import Caption
from extraction.page.figures import SIGN_ALONE, Figure, figures_in, only_figure
from extraction.page.grid import Grid, Phrase

NET, TAX, TOTAL = "net", "tax", "total"

_MOST_ROWS = 8  # Of amounts under one heading.
_LONGEST_WHOLE = 12  # Characters, of an amount with no cents and no sign.
_HIGHEST_RATE = 30
_BASE = Caption.of("base")
_AFTER_AN_AMOUNT = ("net", "gross", "due", "including", "excluding", "tax")  # As in "29,99 € TTC".


@dataclass(frozen=True)
class Amount:
    number: Decimal
    figure: Figure
    score: float  # How much its label speaks for it, up to 4.
    parts: int = 1  # More, if it is the sum of several that are printed.

    @property
    def size(self) -> Decimal:
        return abs(self.number)


@dataclass
class Outside:
    """The amounts outside the invoice's items."""

    labelled: dict[str, list[Amount]]  # By role.
    printed: dict[Decimal, Amount]  # By size, whatever its label.
    repeats: Counter[Decimal]
    rates: set[Decimal]  # All that could be a rate of tax.
    rounded_at: int | None  # Where it says that the total was rounded.


class Amounts:
    """All of a document's."""

    def __init__(self, grid: Grid, decimal_mark: str) -> None:
        self._grid, self._mark = grid, decimal_mark
        self._figures = {phrase: figures_in(phrase, decimal_mark) for phrase in grid.phrases}
        self._worded = {phrase for phrase in grid.phrases if _is_words(phrase, decimal_mark)}
        self._roles: dict[Phrase, list[tuple[Figure, dict[str, float]]]] = {}

    def outside(self, items: Collection[int]) -> Outside:
        """`items` are the grid's rows that the items take."""
        rates = {x.number for own in self._figures.values() for x in own if 0 < x.number < _HIGHEST_RATE}
        rounded = (
            x.start for x in self._grid.phrases if x in self._worded and Caption.of(x.text).has("rounding")
        )
        found = Outside({NET: [], TAX: [], TOTAL: []}, {}, Counter(), rates, next(rounded, None))
        for phrase, figures in self._figures.items():
            if not figures or phrase.row in items:
                continue
            if phrase not in self._roles:
                self._roles[phrase] = [(x, roles_of(own)) for x, own in self._with_captions(phrase, figures)]
            for figure, roles in self._roles[phrase]:
                found.repeats[abs(figure.number)] += 1
                found.printed.setdefault(abs(figure.number), Amount(figure.number, figure, 0))
                for role, score in roles.items():
                    found.labelled[role].append(Amount(figure.number, figure, score))
        return found

    def _with_captions(self, phrase: Phrase, figures: list[Figure]) -> Iterator[tuple[Figure, Caption]]:
        text, after = self._grid.text, phrase.start
        for figure in figures:
            is_last = figure is figures[-1]
            if figure.is_percent or not (figure.is_money or only_figure(phrase, self._mark)):
                continue
            own = _without_signs(text[after : figure.start])
            if not own.says_something and (after == phrase.start or is_last):
                opening = _without_signs(text[phrase.start : figure.start])
                own = opening if opening.says_something else self._beside_or_above(phrase)
            elif own.has("tax") and (not is_last or self._has_an_amount_beside(phrase)):
                own = _BASE  # As in "VAT 20% on 100.00", with the tax further right.
            closing = _without_signs(text[figure.end : phrase.end])
            if is_last and closing.has_only(*_AFTER_AN_AMOUNT):
                own = Caption([*own.terms, *closing.terms], own.is_above)
            after = figure.end
            is_plain = max(roles_of(own).values(), default=0) >= 3 and not (own.unknown or own.is_above)
            if figure.is_money or (is_plain and figure.end - figure.start < _LONGEST_WHOLE):
                yield figure, own

    def _beside_or_above(self, phrase: Phrase) -> Caption:
        """In a row of several amounts, each is told by its heading. Otherwise the label is to its left."""
        row = self._grid.rows[phrase.row]
        labels = [at for at, one in enumerate(row) if one in self._worded]
        first = max((at for at in labels if at < row.index(phrase)), default=-1)
        last = min((at for at in labels if at > first), default=len(row))
        beside = _without_signs(row[first].text) if first >= 0 else Caption()
        others = [one for one in row[first + 1 : last] if one is not phrase and self._is_an_amount(one)]
        if not others and (roles_of(beside) or beside.has("paid", "discount", "shipping", "previous")):
            return beside
        above = self._heading_over(phrase, past_figures=bool(others) or first < 0)
        if above and (others or not self._has_an_amount_beside(above)):
            heading = Caption.of(above.text, is_above=True)
            if beside.has("tax") and heading.has_only("amount") and heading.has("amount"):
                return beside
            if roles_of(heading) or (others and not heading.unknown):
                return heading
        if beside.has("total") and len(others) == 2 and not beside.has("tax"):
            return self._by_their_sum(phrase, others)
        if any(one.left > phrase.left for one in others):
            return _BASE if beside.has("tax") else Caption()
        return beside

    def _by_their_sum(self, phrase: Phrase, others: list[Phrase]) -> Caption:
        """For three amounts in a table's last row, far below their headings."""
        own, *rest = (abs(self._figures[one][-1].number) for one in (phrase, *others))
        tax, net, total = sorted((own, *rest))
        if abs(tax + net - total) > Decimal("0.01"):
            return Caption.of("total" if own == total else "")
        return Caption.of("gross" if own == total else "net" if own == net else "tax")

    def _heading_over(self, phrase: Phrase, *, past_figures: bool) -> Phrase | None:
        above = self._grid.above(phrase)
        for _ in range(_MOST_ROWS if past_figures else 0):
            above = self._grid.above(above) if above and above not in self._worded else above
        if above is None or above not in self._worded:
            return None
        return None if any(one.is_money for one in self._figures[above]) else above

    def _is_an_amount(self, phrase: Phrase) -> bool:
        return phrase not in self._worded and any(one.is_money for one in self._figures[phrase])

    def _has_an_amount_beside(self, label: Phrase) -> bool:
        right = self._grid.right_of(label)
        return right is not None and self._is_an_amount(right)


def _is_words(phrase: Phrase, decimal_mark: str) -> bool:
    caption = _without_signs(phrase.text)
    return caption.has("tax") or (caption.says_something and not only_figure(phrase, decimal_mark))


def _without_signs(words: str) -> Caption:
    return Caption.of(SIGN_ALONE.sub(" ", words))


def roles_of(caption: Caption) -> dict[str, float]:
    """How much a label speaks for each of the three. Words that are not known weaken it."""
    caption = caption.last(8)
    scale = (1, 0.75, 0.5, 0.35)[min(caption.unknown, 3)] * (0.8 if caption.is_above else 1)
    return {role: score * scale for role, score in _roles(caption).items()}


def _roles(caption: Caption) -> dict[str, float]:
    has = caption.has
    is_a_sum = has("total", "amount", "subtotal", "invoice", "price")
    if has("previous", "carried", "withheld", "quantity", "unit", "taxid", "number"):
        return {}
    if has("tax"):
        return _with_tax(caption, is_a_sum)
    if has("discount", "shipping"):
        return {NET: 2} if has("total", "subtotal", "net") and has("including", "excluding", "net") else {}
    if has("base", "net") or (is_a_sum and caption.last(1).has("excluding")):
        return {NET: 4 if has("total", "invoice") else 3.5, TOTAL: 1.5 if is_a_sum or has("due") else 0.1}
    if has("subtotal"):
        return {NET: 3, TOTAL: 0.5}
    if has("gross") or (has("total") and has("rounding", "including")):
        return {TOTAL: 4}
    if has("balance"):
        return {TOTAL: 1.5}
    if has("due"):
        return {TOTAL: 3 if is_a_sum else 2.5}
    if has("paid", "rounding"):
        return {TOTAL: 2.5} if has("total") or (is_a_sum and has("paid")) else {}
    if has("invoice") and has("total", "amount"):
        return {TOTAL: 4, NET: 0.5}
    if has("total"):
        return {TOTAL: 2, NET: 2} if has("item", "position") else {TOTAL: 3.5, NET: 1}
    return {TOTAL: 1.5, NET: 0.5} if has("amount") else {}


def _with_tax(caption: Caption, is_a_sum: bool) -> dict[str, float]:
    """The words "including VAT" may stand before the total, or before the tax that is in it."""
    if caption.has("excluding", "base", "net"):
        return {NET: 4, TAX: 0.5}
    if not caption.has("including"):
        return {TAX: 4 if caption.has("total") else 3.5}
    if is_a_sum and not (caption.last(1).has("including") or caption.has("percent")):
        return {TOTAL: 4, TAX: 1}
    return {TOTAL: 3.5 if is_a_sum or caption.has("due") else 1.5, TAX: 3}
