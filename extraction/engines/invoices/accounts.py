"""The seller's IBAN and tax number. An invoice often shows the buyer's too."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stdnum import iban

from extraction.engines.invoices.labels import Caption, Found, captions, chosen
from extraction.engines.invoices.parties import BUYER, SELLER, Parties, key_of
from extraction.engines.invoices.sellers import is_in_the_foot
from extraction.page.grid import Phrase
from extraction.page.terms import folded
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.values.reader import ValueReader

_IBAN = re.compile(r"(?<![A-Z\d])[A-Z]{2} ?\d\d(?:[ -]?[A-Z\d*]){10,30}")
_IBAN_LENGTHS = range(15, 35)
_TAX_NUMBER = re.compile(
    r"(?<![A-Z\d/])(?:[A-Z]{2}[ -]?)?(?:[A-Z]{1,4}[ -]?)?\d(?:[ ./-]?\d|[A-Z]){5,16}(?:[ .-]?B ?\d\d| ?RT ?\d{4}|-[A-Z])?(?![\w/]|[.,]\d)"
)
_COUNTRY = re.compile(
    r"(?:AT|BE|BG|CHE|CY|CZ|DE|DK|EE|EL|ES|EU|FI|FR|GB|HR|HU|IE|IT|LT|LU|LV|MT|NL|NO|PL|PT|RO|SE|SI|SK|XI)"
)
_AROUND = 160  # Characters before an IBAN that may say that it is to be debited.
_CHECK_DIGITS = "Its check digits are wrong."


def iban_of(parties: Parties) -> Stated:
    found = list(_ibans(parties))
    is_named = any(
        Caption.of(phrase.text).has("bank") and "IBAN" in phrase.text for phrase in parties.grid.phrases
    )
    is_masked = "**" in parties.grid.text or "XXXX" in parties.grid.text
    return chosen(found, least=1, likely=3, is_surely_none=not found and (is_masked or not is_named))


def _ibans(parties: Parties) -> Iterator[Found]:
    grid = parties.grid
    for number, match in enumerate(_IBAN.finditer(grid.text)):
        phrase = grid.phrase_at(match.start())
        if phrase is None or "**" in match[0] or "XXXX" in match[0]:
            continue
        ends = [match.start() + edge.end() for edge in re.finditer(r"\w(?!\w)", match[0])]
        valid = [end for end in ends if iban.is_valid(grid.text[match.start() : end], check_country=False)]
        label = next(captions(grid, match.start()), Caption())
        figures = [end for end in ends if grid.text[end - 1].isdigit()]
        if not valid and not (label.last(2).has("bank") and figures):
            continue
        end = (valid or figures)[-1]
        value = re.sub(r"[ -]", "", grid.text[match.start() : end])
        if len(value) not in _IBAN_LENGTHS:
            continue
        is_in_foot = is_in_the_foot(phrase, grid)
        before = grid.text[max(0, match.start() - _AROUND) : match.start()]
        is_debited = not is_in_foot and any(
            Caption.of(line).has("debit") for line in re.split(r"[\n,]", before)
        )
        is_the_buyers = label.has(BUYER) or parties.side_of(phrase) == BUYER
        score = 4 - 3.5 * is_debited - 2.5 * is_the_buyers - number / 100
        found = Found(value, match.start(), end, score, score > 3)
        yield found if valid else replace(found, flag=Flag.CHECK_FAILED, note=_CHECK_DIGITS)


def tax_id_of(parties: Parties, reader: ValueReader, seller: Stated) -> Stated:
    found = [
        replace(one, score=one.score + _belonging(phrase, label, parties, seller))
        for one, phrase, label in tax_numbers(parties, reader)
    ]
    buyers = {one.value for one in found if one.score < 0 or parties.is_us(one.value)}
    own = [
        replace(one, is_plain=one.is_plain and one.score >= 4.5) for one in found if one.value not in buyers
    ]
    is_named = any(Caption.of(phrase.text).has("taxid") for phrase in parties.grid.phrases)
    if buyers and len({one.value for one in own if one.score >= 3}) == 1:  # The other one is the seller's.
        own = [replace(one, is_plain=not one.flag and one.score >= 3) for one in own]
    return chosen(own, least=1, likely=3, is_surely_none=not own and not (is_named and not found))


def tax_numbers(parties: Parties, reader: ValueReader) -> Iterator[tuple[Found, Phrase, Caption]]:
    """Anyone's: those with a label, and those that a country's prefix and their check digits give away."""
    grid, after = parties.grid, 0
    for match in _TAX_NUMBER.finditer(grid.text):
        start, end = match.span()
        if (phrase := grid.phrase_at(start)) is None:
            continue
        opening = re.match(r"(?:[A-Z]{2,5}[ -])+", match[0])
        labels = (
            [term for term in Caption.of(opening[0]).terms if term.kinds & {"tax", "taxid", "bank"}]
            if opening
            else []
        )
        start += labels[-1].end + 1 if labels else 0
        value = re.sub(r"[ .-]", "", grid.text[start:end])
        own = list(captions(grid, start, after))
        label = next(
            (one for one in own if one.last(4).has("taxid", "localid", "tax")), next(iter(own), Caption())
        )
        near, after = label.last(4), end
        reading = reader.read_words("tax_id", value)
        has_country = bool(_COUNTRY.match(value)) and 9 < len(value) < 16
        is_named = near.has("taxid") or (near.has("tax") and not near.has("amount", "total", "percent"))
        is_sound = reading.value is not None and not reading.problem
        if not (is_named or near.has("localid") or (has_country and is_sound)) or near.last(1).has(
            "other", "bank"
        ):
            continue
        score = 3.5 if has_country or is_named else 1.2
        flag = Flag.CHECK_FAILED if reading.problem else ""
        found = Found(
            reading.value or value,
            start,
            end,
            score + 0.2 * has_country,
            is_sound,
            flag,
            reading.problem or "",
        )
        yield found, phrase, label


def _belonging(phrase: Phrase, label: Caption, parties: Parties, seller: Stated) -> float:
    """How much its place says that it is the seller's."""
    side, block = parties.side_of(phrase), list(parties.block_over(phrase))
    if label.has(BUYER) or side == BUYER:
        return -5
    name = key_of(seller.value or "")
    if label.has(SELLER) or side == SELLER or (name and any(name in folded(line.text) for line in block)):
        return 2
    if is_in_the_foot(phrase, parties.grid):
        return 1.5
    others = {one.phrase for one in parties.names if one.has_legal_form and one.key != name}
    if any(line in others for line in block):
        return -2
    return -1 if any(Caption.of(line.text).has(BUYER) for line in block[:3]) else 0
