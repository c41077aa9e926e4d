"""The net, the tax and the total. Their labels propose them, and the three that add up are chosen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, product

from extraction.engines.invoices.amounts import NET, TAX, TOTAL, Amount, Outside
from extraction.engines.invoices.labels import GUESS, LIKELY, SURE, Found, none, stated
from extraction.page.figures import OPEN_MARK
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.values.figures import written

_CENT = Decimal("0.011")
_COIN = Decimal("0.05")
_HIGHEST_RATE = Decimal("0.28")
_MOST_CANDIDATES = 8
_MOST_RATES = 4

# What each of these is worth, beside a label's score of up to 4.
_ADDS_UP = 6.0
_AT_ITS_RATE = 1.5
_OF_THE_LINES = 2.0
_LARGEST = 2.5
_CLEAR_LEAD = 1.5


@dataclass(frozen=True)
class _Choice:
    net: Amount | None
    tax: Amount | None
    total: Amount | None

    def of(self, role: str) -> Amount | None:
        return {NET: self.net, TAX: self.tax, TOTAL: self.total}[role]

    @property
    def is_taxed(self) -> bool:
        return bool(self.tax and self.tax.number)

    @property
    def adds_up(self) -> bool:
        tax = self.tax.size if self.tax else 0
        leeway = (
            _CENT if tax > 10 * _CENT else _CENT / 10
        )  # For rounding, which a few cents of tax would drown in.
        return bool(self.net and self.total and abs(self.net.size + tax - self.total.size) < leeway)


class Totals:
    """`lines` is the sum of the invoice's items, if it has any."""

    def __init__(self, amounts: Outside, lines: Decimal | None) -> None:
        self._amounts, self._lines = amounts, lines
        scored = sorted(((self._score(one), one) for one in self._choices()), key=lambda pair: -pair[0])
        self._best = scored[0][1]
        self._close = [one for score, one in scored if score > scored[0][0] - _CLEAR_LEAD]

    def cells(self) -> dict[str, Stated]:
        return {role: self._cell(role) for role in (NET, TAX, TOTAL)}

    def _cell(self, role: str) -> Stated:
        own = self._best.of(role)
        if own and role == TOTAL and (rounded := self._rounded(own)):
            return stated(_found(rounded), LIKELY, [_found(own)])
        sizes = {rival.size if (rival := one.of(role)) else None for one in self._close}
        is_sure = self._is_proven(role) and len(sizes - {None} if own and not own.number else sizes) == 1
        if own is None:
            return none(is_sure=is_sure)
        confidence = SURE if is_sure else LIKELY if own.score >= 3 else GUESS
        return stated(_found(own), confidence, [_found(one) for one in self._candidates(role)])

    def _rounded(self, total: Amount) -> Amount | None:
        """What is paid in cash may be rounded to the smallest coin."""
        since = self._amounts.rounded_at
        near = (one for size, one in self._amounts.printed.items() if 0 < abs(size - total.size) <= _COIN)
        later = (
            one for one in near if since is not None and one.figure.start > max(since, total.figure.start)
        )
        return next((one for one in later if not one.size % _COIN), None) if total.size % _COIN else None

    def _is_proven(self, role: str) -> bool:
        """By their sum, or with no tax by that of the lines. No well labelled total may be larger."""
        best, labelled = self._best, self._amounts.labelled
        if not (best.adds_up and best.net and best.total and best.total.score >= 2):
            return False
        if any(one.size > best.total.size and one.score >= 3 for one in labelled[TOTAL]):
            return False
        if best.tax and best.is_taxed:
            return best.net.score + best.tax.score >= 3 and (best.of(role) or best.tax).score > 0
        if any(one.number and one.score >= 1 for one in labelled[TAX]) or self._has_a_hidden_tax(best.total):
            return False
        least = {NET: 2, TAX: 1, TOTAL: 0}[role]  # Only a label of its own says that the total is a net too.
        return self._is_the_lines(best.total) and best.net.score >= least

    def _has_a_hidden_tax(self, total: Amount) -> bool:
        """Whether two amounts with no label of their own are like a net and its tax."""
        printed = self._amounts.printed
        return any(0 < size < total.size / 4 and total.size - size in printed for size in printed)

    def _candidates(self, role: str) -> list[Amount]:
        """Each number once, the best labelled first. Of two labels that are as good, the later wins."""
        best: dict[Decimal, Amount] = {}
        for amount in sorted(self._amounts.labelled[role], key=lambda one: (-one.score, -one.figure.start)):
            best.setdefault(amount.size, amount)
        return list(best.values())[:_MOST_CANDIDATES]

    def _sums(self, role: str) -> Iterator[Amount]:
        """What several make together, as where each rate of tax has its own line."""
        parts = [one for one in self._candidates(role) if one.number and one.score >= 1]
        groups = [group for count in range(2, _MOST_RATES + 1) for group in combinations(parts, count)]
        groups += [(one, one) for one in parts if self._amounts.repeats[one.size] > 1]
        for group in groups:
            number = sum((one.number for one in group), Decimal(0))
            yield Amount(number, group[0].figure, min(one.score for one in group) - 1, len(group))

    def _choices(self) -> Iterator[_Choice]:
        """Where two are labelled, the third may be any amount that makes their sum."""
        printed = self._amounts.printed
        nets, taxes, totals = map(self._candidates, (NET, TAX, TOTAL))
        totals = totals or [printed[size] for size in sorted(printed)[-1:]]
        bases = {one.size: one for one in self._sums(NET)}
        yield from (_Choice(*three) for three in product([*nets, None], [*taxes, None], [*totals, None]))
        for total, tax in product(totals, [*taxes, *self._sums(TAX)]):
            rest = total.size - tax.size
            known = [net for net in nets if abs(net.size - rest) < _CENT]
            if net := next(iter(known), None) or printed.get(rest) or bases.get(rest):
                yield _Choice(net, tax, total)
        for total in filter(self._is_the_lines, totals):  # With no tax, one figure may stand for both.
            yield _Choice(replace(total, score=0), None, total)
        for net, total in product(nets, totals):
            if not taxes and self._is_a_discount(net, net.size - total.size):
                yield _Choice(replace(total, score=net.score), None, total)
            if (between := printed.get(total.size - net.size)) and self._is_at_a_rate(net, between):
                yield _Choice(net, between, total)
        for net, tax in product(nets, taxes):
            if tax.number and (whole := printed.get(net.size + tax.size)):
                yield _Choice(net, tax, whole)

    def _score(self, choice: _Choice) -> float:
        net, tax, total = choice.net, choice.tax, choice.total
        score = sum(one.score for one in (net, tax, total) if one)
        if total:
            larger = (one for one in self._amounts.labelled[TOTAL] if one.size > total.size and one.score > 2)
            score += 0.3 * min(self._amounts.repeats[total.size], 4) - 3 * (not total.number)
            score += 0 if any(larger) else _LARGEST
        if tax and (whole := net or total) and tax.size > _HIGHEST_RATE * whole.size + _CENT:
            return score - 2 * _ADDS_UP
        if choice.adds_up:
            score += _ADDS_UP if choice.is_taxed else 2
        elif net and total:
            is_no_net = net.size == total.size or net.size > 2 * total.size or net.size < total.size / 2
            score -= 1 + net.score * is_no_net
        score += _AT_ITS_RATE * (choice.is_taxed and self._is_at_a_rate(net, tax))
        return score + _OF_THE_LINES * (self._is_the_lines(net) or self._is_the_lines(total))

    def _is_a_discount(self, net: Amount, less: Decimal) -> bool:
        """Whether the document prints so much off a subtotal, as an amount or as a rate."""
        return less > 0 and (
            less in self._amounts.printed or self._is_at_a_rate(net, replace(net, number=less))
        )

    def _is_the_lines(self, amount: Amount | None) -> bool:
        return bool(amount and self._lines is not None and abs(amount.size - abs(self._lines)) < _CENT)

    def _is_at_a_rate(self, net: Amount | None, tax: Amount | None) -> bool:
        """Whether the tax is the net at a rate that the document prints."""
        rates = self._amounts.rates
        return bool(net and tax and any(abs(net.size * rate / 100 - tax.size) < 2 * _CENT for rate in rates))


def _found(amount: Amount) -> Found:
    found = Found(written(amount.number), amount.figure.start, amount.figure.end, amount.score)
    if amount.parts > 1:
        return replace(found, note=f"It is the sum of {amount.parts} amounts, one for each rate of tax.")
    if amount.figure.is_open:
        return replace(found, flag=Flag.AMBIGUOUS_VALUE, note=OPEN_MARK)
    return found
