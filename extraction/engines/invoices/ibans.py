"""The seller's IBAN. An invoice that is paid by direct debit shows the buyer's too."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stdnum import iban

from extraction.engines.invoices.labels import Caption, Found, captions, chosen, compact
from extraction.engines.invoices.parties import BUYER, SELLER, Parties
from extraction.page.grid import Phrase
from extraction.records.cells import Stated
from extraction.spans import Flag

_IBAN = re.compile(r"(?<![A-Z\d])[A-Z]{2} ?\d\d(?:[\s.-]?[A-Z\d*]){6,30}")
_IBAN_LENGTHS = range(10, 35)
_MASKED = re.compile(r"\*\*|XXXX")
_AROUND = 160  # Characters before an IBAN that may say that it is to be debited.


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
        valid = [end for end in ends if iban.is_valid(compact(grid.text[start:end]), check_country=False)]
        named = [
            end
            for end in ends
            if label.last(2).has("bank") and end <= phrase.end and grid.text[end - 1].isdigit()
        ]
        end = max(valid or named, default=start)
        if len(value := compact(grid.text[start:end])) not in _IBAN_LENGTHS:
            continue
        score = 4 - _against(parties, phrase, start, own) - start / len(grid.text) / 10
        found, after = Found(value, start, end, score, score > 3), end
        yield found if valid else replace(found, flag=Flag.CHECK_FAILED, note="Its check digits are wrong.")


def _against(parties: Parties, phrase: Phrase, start: int, labels: Sequence[Caption]) -> float:
    """How much says that an account is the buyer's. What stands over a page's foot says nothing of that."""
    if any(label.last(4).has(SELLER) for label in labels):
        return 0
    is_in_the_foot = parties.grid.document.layout and parties.is_in_the_foot(phrase)
    since = phrase.start if is_in_the_foot else start - _AROUND
    clauses = re.split(r"[\n,]", parties.grid.text[max(0, since) : max(start, phrase.end)])
    if any(Caption.of(one).has("debit") for one in clauses) or any(one.last(4).has(BUYER) for one in labels):
        return 3.5
    return 2.5 if parties.side_of(phrase) == BUYER else 0
