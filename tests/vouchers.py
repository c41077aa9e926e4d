"""Invoices of one invented layout, as text with tabs. The `invoices` engine takes the wrong date on them."""

from datetime import date, timedelta

GOODS = ["Oak shelf", "Steel bracket", "Linseed oil", "Sanding belt", "Door hinge", "Brass handle"]


def voucher(number, rows=2, seller="Brindlecombe Joinery Ltd"):
    """A line to import, and its right record."""
    day = date(2027, 3, 13) + timedelta(number % 15)
    items = [(GOODS[(number + at) % len(GOODS)], at + 2, 10 + number + at) for at in range(rows)]
    net = sum(count * price for _, count, price in items)
    lines = [
        seller,
        "Timber Yard, Mill Road",
        "",
        f"Sold to\tMarlowby Interiors\tVoucher\tK-{100 + number}",
        f"Harbour Street\t\tInvoice date\t{day - timedelta(40):%d %B %Y}",
        f"Carrier\tOwn van\tBooked on\t{day:%d/%m/%Y}",
        "",
        "Description\tQuantity\tUnit price\tAmount",
        *(f"{name}\t{count}\t{price:.2f}\t{count * price:.2f}" for name, count, price in items),
        f"\t\tSubtotal\t{net:.2f}",
        f"\t\tVAT 20%\t{net / 5:.2f}",
        f"\t\tTotal EUR\t{net * 6 / 5:.2f}",
        "",
        "Thank you for your custom.",
    ]
    record = {
        "seller": seller,
        "number": f"K-{100 + number}",
        "date": f"{day}",
        "due": None,
        "currency": "EUR",
    }
    record |= {"net": net, "tax": net / 5, "total": net * 6 / 5, "iban": None, "tax_id": None}
    record["lines"] = [
        {"description": name, "quantity": count, "unit_price": price, "amount": count * price}
        for name, count, price in items
    ]
    return {"id": f"v{number}", "text": "\n".join(lines)}, record
