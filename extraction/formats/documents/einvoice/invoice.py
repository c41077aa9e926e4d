"""An e-invoice in the terms that CII and UBL share, with its signs as the XML has them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from extraction.einvoice import LINES, EInvoice, line_cell
from extraction.values.figures import written

# The codes of UNTDID 1001 that EN 16931 counts as credit notes.
CREDIT_NOTES = frozenset(
    ("81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "502", "503", "532")
)

Figure = Decimal | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Party:
    names: list[str]  # The legal one first.
    address: list[str]
    tax_ids: list[str]  # A VAT number first.


@dataclass(frozen=True, slots=True, kw_only=True)
class Adjustment:
    """An allowance or a charge."""

    is_charge: bool
    amount: Figure
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    names: list[str]  # Its name, and then what describes it.
    notes: list[str]
    quantity: Figure
    unit: str
    price: Figure  # After any discount on the price, and for `per` units.
    list_price: Figure
    per: Figure
    rate: Figure
    amount: Figure
    adjustments: list[Adjustment]

    @property
    def unit_price(self) -> Figure:
        if self.price is None or not self.per or self.per == 1:
            return self.price
        return Decimal(f"{self.price / self.per:.8f}")


@dataclass(frozen=True, slots=True, kw_only=True)
class Tax:
    """One row of the breakdown."""

    rate: Figure
    basis: Figure
    amount: Figure
    exemption: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Invoice:
    type_code: str
    is_credit_note: bool
    number: str
    date: str
    due_dates: list[str]  # An earlier one is for a cash discount or an instalment.
    currency: str
    seller: Party
    buyer: Party
    references: dict[str, list[str]]  # By their titles.
    accounts: list[str]  # The payee's.
    terms: list[str]
    notes: list[str]
    lines: list[Line]
    adjustments: list[Adjustment]
    taxes: list[Tax]
    line_total: Figure
    net: Figure
    tax: Figure
    foreign_taxes: list[tuple[Decimal, str]]  # The same tax in other currencies.
    total: Figure
    prepaid: Figure
    rounding: Figure
    payable: Figure
    has_files: bool

    @property
    def turns_signs(self) -> bool:
        """A credit note should give its amounts as positive. Some come with the minus already."""
        amounts = (self.total, self.net, *(line.amount for line in self.lines))
        return self.is_credit_note and next(filter(None, amounts), 0) > 0

    def signed(self, amount: Figure) -> str:
        """An amount as the record has it."""
        return money(amount.copy_negate() if amount and self.turns_signs else amount)

    def effect_of(self, adjustment: Adjustment) -> str:
        amount = adjustment.amount
        return self.signed(amount.copy_negate() if amount and not adjustment.is_charge else amount)

    @property
    def ibans(self) -> list[str]:
        numbers = map(compact, self.accounts)
        return [one for one in numbers if one[:2].isalpha() and one[2:4].isdigit()]

    def as_record(self) -> EInvoice:
        values = {
            "seller": _first(self.seller.names),
            "number": self.number,
            "date": self.date,
            "due": max(self.due_dates, default=""),
            "currency": self.currency,
            "net": self.signed(self.net),
            "tax": self.signed(self.tax),
            "total": self.signed(self.total),
            "iban": _first(self.ibans),
            "tax_id": compact(_first(self.seller.tax_ids)),
        }
        forms = {"seller": self.seller.names}
        for row, line in enumerate(self.lines):
            values |= {
                line_cell(row, "description"): _first(line.names),
                line_cell(row, "quantity"): "" if line.quantity is None else written(line.quantity),
                line_cell(row, "unit_price"): money(line.unit_price),
                line_cell(row, "amount"): self.signed(line.amount),
            }
            forms[line_cell(row, "description")] = line.names
            forms[line_cell(row, "unit_price")] = [money(line.price), money(line.list_price)]
        values = {name: value for name, value in values.items() if value}
        return EInvoice(values, _besides(values, forms), _besides(values, self._lookalikes()))

    def _lookalikes(self) -> dict[str, list[str]]:
        rates = self.taxes if len(self.taxes) > 1 else []
        nets = [rate.basis for rate in rates] + ([self.line_total] if self.adjustments else [])
        taxes = [*(rate.amount for rate in rates), *(amount for amount, _ in self.foreign_taxes)]
        totals: list[Figure] = [(rate.basis or 0) + rate.amount for rate in rates if rate.amount is not None]
        totals += [self.payable] if self.prepaid or self.rounding else []
        return {
            "due": self.due_dates,
            "net": [self.signed(amount) for amount in nets],
            "tax": [self.signed(amount) for amount in taxes],
            "total": [self.signed(amount) for amount in totals],
            "tax_id": [compact(one) for one in self.seller.tax_ids],
            LINES: [money(amount) for amount in self._adjusting_amounts() if amount],
        }

    def _adjusting_amounts(self) -> Iterator[Figure]:
        """All that a page may print in its table as an allowance or a charge, without signs."""
        for is_charge in (True, False):
            amounts = [one.amount or Decimal() for one in self.adjustments if one.is_charge == is_charge]
            yield from (*amounts, sum(amounts, Decimal()))
        for line in self.lines:
            yield from (one.amount for one in line.adjustments)
            if line.list_price and line.price is not None and line.quantity:
                yield Decimal(f"{(line.list_price - line.price) * line.quantity / (line.per or 1):.2f}")


def money(amount: Figure) -> str:
    """With at least two decimals, and all that it has."""
    if amount is None:
        return ""
    whole, _, decimals = written(amount).partition(".")
    return f"{whole}.{decimals:0<2}"


def compact(identifier: str) -> str:
    return "".join(identifier.split()).upper()


def _first(texts: Iterable[str]) -> str:
    return next(iter(texts), "")


def _besides(values: dict[str, str], others: dict[str, list[str]]) -> dict[str, list[str]]:
    kept = {
        name: [one for one in dict.fromkeys(own) if one and one != values.get(name)]
        for name, own in others.items()
    }
    return {name: own for name, own in kept.items() if own}
