"""The seller's VAT or tax number, and not the buyer's."""

import re
from collections.abc import Iterator
from dataclasses import replace

from extraction.engines.invoices.labels import SURE, Caption, Found, captions, chosen, compact, terms_of
from extraction.engines.invoices.names import key_of
from extraction.engines.invoices.parties import BUYER, SELLER, Parties
from extraction.page.grid import Grid, Phrase
from extraction.page.terms import folded
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.values.reader import ValueReader

_TAX_NUMBER = re.compile(
    r"(?<![\w/])(?:[A-Z]{1,4}[ -]?){0,3}\d(?:[ ./-]?\d|[A-Z]){5,16}"
    r"(?:[ .-]?B ?\d\d| ?RT ?\d{4}|-[A-Z])?(?![\w/]|[.,]\d)"
)
_DATE = re.compile(r"\d\d?([./-])\d\d?\1\d{4}")
_OF_TAX = ("taxid", "localid", "tax")


def tax_id_of(parties: Parties, reader: ValueReader, seller: Stated) -> Stated:
    found = [
        replace(one, score=one.score + _belonging(phrase, label, parties, seller))
        for one, phrase, label in tax_numbers(parties, reader)
    ]
    labelled = {one.value for one in found if one.score > 6}
    buyers = {x.value for x in found if (x.score < 0 and x.value not in labelled) or parties.is_us(x.value)}
    own = [one for one in found if one.value not in buyers]
    # Its place is enough if it stands alone or the seller is sure. So is that the only other is the buyer's.
    is_alone = len({one.value for one in own if one.score >= 1.5}) == 1
    least = 3 if is_alone and buyers else 4.5 if is_alone or seller.confidence == SURE else 6
    own = [replace(one, is_plain=one.is_plain and one.score >= least) for one in own]
    is_named = any(Caption.of(phrase.text).has("taxid") for phrase in parties.grid.phrases)
    return chosen(own, least=1, likely=3, is_surely_none=not own and (bool(found) or not is_named))


def tax_numbers(parties: Parties, reader: ValueReader) -> Iterator[tuple[Found, Phrase, Caption]]:
    """Anyone's: those with a label, and those that a country's prefix and their check digits give away."""
    grid, after = parties.grid, 0
    for match in _TAX_NUMBER.finditer(grid.text):
        if (phrase := grid.phrase_at(match.start())) is None or _DATE.fullmatch(match[0]):
            continue
        start, end = _past_its_label(grid, phrase, match), match.end()
        own = list(captions(grid, start, after))
        label = next((one for one in own if one.last(4).has(*_OF_TAX)), own[0] if own else Caption())
        after = end
        if found := _as_a_tax_number(Found(compact(grid.text[start:end]), start, end), label.last(4), reader):
            yield found, phrase, label


def _as_a_tax_number(found: Found, label: Caption, reader: ValueReader) -> Found | None:
    """A national number scores less, since the invoice may have one for VAT too."""
    reading, has_country = reader.read_words("tax_id", found.value), found.value[:2].isalpha()
    is_verified = has_country and reading.value is not None and not (reading.problem or reading.note)
    is_of_tax = label.last(2).has("tax") and not label.has("amount", "total", "percent")
    is_named = label.has("taxid") or is_of_tax
    is_national = label.has("localid") and not is_named
    if not (is_named or is_verified or is_national) or label.last(1).has("other", "bank"):
        return None
    score = (1.2 if is_national else 3.5) + 0.2 * has_country
    found = replace(found, value=reading.value or found.value, score=score, is_plain=not is_national)
    return replace(found, flag=Flag.CHECK_FAILED, note=reading.problem) if reading.problem else found


def _past_its_label(grid: Grid, phrase: Phrase, match: re.Match[str]) -> int:
    """A label in capitals, such as `VAT ID`, looks like the number's own letters. Its country does not."""
    opening = re.match(r"[A-Z -]*", match[0])
    words = grid.text[phrase.start : match.start() + (opening.end() if opening else 0)]
    ends = (phrase.start + term.end for term in terms_of(words) if term.kinds & {*_OF_TAX, "number", "bank"})
    end = max((end for end in ends if grid.text[end] in " -"), default=0)
    return end + 1 if end > match.start() else match.start()


def _belonging(phrase: Phrase, label: Caption, parties: Parties, seller: Stated) -> float:
    """How much its place says that it is the seller's."""
    side, block = parties.side_of(phrase), list(parties.block_over(phrase))
    if label.has(BUYER) or side == BUYER:
        return -5
    if label.has(SELLER) or side == SELLER:
        return 3
    name = key_of(seller.value or "")
    if name and any(name in folded(line.text) for line in block):
        return 1.8
    if parties.is_in_the_foot(phrase):
        return 2
    if any(one.has_legal_form and one.key != name and one.phrase in block for one in parties.names):
        return -3
    return -1 if any(Caption.of(line.text).has(BUYER) for line in block[:3]) else 0
