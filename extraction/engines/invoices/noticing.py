"""Telling from several invoices which firm receives them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from extraction.engines.invoices.labels import Caption
from extraction.engines.invoices.names import Name, key_of
from extraction.engines.invoices.parties import BUYER, Parties, side_named
from extraction.engines.invoices.tax_numbers import tax_numbers
from extraction.page.grid import Grid
from extraction.spans import Document
from extraction.values.reader import ValueReader

_SEVERAL = 3  # Sellers.
_LEAST_SHARE = 0.25  # Of the invoices. A bank or a carrier stands on a few sellers' too.
_ALIKE = 80  # Of 100: a misread letter, or a word more or less.


class Seen(NamedTuple):
    """What is known of one invoice."""

    parties: Sequence[str]  # The names and tax numbers on it.
    seller: str  # As it stands, whether or not anybody has looked.
    verified: Sequence[str] = ()  # The seller and its tax number, where a person has verified them.
    proposed: Sequence[str] = ()  # What was proposed for those that a person has decided.


def parties_in(grid: Grid, reader: ValueReader) -> list[str]:
    """The names of the firms on an invoice, but for banks, and their tax numbers."""
    parties = Parties(grid)
    names = (" ".join(name.text.split()) for name in parties.names if _names_a_firm(name, grid))
    numbers = (found.value for found, _, _ in tax_numbers(parties, reader) if not found.flag)
    return list(dict.fromkeys((*names, *numbers)))


def own_firm(invoices: Sequence[Seen]) -> list[str]:
    """Its names and tax numbers. Nothing that a person has verified as a seller's is among them."""
    found = {key_of(words): words for words in (*_corrected_away(invoices), *_shared_by_sellers(invoices))}
    verified = _knowing(words for invoice in invoices for words in invoice.verified)
    return [words for _, words in sorted(found.items()) if not verified.is_us(words)]


def among(values: Iterable[str], names: Iterable[str]) -> list[str]:
    """Those of the values that the engine would take for one of these names or numbers."""
    return list(filter(_knowing(names).is_us, values))


def _knowing(names: Iterable[str]) -> Parties:
    return Parties(Grid(Document("")), list(names))


def _names_a_firm(name: Name, grid: Grid) -> bool:
    """With no legal form or label to say so, it must be the first line of an address."""
    if name.label.has("bank") or name.is_of_a_bank:
        return False
    if name.has_legal_form or name.heads_an_address or name.label.has(BUYER):
        return True
    above, below = grid.above(name.phrase, 1.0), grid.below(name.phrase, 1.8)
    is_first = not name.label.terms and (above is None or bool(side_named(above.text)))
    return is_first and below is not None and _is_a_street(below.text)


def _is_a_street(line: str) -> bool:
    return any(map(str.isdigit, line)) and ":" not in line and Caption.of(line).unknown > 0


def _corrected_away(invoices: Sequence[Seen]) -> Iterator[str]:
    """It says nothing of who we are to mend a spelling, to replace words that name no firm, or to put our own
    name, which is on every invoice, in the place of a customer's."""
    counts = Counter(key for invoice in invoices for key in set(map(key_of, invoice.parties)))
    for invoice in invoices:
        for words in among(invoice.proposed, invoice.parties):
            is_mended = any(_are_alike(key_of(words), key_of(kept)) for kept in invoice.verified)
            if not is_mended and counts[key_of(invoice.seller)] <= 2 * max(counts[key_of(words)], 1):
                yield words


def _shared_by_sellers(invoices: Sequence[Seen]) -> Iterator[str]:
    standing_on: dict[str, dict[int, Seen]] = defaultdict(dict)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for number, invoice in enumerate(invoices):
        for words in invoice.parties if invoice.seller else ():
            standing_on[key_of(words)][number] = invoice
            spellings[key_of(words)][words] += 1
    for key, own in standing_on.items():
        if len(own) >= _LEAST_SHARE * len(invoices) and _has_several_sellers(key, list(own.values())):
            yield spellings[key].most_common(1)[0][0]


def _has_several_sellers(key: str, invoices: Sequence[Seen]) -> bool:
    """On the invoices that we send, a customer is now and then taken for the seller. So where most have one
    seller, another seller counts only on an invoice that does not name that one."""
    [(commonest, count)] = Counter(key_of(invoice.seller) for invoice in invoices).most_common(1)
    usual = commonest if 2 * count > len(invoices) else ""
    sellers = [commonest] if usual else []
    for invoice in invoices:
        seller = key_of(invoice.seller)
        is_new = not any(_are_alike(seller, other) for other in (key, *sellers))
        if is_new and not (usual and usual in map(key_of, invoice.parties)):
            sellers.append(seller)
    return len(sellers) >= _SEVERAL


def _are_alike(one: str, other: str) -> bool:
    return one in other or other in one or fuzz.ratio(one, other) >= _ALIKE
