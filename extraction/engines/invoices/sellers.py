"""Who issued an invoice. Its name is seldom labelled, so many small signs are weighed."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz

from extraction.engines.invoices.labels import GUESS, LIKELY, SURE, Caption, Found, none, stated
from extraction.engines.invoices.parties import BUYER, PAYEE, SELLER, Name, Parties
from extraction.page.grid import Grid, Phrase
from extraction.page.terms import folded
from extraction.records.cells import Stated

_DOMAIN = re.compile(r"(?:@|www\.|https?://(?:www\.)?)((?:[\w-]+\.)+)[a-z]{2,}", re.IGNORECASE)
_HAS_A_NUMBER = re.compile(r"\d")
_FOOT = 0.85  # Of the page's height.

# What each sign is worth. One counts once for a firm, however often it is named.
_WORTH = {
    "labelled": 6.0,
    "paid_to": 2.0,
    "legal_form": 2.0,
    "on_one_line": 3.0,
    "over_an_address": 1.5,
    "in_the_foot": 2.0,
    "domain": 3.0,
    "with_contacts": 1.0,
    "first": 2.5,
    "large": 1.0,
    "repeated": 0.5,
    "buyer": -7.0,
    "bank": -4.0,
    "us": -12.0,
}
_PLAIN = 8.0


def seller_of(parties: Parties, items: Sequence[int]) -> Stated:
    """`items` are the grid's rows that the invoice's items take."""
    grid, mentions, signs = parties.grid, defaultdict[str, list[Name]](list), defaultdict[str, set[str]](set)
    names = [name for name in parties.names if name.phrase.row not in items and name.key]
    domains = _domains(parties)
    for name in names:
        own = _signs_of(name, parties)
        if own - {"large"} or name.phrase.row < 3:
            mentions[name.key].append(name)
            signs[name.key] |= own
    first = next(
        (key for key in sorted(mentions, key=lambda key: _position(mentions[key])) if _may_lead(signs[key])),
        "",
    )
    for key in mentions:
        signs[key] |= {"first"} if key == first else set()
        signs[key] |= (
            {"repeated"}
            if len({name.phrase.page * 1000 + name.phrase.row for name in mentions[key]}) > 1
            else set()
        )
        signs[key] |= {"domain"} if any(_is_named_in(domain, key) for domain in domains) else set()
    _share_with_logos(signs)
    order = sorted(mentions, key=lambda key: (-_worth(signs[key]), _position(mentions[key])))
    found = [_best_spelled(mentions[key], _worth(signs[key]), grid) for key in order[:8]]
    if not found:
        return none(is_sure=False)
    best, own = found[0], signs[order[0]]
    is_ahead = len(found) == 1 or found[1].score < best.score - 4
    is_spelled_one_way = len({folded(name.text) for name in mentions[order[0]] if name.has_legal_form}) == 1
    is_plain = best.score >= _PLAIN and is_ahead and is_spelled_one_way and "buyer" not in own
    return stated(best, SURE if is_plain else LIKELY if best.score >= 5 else GUESS, found)


def _signs_of(name: Name, parties: Parties) -> set[str]:
    grid, phrase = parties.grid, name.phrase
    side, label = parties.side_of(phrase), name.label.last(3)
    left = grid.left_of(phrase)
    field = Caption.of(left.text) if left and left.text.endswith(":") else label
    opens_its_block = _opens_its_block(phrase, parties) if side else False
    is_named = field.has("description") or (opens_its_block and not field.says_something)
    below = _lines_under(phrase, grid) if not name.label.terms else []
    own = {
        "labelled": label.has(SELLER) or (side == SELLER and (is_named or name.has_legal_form)),
        "paid_to": label.has(PAYEE) or (side == PAYEE and (is_named or opens_its_block)),
        "legal_form": name.has_legal_form,
        "on_one_line": name.heads_an_address and side != BUYER,
        "over_an_address": _is_over_an_address(phrase, below, grid),
        "buyer": label.has(BUYER) or (side == BUYER and not name.heads_an_address),
        "bank": field.has("bank") or Caption.of(name.text).has("bank") or "bank" in name.key,
        "us": parties.is_us(name.text),
        "large": phrase.page == 1 and phrase.height > 1.25 * grid.usual_height and phrase.top < 0.3,
    }
    is_a_firm = name.has_legal_form or own["over_an_address"] or own["on_one_line"]
    own["in_the_foot"] = is_a_firm and is_in_the_foot(phrase, grid)
    own["with_contacts"] = is_a_firm and any(Caption.of(line.text).has("contact") for line in below)
    return {sign for sign, holds in own.items() if holds}


def is_in_the_foot(phrase: Phrase, grid: Grid) -> bool:
    """Low on its page, or in the last lines of a text that has no pages."""
    if not grid.document.layout:
        return phrase.row >= max(len(grid.rows) - 4, 12)
    page = grid.document.layout[phrase.page - 1]
    return phrase.top > _FOOT * max(
        page.height / page.width, page.width / page.height if page.turn % 2 else 0
    )


def _opens_its_block(phrase: Phrase, parties: Parties) -> bool:
    """Whether only labels and numbers stand between it and its party's label."""
    names = {name.phrase for name in parties.names if not name.label.terms}
    over = list(parties.block_over(phrase))[1:]
    return not any(line in names for line in over[:3])


def _lines_under(phrase: Phrase, grid: Grid) -> list[Phrase]:
    lines = [phrase]
    while len(lines) < 8 and (below := grid.below(lines[-1], 1.8)):
        lines.append(below)
    return lines[1:]


def _is_over_an_address(phrase: Phrase, below: Sequence[Phrase], grid: Grid) -> bool:
    """The first line of a block, with a street and a town under it."""
    above = grid.above(phrase, 1.0)
    is_first = above is None or Caption.of(above.text).unknown == 0 or above.height > 1.3 * phrase.height
    numbered = [
        line for line in below[:4] if _HAS_A_NUMBER.search(line.text) and Caption.of(line.text).unknown
    ]
    return is_first and any(
        re.search(r"\b\d{4,5}\b|\d[A-Z]{2}\b|\d[A-Z]\d\b", line.text) for line in numbered
    )


def _domains(parties: Parties) -> set[str]:
    """Those of the web and email addresses that are not the buyer's."""
    return {
        folded(max(found[1].split("."), key=len))
        for phrase in parties.grid.phrases
        for found in _DOMAIN.finditer(phrase.text)
        if parties.side_of(phrase) != BUYER
    }


def _is_named_in(domain: str, key: str) -> bool:
    return min(len(domain), len(key)) > 3 and fuzz.partial_ratio(domain, key) >= 85


def _share_with_logos(signs: dict[str, set[str]]) -> None:
    """A logo or a trading name is often the start of the full name, which then has its signs too."""
    for short in [key for key in signs if "legal_form" not in signs[key] and signs[key] & {"first", "large"}]:
        full = [
            key
            for key in signs
            if key != short and len(short) > 3 and short in key and "buyer" not in signs[key]
        ]
        for key in full:
            signs[key] |= signs[short] & {"first", "large"}
        if any(signs[key] & {"legal_form", "on_one_line", "over_an_address"} for key in full):
            signs[short] = set()


def _may_lead(signs: set[str]) -> bool:
    return not signs & {"buyer", "us", "bank"} and bool(signs)


def _position(mentions: Sequence[Name]) -> tuple[int, float]:
    return min((name.phrase.row, name.phrase.left) for name in mentions)


def _worth(signs: set[str]) -> float:
    return sum(_WORTH[sign] for sign in signs)


def _best_spelled(mentions: Sequence[Name], score: float, grid: Grid) -> Found:
    """With its legal form, as it is written most, and not in a logo's capitals."""
    spellings = [name.text for name in mentions]
    best = max(
        mentions, key=lambda name: (name.has_legal_form, not name.text.isupper(), spellings.count(name.text))
    )
    return Found(" ".join(best.text.split()), best.start, best.end, score)
