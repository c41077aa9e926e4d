"""The net, the tax and the total. Their labels propose them, and the three that add up are chosen."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, product

from extraction.engines.invoices.labels import GUESS, LIKELY, SURE, Caption, Found, none, stated
from extraction.page.figures import Figure, figures_in, only_figure
from extraction.page.grid import Grid, Phrase
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.values.figures import written

NET, TAX, TOTAL = "net", "tax", "total"

_CENT = Decimal("0.011")
_HIGHEST_RATE = Decimal("0.28")
_MOST_CANDIDATES = 8
_MOST_RATES = 4
_ADDS_UP, _AT_ITS_RATE, _OF_THE_LINES = (
    6.0,
    1.5,
    2.0,
)  # What each is worth, beside a label's score of up to 4.


@dataclass(frozen=True)
class Amount:
    number: Decimal
    figure: Figure
    score: float
    parts: int = 1  # More, if it is the sum of several that are printed.

    def found(self) -> Found:
        found = Found(written(self.number), self.figure.start, self.figure.end, self.score)
        if self.parts > 1:
            return replace(found, note=f"It is the sum of the {self.parts} amounts for the rates of tax.")
        if self.figure.is_open:
            return replace(
                found, flag=Flag.AMBIGUOUS_VALUE, note="Its mark may be for thousands or decimals."
            )
        return found


@dataclass(frozen=True)
class Totals:
    net: Amount | None
    tax: Amount | None
    total: Amount | None
    score: float

    @property
    def adds_up(self) -> bool:
        if not (self.net and self.total):
            return False
        tax = self.tax.number if self.tax else 0
        return abs(abs(self.net.number) + abs(tax) - abs(self.total.number)) < _CENT


class Amounts:
    """An invoice's amounts outside its items. `lines` is the sum of those."""

    def __init__(self, grid: Grid, decimal_mark: str, items: Collection[int], lines: Decimal | None) -> None:
        self._grid, self._mark, self._items, self._lines = grid, decimal_mark, items, lines
        self._rates: set[Decimal] = set()
        self._labelled: dict[str, list[Amount]] = {NET: [], TAX: [], TOTAL: []}
        self._printed: dict[Decimal, Figure] = {}
        repeats = Counter[Decimal]()
        for phrase in grid.phrases:
            for figure, caption in self._with_captions(phrase):
                repeats[abs(figure.number)] += 1
                self._printed.setdefault(abs(figure.number), figure)
                for role, score in roles_of(caption).items():
                    self._labelled[role].append(Amount(figure.number, figure, score))
        self._repeats = repeats

    def cells(self) -> dict[str, Stated]:
        options = sorted(self._options(), key=lambda option: -option.score)
        best = options[0]
        cells = {}
        for role in (NET, TAX, TOTAL):
            own: Amount | None = getattr(best, role)
            rival = next((x for x in options if _size(getattr(x, role)) != _size(own)), None)
            is_sure = self._is_proven(best, role) and (rival is None or rival.score < best.score - 1.5)
            others = [one.found() for one in self._candidates(role)]
            confidence = SURE if is_sure else LIKELY if own and own.score >= 3 else GUESS
            cells[role] = stated(own.found(), confidence, others) if own else none(is_sure=is_sure)
        return cells

    def _is_proven(self, best: Totals, role: str) -> bool:
        net, tax, total = best.net, best.tax, best.total
        if not (best.adds_up and net and total and total.score >= 2):
            return False
        if any(abs(one.number) > abs(total.number) and one.score >= 3 for one in self._labelled[TOTAL]):
            return False
        if tax and tax.number:
            return net.score + tax.score >= 3 and (role != TAX or tax.parts == 1 or tax.score >= 2)
        has_no_tax = not any(one.number for one in self._labelled[TAX])
        return has_no_tax and self._is_the_lines(total) and (role == TOTAL or net.score > 0)

    def _with_captions(self, phrase: Phrase) -> Iterator[tuple[Figure, Caption]]:
        grid, after = self._grid, phrase.start
        figures = figures_in(phrase, self._mark)
        self._rates.update(
            abs(figure.number) for figure in figures if not figure.is_money or figure.number < 30
        )
        for figure in figures if phrase.row not in self._items else ():
            if not (figure.is_money or (only_figure(phrase, self._mark) and not figure.is_percent)):
                continue
            own = Caption.of(grid.text[after : figure.start])
            closing = Caption.of(grid.text[figure.end : phrase.end])
            is_last = figure is figures[-1]
            if not own.says_something and (after == phrase.start or is_last):
                opening = Caption.of(grid.text[phrase.start : figure.start])
                own = opening if opening.says_something else self._beside_or_above(phrase)
            elif not is_last and own.has("tax") and own.last(1).has("filler", "on"):
                own = Caption.of("base")  # As in "VAT 20% on 100.00 20.00".
            if is_last and closing.has_only("net", "gross", "due", "including", "excluding", "tax"):
                own = Caption([*own.terms, *closing.terms], own.is_above)
            after = figure.end
            if figure.is_money or own.has("total") and not own.unknown and not own.has("quantity", "item"):
                yield figure, own

    def _beside_or_above(self, phrase: Phrase) -> Caption:
        """In a row of several amounts, each is told by its heading. Otherwise the label is to its left."""
        grid, row = self._grid, self._grid.rows[phrase.row]
        at = row.index(phrase)
        label = next((one for one in reversed(row[:at]) if self._is_words(one)), None)
        beside = Caption.of(label.text) if label else Caption()
        others = [one for one in row[row.index(label) + 1 if label else 0 :] if one is not phrase]
        run = others[: next((n for n, one in enumerate(others) if self._is_words(one)), len(others))]
        amounts = [one for one in run if (own := only_figure(one, self._mark)) and own.is_money]
        if label and not amounts and (roles_of(beside) or beside.has("paid", "discount", "shipping")):
            return beside
        above = grid.above(phrase)
        for _ in range(2 * _MOST_RATES if amounts or not label else 0):
            above = grid.above(above) if above and not self._is_words(above) else above
        if above and self._is_words(above) and (amounts or not self._has_its_own_amount(above)):
            if roles_of(heading := Caption.of(above.text, is_above=True)) or (
                amounts and not heading.unknown
            ):
                return heading
        if any(one.left > phrase.left for one in amounts):
            return Caption.of("base") if beside.has("tax") else Caption()
        return beside

    def _is_words(self, phrase: Phrase) -> bool:
        return (
            Caption.of(phrase.text).says_something
            and not only_figure(phrase, self._mark)
            or (Caption.of(phrase.text).has("tax"))
        )

    def _has_its_own_amount(self, label: Phrase) -> bool:
        right = self._grid.right_of(label)
        return any(own.is_money for one in (label, right) if one for own in figures_in(one, self._mark))

    def _candidates(self, role: str) -> list[Amount]:
        """Each number once, the best labelled first. Of labels that are as good, the last is the final word."""
        best: dict[Decimal, Amount] = {}
        for amount in sorted(reversed(self._labelled[role]), key=lambda amount: -amount.score):
            best.setdefault(abs(amount.number), amount)
        return list(best.values())[:_MOST_CANDIDATES]

    def _with_sums(self, role: str) -> list[Amount]:
        """And what they make together, as where each rate of tax has its own line."""
        own = self._candidates(role)
        parts = [one for one in own if one.number]
        groups = (group for count in range(2, _MOST_RATES + 1) for group in combinations(parts, count))
        twice = ((one, one) for one in parts if self._repeats[abs(one.number)] > 1)
        sums = (
            Amount(
                sum((x.number for x in group), Decimal(0)),
                group[0].figure,
                min(x.score for x in group) - 1,
                len(group),
            )
            for group in (*groups, *twice)
        )
        return [*own, *sums]

    def _options(self) -> Iterator[Totals]:
        nets, totals = self._candidates(NET), self._candidates(TOTAL)
        if not totals and self._printed:
            largest = max(self._printed)
            totals = [Amount(self._printed[largest].number, self._printed[largest], 0)]
        sums_of_bases = [one for one in self._with_sums(NET) if one.parts > 1]
        for total, tax in product([*totals, None], [*self._with_sums(TAX), None]):
            rest = abs(total.number) - (abs(tax.number) if tax else 0) if total else None
            unlabelled = self._printed.get(rest) if rest and (tax or self._is_the_lines(total)) else None
            more = [Amount(unlabelled.number, unlabelled, 0)] if unlabelled else []
            more += [one for one in sums_of_bases if tax and abs(one.number) == rest][:1]
            for net in (*nets, *more, None):
                option = Totals(net, tax, total, 0)
                if option.adds_up or not (tax and tax.parts > 1 and not self._is_at_a_rate(net, tax)):
                    yield replace(option, score=self._score(option))

    def _score(self, option: Totals) -> float:
        net, tax, total = option.net, option.tax, option.total
        score = sum(one.score for one in (net, tax, total) if one)
        if total:
            score += 0.3 * min(self._repeats[abs(total.number)], 4) - 3 * (not total.number)
            score += abs(total.number) >= max(abs(one.number) for one in (total, *self._labelled[TOTAL]))
        is_taxed = bool(tax and tax.number)
        if tax and (whole := net or total) and abs(tax.number) > _HIGHEST_RATE * abs(whole.number) + _CENT:
            return score - 2 * _ADDS_UP
        if option.adds_up:
            score += _ADDS_UP if is_taxed else 2 + 0.1 * bool(tax)
        elif (
            net
            and total
            and (abs(net.number) == abs(total.number) or abs(net.number) > 2 * abs(total.number))
        ):
            score -= net.score + 1
        elif net and total:
            score -= 1
        if is_taxed and self._is_at_a_rate(net, tax):
            score += _AT_ITS_RATE
        return score + _OF_THE_LINES * (self._is_the_lines(net) or self._is_the_lines(total))

    def _is_the_lines(self, amount: Amount | None) -> bool:
        return (
            amount is not None
            and self._lines is not None
            and abs(abs(amount.number) - abs(self._lines)) < _CENT
        )

    def _is_at_a_rate(self, net: Amount | None, tax: Amount | None) -> bool:
        """Whether the tax is the net at a rate that the document prints."""
        if not (net and tax):
            return False
        return any(
            abs(abs(net.number) * rate / 100 - abs(tax.number)) < 2 * _CENT
            for rate in self._rates
            if rate < 30
        )


def roles_of(caption: Caption) -> dict[str, float]:
    """How much a label speaks for each of the three, up to 4."""
    caption = caption.last(8)
    scale = (1, 0.75, 0.5, 0.35)[min(caption.unknown, 3)] * (0.8 if caption.is_above else 1)
    return {role: score * scale for role, score in _roles(caption).items()}


def _roles(caption: Caption) -> dict[str, float]:
    has = caption.has
    is_a_sum = has("total", "amount", "subtotal", "invoice", "price")
    if has("previous", "carried", "withheld", "quantity", "unit", "taxid", "number"):
        return {}
    if has("tax") and has("excluding"):
        return {NET: 4}
    if has("tax") and has("including"):
        is_of_the_whole = is_a_sum and not caption.last(1).has("including") and not has("percent")
        return (
            {TOTAL: 4, TAX: 1} if is_of_the_whole else {TOTAL: 3.5 if is_a_sum or has("due") else 1.5, TAX: 3}
        )
    if has("discount", "shipping"):
        return {NET: 2} if has("total", "subtotal", "net") and has("including", "excluding", "net") else {}
    if has("base", "net"):
        return {NET: 4 if has("total", "invoice") else 3.5} | (
            {TOTAL: 1.5} if has("total", "amount", "due") else {}
        )
    if has("tax"):
        return {TAX: 4 if has("total") else 3.5}
    if has("subtotal"):
        return {NET: 3, TOTAL: 0.5}
    if has("gross"):
        return {TOTAL: 4}
    if has("balance"):
        return {TOTAL: 1.5}
    if has("due"):
        return {TOTAL: 3 if is_a_sum else 2.5}
    if has("paid"):
        return {TOTAL: 2.5} if is_a_sum else {}
    if has("rounding"):
        return {TOTAL: 4} if has("total") else {}
    if has("invoice") and has("total", "amount"):
        return {TOTAL: 4, NET: 0.5}
    if has("total"):
        return {TOTAL: 2, NET: 2} if has("item") else {TOTAL: 3.5, NET: 1}
    return {TOTAL: 1.5, NET: 0.5} if has("amount") else {}


def _size(amount: Amount | None) -> Decimal | None:
    return abs(amount.number) if amount else None


def negated(cells: Sequence[Stated]) -> list[Stated]:
    """For a credit note that prints its amounts as if they were owed."""
    note = "It is negative because this is a credit note."
    return [
        replace(one, value=written(-Decimal(one.value)), notes=f"{one.notes} {note}".strip())
        if one.value and Decimal(one.value)
        else one
        for one in cells
    ]
