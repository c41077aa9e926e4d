"""Who issued an invoice. Its name is seldom labelled, so many small signs are weighed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from extraction.engines.invoices.labels import GUESS, LIKELY, SURE, Caption, Found, none, stated
from extraction.engines.invoices.names import POSTCODE, Name
from extraction.engines.invoices.parties import BUYER, PAYEE, SELLER, Parties
from extraction.page.grid import Grid, Phrase
from extraction.page.terms import folded
from extraction.records.cells import Stated

_DOMAIN = re.compile(r"(?:@|www\.|https?://(?:www\.)?)((?:[\w-]+\.){1,5})[a-z]{2,}", re.IGNORECASE)
_HEAD = 0.3  # In widths of the page, from its top.

# What each sign is worth. One counts once for a firm, however often it is named.
_WORTH = {
    "labelled": 6.0,
    "on_one_line": 3.0,
    "domain": 3.0,
    "first": 2.5,
    "the_other": 2.5,  # The only firm beside one that is labelled as the buyer.
    "paid_to": 2.5,
    "legal_form": 2.0,
    "in_the_foot": 2.0,
    "over_an_address": 1.5,
    "large": 1.5,
    "with_contacts": 1.0,
    "repeated": 0.5,
    "late": -2.0,  # It is not named on the first page.
    "bank": -4.0,
    "buyer": -7.0,
    "us": -12.0,
}
_OF_A_FIRM = frozenset(["legal_form", "on_one_line", "over_an_address"])
_AGAINST = frozenset(["buyer", "us", "bank"])
_PLAIN, _LIKELY, _CLEAR_LEAD = 8.0, 5.0, 4.0


@dataclass
class _Firm:
    key: str
    position: tuple[int, float]  # The row and the left edge of its first mention.
    mentions: list[Name] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)

    @property
    def worth(self) -> float:
        return sum(_WORTH[sign] for sign in self.signs)

    def found(self) -> Found:
        """With its legal form, as it is written most, and not in a logo's capitals."""
        spellings = [name.text for name in self.mentions]
        best = max(
            self.mentions, key=lambda x: (x.has_legal_form, not x.text.isupper(), spellings.count(x.text))
        )
        return Found(" ".join(best.text.split()), best.start, best.end, self.worth)


def seller_of(parties: Parties, items: Collection[int]) -> Stated:
    """`items` are the grid's rows that the invoice's items take."""
    firms = sorted(_firms(parties, items), key=lambda firm: (-firm.worth, firm.position))
    if not firms:
        return none(is_sure=False)
    best = firms[0]
    is_ahead = all(firm.worth < best.worth - _CLEAR_LEAD for firm in firms[1:])
    is_spelled_one_way = len({folded(name.text) for name in best.mentions if name.has_legal_form}) == 1
    is_plain = best.worth >= _PLAIN and is_ahead and is_spelled_one_way and not best.signs & _AGAINST
    confidence = SURE if is_plain else LIKELY if best.worth >= _LIKELY else GUESS
    return stated(best.found(), confidence, [firm.found() for firm in firms[1:8]])


def _firms(parties: Parties, items: Collection[int]) -> list[_Firm]:
    """With the signs of their mentions, and those that take the whole page to see."""
    by_key: dict[str, _Firm] = {}
    names = (name for name in parties.names if name.phrase.row not in items and name.key)
    for name in sorted(names, key=lambda name: (name.phrase.row, name.phrase.left)):
        if (signs := _signs_of(name, parties)) or name.phrase.row < 3:
            firm = by_key.setdefault(name.key, _Firm(name.key, (name.phrase.row, name.phrase.left)))
            firm.mentions.append(name)
            firm.signs |= signs
    firms = sorted(_without_logos(list(by_key.values())), key=lambda firm: firm.position)
    possible = [firm for firm in firms if not firm.signs & _AGAINST]
    heading = [firm for firm in possible if firm.signs] or possible
    level = [firm for firm in heading if firm.position[0] <= heading[0].position[0] + 1]
    for firm in sorted(level, key=lambda firm: "large" not in firm.signs)[:1]:
        firm.signs.add("first")
    others = [firm for firm in possible if firm.signs & _OF_A_FIRM]
    if len(others) == 1 and any(firm.signs & {"buyer", "us"} for firm in firms):
        others[0].signs.add("the_other")
    domains = _domains(parties)
    for firm in firms:
        if firm.mentions[0].phrase.page > 1 and not firm.signs & {"first", "in_the_foot"}:
            firm.signs.add("late")
        if len({name.phrase for name in firm.mentions}) > 1:
            firm.signs.add("repeated")
        if any(
            min(len(one), len(firm.key)) > 3 and fuzz.partial_ratio(one, firm.key) >= 85 for one in domains
        ):
            firm.signs.add("domain")
    return firms


def _signs_of(name: Name, parties: Parties) -> set[str]:
    grid, phrase = parties.grid, name.phrase
    side, label = parties.side_of(phrase), name.label.last(3)
    left = grid.left_of(phrase)
    what = Caption.of(left.text) if left and left.text.endswith(":") else label
    is_named = what.has("description") or (not what.says_something and parties.opens_its_block(phrase))
    below = [] if name.label.terms else _lines_under(phrase, grid)
    holds = {
        "labelled": label.has(SELLER) or (side == SELLER and (is_named or name.has_legal_form)),
        "paid_to": label.has(PAYEE) or (side == PAYEE and (is_named or name.has_legal_form)),
        "legal_form": name.has_legal_form,
        "on_one_line": name.heads_an_address and side != BUYER,
        "over_an_address": _is_over_an_address(phrase, below, grid),
        "large": phrase.page == 1 and phrase.top < _HEAD and phrase.height > 1.25 * grid.usual_height,
        "buyer": label.has(BUYER) or side == BUYER,
        "bank": what.has("bank") or name.is_of_a_bank,
        "us": parties.is_us(name.text),
    }
    signs = {sign for sign, is_so in holds.items() if is_so}
    if signs & _OF_A_FIRM and parties.is_in_the_foot(phrase) and side != BUYER:
        signs.add("in_the_foot")
    if signs & _OF_A_FIRM and any(Caption.of(line.text).has("contact") for line in below):
        signs.add("with_contacts")
    return signs


def _lines_under(phrase: Phrase, grid: Grid) -> list[Phrase]:
    lines = [phrase]
    while len(lines) < 8 and (below := grid.below(lines[-1], 1.8)):
        lines.append(below)
    return lines[1:]


def _is_over_an_address(phrase: Phrase, below: Sequence[Phrase], grid: Grid) -> bool:
    """The first line of a block, with a town's postcode under it."""
    above = grid.above(phrase, 1.0)
    is_first = above is None or not Caption.of(above.text).unknown or above.height > 1.3 * phrase.height
    towns = (line for line in below[:4] if Caption.of(line.text).unknown and ":" not in line.text)
    return is_first and any(POSTCODE.search(line.text) for line in towns)


def _domains(parties: Parties) -> set[str]:
    """Those of the web and email addresses that are not the buyer's."""
    return {
        folded(max(found[1].split("."), key=len))
        for phrase in parties.grid.phrases
        for found in _DOMAIN.finditer(phrase.text)
        if parties.side_of(phrase) != BUYER
    }


def _without_logos(firms: list[_Firm]) -> list[_Firm]:
    """A logo or a trading name gives way to the full name that begins with it or stands right under it."""
    kept = list(firms)
    for short in (firm for firm in firms[:6] if "legal_form" not in firm.signs and not firm.signs & _AGAINST):
        full = (firm for firm in firms if firm is not short and firm.signs and not firm.signs & _AGAINST)
        if other := next((firm for firm in full if _stands_for(short, firm)), None):
            other.signs |= short.signs
            other.position = min(other.position, short.position)
            kept.remove(short)
    return kept


def _stands_for(short: _Firm, full: _Firm) -> bool:
    if len(short.key) > 3 and short.key in full.key and full.signs & _OF_A_FIRM:
        return True
    logo = short.mentions[0].phrase
    is_under = any(
        0 < x.phrase.row - logo.row <= 2 and x.phrase.overlap(logo.left, logo.right) > 0
        for x in full.mentions
    )
    return (
        is_under
        and "legal_form" in full.signs
        and (logo.row == 0 or "large" in short.signs)
        and not short.mentions[0].heads_an_address
    )
