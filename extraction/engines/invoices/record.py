"""The record of an invoice, as a JSON Schema with its checks."""

from typing import Any

from extraction.einvoice import LINES
from extraction.records.schema import Schema


def _field(kind: str, description: str, **more: Any) -> dict[str, Any]:
    return {"type": [kind, "null"], "description": description, **more}


def _typed(value_type: str, description: str) -> dict[str, Any]:
    return _field("string", description) | {"x-type": value_type}


_REQUIRED = {"x-required": True}
_LINE = {
    "description": _field("string", "What was sold, without the notes under it."),
    "quantity": _field("number", "How many, without the unit."),
    "unit_price": _field("number", "The price of one."),
    "amount": _field("number", "The line's total, before tax where it is given both ways."),
}
_FIELDS = {
    "seller": _field("string", "The business that issued it, with its legal form and without its address.")
    | _REQUIRED,
    "number": _typed("reference", "The invoice's own number, not that of the order or the customer."),
    "date": _field("string", "The day on which it was issued.", format="date") | _REQUIRED,
    "due": _field("string", "The day by which to pay in full, if one is printed.", format="date"),
    "currency": _typed("currency", "The currency of the total."),
    "net": _field("number", "The total before tax, after any discount and freight."),
    "tax": _field("number", "The tax, at all rates together."),
    "total": _field("number", "The total with tax, before any deposit or earlier balance.") | _REQUIRED,
    "iban": _typed("iban", "The seller's account, not one that is to be debited."),
    "tax_id": _typed("tax_id", "The seller's VAT or tax number, not the buyer's."),
    LINES: {
        "type": "array",
        "description": "What was sold. On a credit note, all amounts are negative.",
        "items": {"type": "object", "properties": _LINE, "required": list(_LINE)},
    },
}
RECORD = {
    "type": "object",
    "properties": _FIELDS,
    "required": list(_FIELDS),
    "x-checks": [
        "net + tax == total",
        "sum(lines.amount) == net or sum(lines.amount) == total",
        "due >= date",
        "unique(seller, number)",
        "usual(iban, seller, tax_id)",
    ],
}
SCHEMA = Schema.from_json(RECORD)
