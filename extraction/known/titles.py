"""What a column's title suggests that it holds."""

import re
from collections.abc import Collection
from functools import lru_cache

from extraction.records.names import in_words
from extraction.values.comparison import plain

LIKELY = 0.6
_ID = "id"
_FILE_TITLES = (
    "id, file, filename, file id, document, document id, document name, doc, doc id, path, pdf, source, "
    "attachment, datei, dateiname, dokument, fichier, nom du fichier, archivo, documento, bestand"
)
_CURRENCY_TITLES = "currency, currency code, curr, cur, ccy, währung, waehrung, devise, moneda, moeda, valuta"
# Each line is what people call one thing.
_SYNONYMS = """
seller, vendor, supplier, merchant, company, issuer, creditor, store, shop, lieferant, fournisseur, proveedor
buyer, customer, client, bill to, debtor, kunde, cliente
total, amount, gross, sum, grand total, amount due, total amount, gross amount, betrag, brutto, montant
net, subtotal, net amount, amount before tax, netto, total ht
tax, vat, gst, sales tax, tax amount, vat amount, mwst, ust, tva, iva
tax id, vat id, vat number, vat no, tax number, ust id
number, no, nr, invoice, invoice number, invoice no, invoice id, inv no, reference, rechnungsnummer
date, invoice date, issued, issue date, date of issue, dated, datum, rechnungsdatum, fecha, data
due, due date, pay by, payment due, fällig, échéance
effective date, effective, start, start date, commencement date
party, parties, counterparty, counterparties
term, duration, length, period, laufzeit
governing law, law, jurisdiction, applicable law
"""
_IN_A_ROW = re.compile(r"\[\d+\]|\brow \d+")
_NUMBERED = re.compile(r"\W*\d{1,2}\W*\Z")
_IN_BRACKETS = re.compile(r"\([^()]*\)")


def _plain_set(listed: str) -> frozenset[str]:
    return frozenset(map(plain, listed.split(",")))


_OF_FILES, _OF_CURRENCIES = _plain_set(_FILE_TITLES), _plain_set(_CURRENCY_TITLES)
_GROUP_OF = {word: line for line in _SYNONYMS.strip().splitlines() for word in _plain_set(line)}


def is_id(title: str) -> bool:
    return plain(title) == _ID


def names_files(title: str) -> bool:
    return plain(title) in _OF_FILES


def is_in_a_row(title: str) -> bool:
    """As `lines[2].amount` is, in the sheet's own CSV."""
    return bool(_IN_A_ROW.search(title))


def field_titled(title: str, fields: Collection[str]) -> str | None:
    """`Effective date` is the title of `effective_date`."""
    if is_in_a_row(title) or not plain(title):
        return title if title in fields else None
    own = plain(title.removesuffix(" (field)"))  # As the sheet's own files call a field that is named id.
    alike = [field for field in sorted(fields) if plain(field) == own]
    return title if title in alike else next(iter(alike), None)


def is_currency_of(title: str, field: str = "") -> bool:
    """As "Total currency" is of `total`. With no field, whether it is that of every amount."""
    own, words = plain(field), plain(title)
    return any(words in (own + word, word + own) for word in _OF_CURRENCIES)


@lru_cache(maxsize=65_536)
def likeness(title: str, field: str) -> float:
    """From 0 to 1, for a title that is not the field's name."""
    from rapidfuzz import fuzz

    if is_in_a_row(title):
        return 0
    title, field = _NUMBERED.sub("", _IN_BRACKETS.sub("", title)), in_words(field)
    ours, theirs = plain(title), plain(field)
    if not ours:
        return 0
    if ours == theirs:
        return 0.95
    if ours in _GROUP_OF and theirs in _GROUP_OF:
        return 0.85 if _GROUP_OF[ours] == _GROUP_OF[theirs] else 0
    if fuzz.ratio(ours, theirs) >= 85:
        return 0.8
    # As "Vendor name" is like `seller`. "Seller's phone" is not, so the other words must say little.
    words = [word for word in re.findall(r"[^\W_]+", title.casefold()) if word not in ("name", "the", "of")]
    rest = "".join(words)
    return 0.7 if rest == theirs or _GROUP_OF.get(rest, rest) == _GROUP_OF.get(theirs) else 0
