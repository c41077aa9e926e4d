"""Which grammar is tried where, and which of two overlapping matches stands."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache

from extraction.engines.rules import (
    date_forms,
    dates,
    dosages,
    identifiers,
    money,
    other_languages,
    quantities,
)
from extraction.engines.rules.cells import Cells
from extraction.engines.rules.clauses import find_clauses
from extraction.engines.rules.neighbourhood import Found, doubt_strays
from extraction.engines.rules.proposal import DIGITS, Proposal
from extraction.engines.rules.triggers import Scanner, prospects_of_digits, unit_after
from extraction.labels import NUMBER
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
_SOUND = 0.9
_QUANTITIES = ("duration", "money", "percent", "dosage")


def _finders_by_first_word() -> dict[str, _Finders]:
    finders: dict[str, _Finders] = {}
    for value_type, find, first_words in _GRAMMARS:
        for word in first_words:
            finders.setdefault(word, []).append((value_type, find))
    return finders


@cache
def _finders_at_number(word: str, unit: str | None, may_be_a_date: bool, may_identify: bool) -> _Finders:
    """At a number, a grammar of quantities is tried only if one of its units follows."""
    if word in ("a", "an") and unit is None:
        return []
    left_out = set() if unit == "any" else set(_QUANTITIES) - {unit}
    if not may_be_a_date:
        left_out.add("date")
    if not may_identify:
        left_out.update(("card", "iban", "ipv4"))
    return [pair for pair in _FINDERS[word] if pair[0] not in left_out]


def _finders_at(text: str, at: int, word: str) -> _Finders:
    if word == DIGITS:
        return _finders_at_number(word, *prospects_of_digits(text, at))
    if word in _NUMBERS or word == "an":
        return _finders_at_number(word, unit_after(text, at), True, False)
    return _FINDERS.get(word, [])


_FINDERS = _finders_by_first_word()
_PAIRED = {pair.split()[0] for pair in date_forms.FIRST_PAIRS}
_SCANNER = Scanner([*(_FINDERS.keys() - _PAIRED), *date_forms.FIRST_PAIRS, *KEY_WORDS])


def search(text: str, wanted: Collection[str]) -> list[Found]:
    """The matches of the wanted value types, each with its type."""
    if not text.isascii():
        text = _ODD_SPACE.sub(" ", _ODD_HYPHEN.sub("-", text))  # One for one, so offsets hold.
    named, unnamed = _identifiers(text, wanted)
    always, key_words = _always_found(text)
    # Of two matches with the same edges, the earlier in this list stands.
    found = named + [(value_type, proposal.copy()) for value_type, proposal in always]
    # Types that were not asked for still claim their text, or `$2000` would be a year. But the
    # `two years` of `two years ago` is a true duration, so only a date that is wanted displaces it.
    rivals = [x for x in found if "date" in wanted or x[0] != "date" or text[x[1].end - 1].isdigit()]
    standing = list(_without_overlaps(rivals, len(text)))
    doubt_strays(text, standing, wanted)
    kept = [pair for pair in standing if pair[0] in wanted]
    if key_words and "clause" in wanted:
        kept += [("clause", proposal) for proposal in find_clauses(text, key_words)]
    if unnamed:
        taken = _marked(text, (pair for pair in standing if pair[1].sure >= _SOUND or pair[0] == "tax_id"))
        kept += [("reference", one) for one in unnamed if taken.find(1, one.start, one.end) < 0]
    if NUMBER in wanted:
        kept += _numbers(text, found, kept)
    if "currency" in wanted:
        from extraction.engines.rules.plain_numbers import find_currencies

        in_amounts = _marked(text, (pair for pair in standing if pair[0] == "money"))
        kept += [("currency", one) for one in find_currencies(text, in_amounts)]
    return kept


@lru_cache(maxsize=1)  # A document's fields ask for one type after another.
def _always_found(text: str) -> tuple[list[Found], list[tuple[int, int]]]:
    """The matches that claim their text whatever is wanted, and the places of the key words of clauses."""
    cells, places = Cells(text), _SCANNER.scan(text)
    found = [("money", proposal) for proposal in other_languages.find_amounts(text, cells)]
    found += _by_english_grammars(text, places, cells)
    found += [("date", proposal) for proposal in other_languages.find_dates(text, cells)]
    return found, [(at, at + len(word)) for at, word in places if word in KEY_WORDS and word not in _FINDERS]


def _by_english_grammars(text: str, places: Iterable[tuple[int, str]], cells: Cells) -> Iterator[Found]:
    reached: dict[str, int] = defaultdict(int)
    for at, word in places:
        for value_type, find in _finders_at(text, at, word):
            proposal = find(text, at) if at >= reached[value_type] else None
            if proposal and cells.crosses_an_edge(value_type, proposal):
                proposal = find(cells.closed, at)
            if proposal:
                reached[value_type] = proposal.end
                yield value_type, proposal


def _identifiers(text: str, wanted: Collection[str]) -> tuple[list[Found], list[Proposal]]:
    """Tax numbers and the references that a label names, and then the references that none does."""
    if "reference" not in wanted and "tax_id" not in wanted:
        return [], []
    from extraction.engines.rules.references import find_references, find_tax_ids

    tax_ids = [("tax_id", one) for one in find_tax_ids(text)]
    taken = _marked(text, tax_ids)
    references = list(find_references(text)) if "reference" in wanted else []
    named = [("reference", one) for one, is_named in references if is_named and not taken[one.end - 1]]
    return tax_ids + named, [one for one, is_named in references if not is_named]


def _numbers(text: str, found: list[Found], kept: list[Found]) -> Iterator[Found]:
    """A part of a date or an identifier is no number. That of a quantity is, unless the quantity is kept."""
    from extraction.engines.rules.plain_numbers import find_numbers

    years = {(x.start, x.end) for kind, x in found if kind == "date" and text[x.start : x.end].isdigit()}
    claims = (x for x in found if x[0] not in _QUANTITIES and (x[1].start, x[1].end) not in years)
    taken = _marked(text, (*claims, *(pair for pair in kept if pair[0] != "clause")))
    for number in find_numbers(text):
        if taken.find(1, number.start, number.end) < 0:
            if (number.start, number.end) in years:
                number.sure, number.note = 0.7, "It may be a year."
            taken[number.start : number.end] = b"\1" * (number.end - number.start)
            yield NUMBER, number


def _marked(text: str, matches: Iterable[Found]) -> bytearray:
    """A one for each character that is in a match."""
    taken = bytearray(len(text))
    for _, proposal in matches:
        taken[proposal.start : proposal.end] = b"\1" * (proposal.end - proposal.start)
    return taken


def _without_overlaps(found: list[Found], length: int) -> Iterator[Found]:
    """Of two readings of the same characters, the longer stands."""
    taken = bytearray(length)
    for value_type, proposal in sorted(found, key=lambda pair: (pair[1].start - pair[1].end, -pair[1].sure)):
        if taken.find(1, proposal.start, proposal.end) < 0:
            taken[proposal.start : proposal.end] = b"\1" * (proposal.end - proposal.start)
            yield value_type, proposal
