"""The seller's IBAN and tax number. An invoice often shows the buyer's too."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stdnum import iban

from extraction.engines.invoices.labels import SURE, Caption, Found, captions, chosen, terms_of
from extraction.engines.invoices.names import key_of
from extraction.engines.invoices.parties import BUYER, SELLER, Parties
from extraction.page.grid import Grid, Phrase
from extraction.page.terms import folded
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.values.reader import ValueReader

_IBAN = re.compile(r"(?<![A-Z\d])[A-Z]{2} ?\d\d(?:[\s.-]?[A-Z\d*]){6,30}")
_IBAN_LENGTHS = range(10, 35)
_MASKED = re.compile(r"\*\*|XXXX")
_AROUND = 160  # Characters before an IBAN that may say that it is to be debited.
_TAX_NUMBER = re.compile(
    r"(?<![\w/])(?:[A-Z]{1,4}[ -]?){0,3}\d(?:[ ./-]?\d|[A-Z]){5,16}"
    r"(?:[ .-]?B ?\d\d| ?RT ?\d{4}|-[A-Z])?(?![\w/]|[.,]\d)"
)
_DATE = re.compile(r"\d\d?([./-])\d\d?\1\d{4}")
_OF_TAX = ("taxid", "localid", "tax")


def iban_of(parties: Parties) -> Stated:
    text = parties.grid.text
    is_like_one = any(
        sum(map(str.isdigit, one)) > 12 and not _MASKED.search(one) for one in _IBAN.findall(text)
    )
    is_named = any(not _MASKED.search(one) for one in re.findall(r"IBAN\W*.{0,40}", text))
    return chosen(list(_ibans(parties)), least=1, likely=3, is_surely_none=not (is_like_one or is_named))


def _ibans(parties: Parties) -> Iterator[Found]:
    """One with wrong check digits counts only under its label. Of several, the first leads by a little."""
    grid, after = parties.grid, 0
    while match := _IBAN.search(grid.text, after):
        start, after = match.start(), match.start() + 4
        if (phrase := grid.phrase_at(start)) is None or _MASKED.search(match[0]):
            continue
        ends = [start + edge.end() for edge in re.finditer(r"\w(?!\w)", match[0])]
        own = list(captions(grid, start))
        label = own[0] if own else Caption()
        valid = [end for end in ends if iban.is_valid(_compact(grid.text[start:end]), check_country=False)]
        named = [
            end
            for end in ends
            if label.last(2).has("bank") and end <= phrase.end and grid.text[end - 1].isdigit()
        ]
        end = max(valid or named, default=start)
        if len(value := _compact(grid.text[start:end])) not in _IBAN_LENGTHS:
            continue
        score = 4 - _against(parties, phrase, start, own) - start / len(grid.text) / 10
        found, after = Found(value, start, end, score, score > 3), end
        yield found if valid else replace(found, flag=Flag.CHECK_FAILED, note="Its check digits are wrong.")


def _against(parties: Parties, phrase: Phrase, start: int, labels: Sequence[Caption]) -> float:
    """How much says that an account is the buyer's. What stands over a page's foot says nothing of that."""
    if any(label.last(4).has(SELLER) for label in labels):
        return 0
    since = (
        phrase.start if parties.is_in_the_foot(phrase) and parties.grid.document.layout else start - _AROUND
    )
    clauses = re.split(r"[\n,]", parties.grid.text[max(0, since) : max(start, phrase.end)])
    if any(Caption.of(one).has("debit") for one in clauses) or any(one.last(4).has(BUYER) for one in labels):
        return 3.5
    return 2.5 if parties.side_of(phrase) == BUYER else 0


def _compact(number: str) -> str:
    return re.sub(r"[\s.-]", "", number)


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
        near, after, value = label.last(4), end, _compact(grid.text[start:end])
        reading = reader.read_words("tax_id", value)
        is_verified = (
            value[:2].isalpha() and reading.value is not None and not (reading.problem or reading.note)
        )
        is_named = near.has("taxid") or (
            near.last(2).has("tax") and not near.has("amount", "total", "percent")
        )
        if (is_named or is_verified or near.has("localid")) and not near.last(1).has("other", "bank"):
            is_second_best = (
                near.has("localid") and not is_named
            )  # A national number, where there may be one for VAT.
            score = (1.2 if is_second_best else 3.5) + 0.2 * value[:2].isalpha()
            found = Found(reading.value or value, start, end, score, is_plain=is_named or is_verified)
            yield (
                (replace(found, flag=Flag.CHECK_FAILED, note=reading.problem) if reading.problem else found),
                phrase,
                label,
            )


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
