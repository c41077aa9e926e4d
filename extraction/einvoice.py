"""What an e-invoice's XML says, as a document carries it. The readers are in formats.documents.einvoice."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from extraction.errors import InputError

HEADER = ("seller", "number", "date", "due", "currency", "net", "tax", "total", "iban", "tax_id")
LINES, COLUMNS = "lines", ("description", "quantity", "unit_price", "amount")
FIGURES, DATES = ("net", "tax", "total", "quantity", "unit_price", "amount"), ("date", "due")
MAX_LINES = 4_000

_CELL = re.compile(rf"{'|'.join(HEADER)}|{LINES}\[(?P<row>0|[1-9][0-9]{{0,3}})\]\.(?:{'|'.join(COLUMNS)})")
_FIGURE = re.compile(r"-?[0-9]{1,40}(?:\.[0-9]{1,40})?")


def line_cell(row: int, column: str) -> str:
    return f"{LINES}[{row}].{column}"


def kind_of(cell: str) -> str:
    """One of `HEADER` or of `COLUMNS`."""
    return cell.rpartition(".")[2]


@dataclass(frozen=True, slots=True)
class EInvoice:
    """All is keyed by the cells of the invoice record, such as `total` and `lines[0].amount`."""

    values: Mapping[str, str]  # A figure is a plain decimal, and a date is in ISO form.
    # Other forms of a value, which a page may print in its place: a trading name, or a price per 100.
    forms: Mapping[str, list[str]] = field(default_factory=dict)
    # What is easily taken for a value and is something else, as the amount left to pay is for the total.
    # Under `lines` are the allowances and charges.
    lookalikes: Mapping[str, list[str]] = field(default_factory=dict)
    # Where each value stands, if the document's text was written from the XML and there is no printed page.
    starts: Mapping[str, int] = field(default_factory=dict)

    @property
    def line_count(self) -> int:
        rows = (cell["row"] for cell in map(_CELL.fullmatch, self.values) if cell)
        return max((int(row) + 1 for row in rows if row), default=0)

    def as_json(self) -> dict[str, Any]:
        return {name: dict(own) for name in self.__slots__ if (own := getattr(self, name))}


def is_e_invoice_json(given: Any) -> bool:
    """A plain document may use the name `e_invoice` for something else."""
    return isinstance(given, dict) and "values" in given and given.keys() <= set(EInvoice.__slots__)


def e_invoice_from_json(given: dict[str, Any], text: str) -> EInvoice:
    """Raises InputError."""
    if not all(isinstance(own, dict) for own in given.values()) or not given["values"]:
        raise InputError('each member of "e_invoice" must be an object, and "values" must not be empty.')
    invoice = EInvoice(**given)
    for name, value in invoice.values.items():
        if not _CELL.fullmatch(name) or not _fits(kind_of(name), value):
            raise InputError(f'in "e_invoice", {name[:40]!r} is no invoice value, or has the wrong form.')
    if invoice.line_count > MAX_LINES:
        raise InputError(f'"e_invoice" has more than the limit of {MAX_LINES:,} lines.')
    for name, others in (*invoice.forms.items(), *invoice.lookalikes.items()):
        kind = "amount" if name == LINES else kind_of(name)
        if not isinstance(others, list) or not all(_fits(kind, other) for other in others):
            raise InputError(f'in "e_invoice", the other values of {name[:40]!r} have the wrong form.')
    for name, value in invoice.values.items() if invoice.starts else ():
        start = invoice.starts.get(name)
        if type(start) is not int or start < 0 or not text.startswith(value, start):
            raise InputError(f'in "e_invoice", {name!r} does not stand in the text where "starts" says.')
    return invoice


def _fits(kind: str, value: Any) -> bool:
    if not isinstance(value, str) or not value.strip():
        return False
    if kind in DATES:
        try:
            return date.fromisoformat(value).isoformat() == value
        except ValueError:
            return False
    return kind not in FIGURES or bool(_FIGURE.fullmatch(value))
