"""Which grammar is tried where, and which of two overlapping matches stands."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from extraction.engines.rules import date_forms, dates, dosages, identifiers, money, quantities
from extraction.engines.rules.cells import Cells
from extraction.engines.rules.clauses import find_clauses
from extraction.engines.rules.neighbourhood import doubt_strays
from extraction.engines.rules.proposal import DIGITS, Proposal
from extraction.engines.rules.triggers import Scanner, unit_after
from extraction.values.clauses import KEY_WORDS
from extraction.values.money import LEADING_WORDS, SIGNS
from extraction.values.numbers import FRACTION_SIGNS, NUMBER_WORDS

_Finder = Callable[[str, int], Proposal | None]
_Finders = list[tuple[str, _Finder]]

_ODD_HYPHEN = re.compile("[‐‑‒－]")
# Between digits such a space is kept, since there it says that they are one number.
_ODD_SPACE = re.compile(r"[\u00a0\u2009\u202f](?!(?<=\d.)\d)")

_NUMBERS = NUMBER_WORDS | {DIGITS, "a", *FRACTION_SIGNS}
_GRAMMARS: list[tuple[str, _Finder, Iterable[str]]] = [
    ("date", dates.find_date, date_forms.FIRST_WORDS),
    ("duration", quantities.find_duration, _NUMBERS | {"an"}),
    ("money", money.find_money, _NUMBERS | LEADING_WORDS | set(SIGNS)),
    ("percent", quantities.find_percent, _NUMBERS | {"percent", "percents", "percentage", "per"}),
    ("dosage", dosages.find_dosage, _NUMBERS - {"a"}),
    ("card", identifiers.find_card, [DIGITS]),
    ("iban", identifiers.find_iban, [DIGITS]),
    ("ipv4", identifiers.find_ipv4, [DIGITS]),
    ("email", identifiers.find_email, ["@"]),
]
_QUANTITIES = ("duration", "money", "percent", "dosage")


def _finders_by_first_word() -> dict[str, _Finders]:
    finders: dict[str, _Finders] = {}
    for value_type, find, first_words in _GRAMMARS:
        for word in first_words:
            finders.setdefault(word, []).append((value_type, find))
    return finders


def _finders_by_unit(word: str) -> dict[str | None, _Finders]:
    """At a number, a grammar of quantities is tried only if one of its units follows."""
    every = _FINDERS[word]
    by_unit: dict[str | None, _Finders] = {
        unit: [pair for pair in every if pair[0] == unit or pair[0] not in _QUANTITIES]
        for unit in (None, *_QUANTITIES)
    }
    if word in ("a", "an"):
        by_unit[None] = []
    return by_unit | {"any": every}


_FINDERS = _finders_by_first_word()
_AT_NUMBER = {word: _finders_by_unit(word) for word in (*_NUMBERS, "an")}
_PAIRED = {pair.split()[0] for pair in date_forms.FIRST_PAIRS}
_SCANNER = Scanner([*(_FINDERS.keys() - _PAIRED), *date_forms.FIRST_PAIRS, *KEY_WORDS])


def search(text: str, wanted: Collection[str]) -> list[tuple[str, Proposal]]:
    """The matches of the wanted value types, each with its type."""
    if not text.isascii():
        text = _ODD_SPACE.sub(" ", _ODD_HYPHEN.sub("-", text))  # One for one, so offsets hold.
    found: list[tuple[str, Proposal]] = []
    key_words = []
    cells = Cells(text)
    reached: dict[str, int] = defaultdict(int)
    for at, word in _SCANNER.scan(text):
        if word in _FINDERS:
            finders = _AT_NUMBER[word][unit_after(text, at)] if word in _AT_NUMBER else _FINDERS[word]
            for value_type, find in finders:
                proposal = find(text, at) if at >= reached[value_type] else None
                if proposal and cells.crosses_an_edge(value_type, proposal):
                    proposal = find(cells.closed, at)
                if proposal:
                    reached[value_type] = proposal.end
                    found.append((value_type, proposal))
        elif word in KEY_WORDS:
            key_words.append((at, at + len(word)))
    # Types that were not asked for still claim their text, or `$2000` would be a year. But the
    # `two years` of `two years ago` is a true duration, so only a date that is wanted displaces it.
    if "date" not in wanted:
        found = [pair for pair in found if pair[0] != "date" or text[pair[1].end - 1].isdigit()]
    if found:
        found = list(_without_overlaps(found, len(text)))
        doubt_strays(text, found)
    kept = [pair for pair in found if pair[0] in wanted]
    if key_words and "clause" in wanted:
        kept += [("clause", proposal) for proposal in find_clauses(text, key_words)]
    return kept


def _without_overlaps(found: list[tuple[str, Proposal]], length: int) -> Iterable[tuple[str, Proposal]]:
    """Of two readings of the same characters, the longer stands."""
    taken = bytearray(length)
    for value_type, proposal in sorted(found, key=lambda pair: (pair[1].start - pair[1].end, -pair[1].sure)):
        if taken.find(1, proposal.start, proposal.end) < 0:
            taken[proposal.start : proposal.end] = b"\1" * (proposal.end - proposal.start)
            yield value_type, proposal
