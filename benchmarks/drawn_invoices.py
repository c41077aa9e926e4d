"""Invented invoices from a few templates, each with other values and rows, and with their right records.

Each template has something that a person would have to correct once.
"""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

Record = dict[str, Any]

_GOODS = [
    *("Oak shelf", "Steel bracket", "Wood screws, box", "Linseed oil", "Sanding belt", "Door hinge"),
    *("Brass handle", "Drawer runner", "Masking tape", "Wall plug set", "Corner clamp", "Beech dowel"),
    *("Router bit", "Cabinet lock", "Glass panel", "Felt pads", "Edge banding", "Plywood sheet"),
]
_GRADES = ["", "", "small", "large", "matt black", "type B", "for outdoor use"]
_SELLERS = [
    ("Brindlecombe Joinery Ltd", "GB82WEST12345698765432"),
    ("Halvorn & Tekkel BV", "NL91ABNA0417164300"),
    ("Quorrin Werkzeuge GmbH", "DE89370400440532013000"),
]
_BUYERS = ["Marlowby Interiors Ltd", "Ostrava Lane Studio", "Fennick Hotels plc", "Dunmere School Trust"]
_STYLE = """<style>@page{size:A4;margin:18mm}body{font:10pt sans-serif}table{border-collapse:collapse}
td,th{padding:3px 9px;text-align:left;vertical-align:top}.r{text-align:right}.w{width:100%}
tr{break-inside:avoid}
.two{display:flex;justify-content:space-between;margin:14px 0}h1{font-size:18pt}</style>"""
_CENT = Decimal("0.01")


@dataclass(frozen=True)
class Item:
    name: str
    quantity: int
    price: Decimal

    @property
    def amount(self) -> Decimal:
        return self.quantity * self.price


class Sale:
    def __init__(self, dice: random.Random, seller: int) -> None:
        self.seller, self.iban = _SELLERS[seller]
        self.buyer = dice.choice(_BUYERS)
        self.number, self.order = (
            f"{dice.choice('ABK')}-2027/{dice.randrange(9, 4000)}",
            dice.randrange(10**5),
        )
        self.day = date(2027, 1, 1) + timedelta(dice.randrange(300))
        self.shipped, self.due = self.day - timedelta(dice.randrange(1, 9)), self.day + timedelta(30)
        self.items = [
            Item(
                f"{dice.choice(_GOODS)} {dice.choice(_GRADES)}".strip(),
                dice.randrange(1, 15),
                dice.randrange(150, 30_000) * _CENT,
            )
            for _ in range(dice.choice([1, 2, 3, 4, 6, 9, 14, 45]))
        ]
        self.freight = dice.randrange(5, 40) * Decimal("1.00")

    def sums(self, extra: Decimal = Decimal(0)) -> tuple[Decimal, Decimal, Decimal]:
        net = sum((item.amount for item in self.items), extra)
        tax = (net / 5).quantize(_CENT)
        return net, tax, net + tax

    def record(self, extra: Decimal = Decimal(0), sign: int = 1, **own: Any) -> Record:
        net, tax, total = (float(sign * one) for one in self.sums(extra))
        lines = [
            {"description": x.name, "quantity": x.quantity, "unit_price": float(x.price)}
            | {"amount": float(sign * x.amount)}
            for x in self.items
        ]
        header = {"seller": self.seller, "number": self.number, "date": f"{self.day}", "due": f"{self.due}"}
        amounts = {"currency": "EUR", "net": net, "tax": tax, "total": total}
        return header | amounts | {"iban": self.iban, "tax_id": None, "lines": lines} | own


def _rows(rows: Iterable[tuple[object, ...]], tag: str = "td", words: int = 1) -> str:
    """The cells after the first `words` are flush right."""
    return "".join(
        "<tr>" + "".join(f"<{tag} class={'lr'[at >= words]}>{cell}</{tag}>" for at, cell in enumerate(row))
        for row in rows
    )


def _table(headings: tuple[str, ...], rows: Iterable[tuple[object, ...]], words: int = 1) -> str:
    return f"<table class=w><thead>{_rows([headings], 'th', words)}</thead>{_rows(rows, words=words)}</table>"


def _facts(*rows: tuple[object, ...]) -> str:
    return f"<table style='margin-left:auto'>{_rows(rows)}</table>"


def _german(number: Decimal) -> str:
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def own_words(sale: Sale) -> tuple[str, Record]:
    """Its labels and headings are in no vocabulary, and the order's number looks like the invoice's."""
    net, tax, total = sale.sums()
    facts = _facts(
        ("Voucher", sale.number),
        ("Your invoice ref.", sale.order),
        ("Date", f"{sale.shipped:%d/%m/%Y}"),
        ("Tax point", f"{sale.day:%d/%m/%Y}"),
        ("Settle by", f"{sale.due:%d/%m/%Y}"),
    )
    items = ((x.name, f"{x.price:,}", x.quantity, f"{x.amount:,}") for x in sale.items)
    page = f"""<h1>{sale.seller}</h1><p>Timber Yard, Mill Road<br>Telephone 01632 960123</p>
    <div class=two><p>Sold to<br>{sale.buyer}<br>Harbour Street</p>{facts}</div>
    {_table(("Wares", "Tariff", "Taken", "Comes to"), items)}<br>
    {_facts(("Wares in all", f"€{net:,}"), ("Levy 20%", f"€{tax:,}"), ("To settle", f"€{total:,}"))}
    <p>Remit to {sale.iban}</p><p>Thank you for your custom.</p>"""
    return page, sale.record()


def letter(sale: Sale) -> tuple[str, Record]:
    """Its values stand in sentences, the buyer is on top, and the freight is no item."""
    net, tax, total = sale.sums(sale.freight)
    items = [
        (at, x.name, x.quantity, _german(x.price), _german(x.amount)) for at, x in enumerate(sale.items, 1)
    ]
    freight = (len(items) + 1, "Verpackung und Fracht", 1, _german(sale.freight), _german(sale.freight))
    sums = ("Warenwert", _german(net)), ("zzgl. 20 % MwSt.", _german(tax)), ("Endbetrag EUR", _german(total))
    page = f"""<h1>{sale.buyer}</h1><p>Abteilung Einkauf<br>Hafenweg 4</p>
    <p class=r>Musterstadt, den {sale.day:%d.%m.%Y}</p><p>Sehr geehrte Damen und Herren,</p>
    <p>zu Auftrag {sale.order} vom {sale.shipped:%d.%m.%Y} berechnen wir unter {sale.number} wie folgt:</p>
    {_table(("Pos.", "Bezeichnung", "Menge", "Einzelpreis", "Betrag"), [*items, freight], 2)}
    {_facts(*sums)}
    <p>Wir erwarten Ihr Geld am {sale.due:%d.%m.%Y} auf dem Konto {sale.iban}.</p>
    <p>Mit freundlichen Grüßen<br>{sale.seller}</p>"""
    return page, sale.record(sale.freight)


def boxes(sale: Sale) -> tuple[str, Record]:
    """Its labels stand above their values, it has a list price too, and a date that is not the due one."""
    net, tax, total = sale.sums()
    days = (f"{day:%d %B %Y}" for day in (sale.day, sale.due + timedelta(335)))
    items = ((x.name, x.quantity, f"{x.price + 3:,}", f"{x.price:,}", f"{x.amount:,}") for x in sale.items)
    page = f"""<div class=two><h1>Invoice</h1>
    <p class=r>{sale.seller}<br>Canal Wharf<br>IBAN {sale.iban}</p></div>
    <p>Bill to:<br>{sale.buyer}</p>
    {_table(("Account", "Document", "Issued", "Renewal due"), [(sale.order, sale.number, *days)], 4)}<br>
    {_table(("Description", "Qty", "Unit price", "Yours", "Amount"), items)}<br>
    {_table(("Net", "VAT", "Total"), [(f"EUR {net:,}", f"EUR {tax:,}", f"EUR {total:,}")], 0)}
    <p>Paid by direct debit. No action is needed.</p>"""
    return page, sale.record(due=None)


def refund(sale: Sale) -> tuple[str, Record]:
    """A credit note by a name of its own, with no minus printed."""
    net, tax, total = sale.sums()
    items = ((x.quantity, x.name, f"{x.price:,}", f"{x.amount:,}") for x in sale.items)
    page = f"""<h1>Returns advice</h1><div class=two><p>From: {sale.seller}<br>To: {sale.buyer}</p>
    <p>Advice no.: {sale.number}<br>Original invoice: {sale.order}<br>Date: {sale.day:%Y-%m-%d}</p></div>
    {_table(("Qty", "Item", "Price", "Total"), items, 2)}
    {_facts(("Subtotal", f"{net:,} €"), ("VAT 20%", f"{tax:,} €"), ("Total", f"{total:,} €"))}
    <p>This sum will be set against your next order.</p><p>Questions? Write to our returns desk.</p>"""
    return page, sale.record(sign=-1, due=None, iban=None)


def plain(sale: Sale) -> tuple[str, Record]:
    """Nothing is unusual in it."""
    net, tax, total = sale.sums()
    facts = _facts(
        ("Invoice number", sale.number),
        ("Invoice date", f"{sale.day:%d %b %Y}"),
        ("Due date", f"{sale.due:%d %b %Y}"),
    )
    items = ((x.name, x.quantity, f"€{x.price:,}", f"€{x.amount:,}") for x in sale.items)
    page = f"""<h1>{sale.seller}</h1><div class=two><p>Bill to<br>{sale.buyer}</p>{facts}</div>
    {_table(("Description", "Quantity", "Unit price", "Amount"), items)}
    {_facts(("Subtotal", f"€{net:,}"), ("VAT 20%", f"€{tax:,}"), ("Total", f"€{total:,}"))}
    <p>Bank details<br>IBAN: {sale.iban}</p>"""
    return page, sale.record()


TEMPLATES: tuple[Callable[[Sale], tuple[str, Record]], ...] = (own_words, letter, boxes, refund, plain)


def drawn(each: int, seed: int) -> Iterator[tuple[str, str, Record]]:
    """A name, the HTML and the record of each invoice. Three sellers use every template."""
    dice = random.Random(seed)
    for number in range(each):
        for template in TEMPLATES:
            page, record = template(Sale(dice, number // 2 % len(_SELLERS)))
            yield (
                f"{template.__name__}-{number}",
                f"<!doctype html><meta charset=utf-8>{_STYLE}{page}",
                record,
            )
