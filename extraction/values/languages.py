"""Each language's words for dates, numbers and money, from its `values.toml`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from extraction.errors import InputError
from extraction.languages import vocabulary

Words = frozenset[str]


@dataclass(frozen=True, eq=False)
class Language:
    """docs/reference/languages.md describes the keys that these come from. All words are in lower case."""

    code: str
    decimal_mark: str
    date_order: str
    currencies: tuple[str, ...]
    common_words: Words
    months: dict[str, int]
    short_months: dict[str, int]
    month_lookalikes: Words
    weekdays: dict[str, int]  # Monday is 0.
    ordinals: dict[str, int]
    day_endings: Words
    date_links: Words
    date_leads: Words
    date_to: Words
    date_labels: Words
    numbers: dict[str, int]
    number_and: Words
    fractions: Words
    minus: Words
    maybe_minus: Words
    not_minus: Words
    scales: dict[str, int]  # Each as a power of ten.
    short_scales: dict[str, int]
    currency_names: dict[str, str]  # Each as a code, or as the English name that several currencies share.
    money_of: Words
    cents: Words
    before_cents: Words
    headings: Words
    captions: Words
    currency_labels: Words
    all_amounts: Words
    are_in: Words
    reference_markers: Words
    reference_subjects: Words
    tax_labels: Words
    tax_checks: dict[str, re.Pattern[str]]  # By the name of a module of python-stdnum.


def unaccented(word: str) -> str:
    return "".join(x for x in unicodedata.normalize("NFD", word) if not unicodedata.combining(x))


def _words(listed: str) -> Words:
    """Each also as capitals and old keyboards leave it, and as some files store its accents."""
    words = listed.lower().replace("-", "\0").split()
    forms = (
        (word, unaccented(word), unicodedata.normalize("NFD", word), unicodedata.normalize("NFKC", word))
        for word in words
    )
    return frozenset(form.replace("\0", " ") for own in forms for form in own)


def _numbered(entries: Iterable[str], first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * at for at, listed in enumerate(entries) for word in sorted(_words(listed))}


def _keyed(table: Mapping[str, str]) -> dict[str, str]:
    return {word: key for key, listed in table.items() for word in sorted(_words(listed))}


def _language(code: str, given: dict[str, Any]) -> Language:
    """It takes each key out of `given` and its tables, so that any which is left is misspelt."""
    dates, numbers, money, references, tax_ids = tables = [
        dict(given.pop(name, {})) for name in ("dates", "numbers", "money", "references", "tax_ids")
    ]
    for key, size in (("months", 12), ("short_months", 12), ("weekdays", 7)):
        if key in dates and len(dates[key]) != size:
            raise ValueError(f"{key} must have {size} entries")
    language = Language(
        code=code,
        decimal_mark=given.pop("decimal_mark", ""),
        date_order=given.pop("date_order", ""),
        currencies=tuple(given.pop("currencies", "").split()),
        common_words=frozenset(given.pop("common_words", "").split()),
        months=_numbered(dates.pop("months", ()), 1),
        short_months=_numbered(dates.pop("short_months", ()), 1),
        month_lookalikes=_words(dates.pop("lookalikes", "")),
        weekdays=_numbered(dates.pop("weekdays", ()), 0),
        ordinals=_numbered(dates.pop("ordinals", ()), 1),
        day_endings=_words(dates.pop("endings", "")),
        date_links=_words(dates.pop("links", "")),
        date_leads=_words(dates.pop("leads", "")),
        date_to=_words(dates.pop("to", "")),
        date_labels=_words(dates.pop("labels", "")),
        numbers=_numbered(numbers.pop("small", ()), 0)
        | _numbered(numbers.pop("tens", ()), 20, 10)
        | _numbered(numbers.pop("hundreds", ()), 100, 100),
        number_and=_words(numbers.pop("and", "")),
        fractions=_words(numbers.pop("fractions", "")),
        minus=_words(numbers.pop("minus", "")),
        maybe_minus=_words(numbers.pop("maybe_minus", "")),
        not_minus=_words(numbers.pop("not_minus", "")),
        scales={word: int(power) for word, power in _keyed(numbers.pop("scales", {})).items()},
        short_scales={word: int(power) for word, power in _keyed(numbers.pop("short_scales", {})).items()},
        currency_names=_keyed(money.pop("names", {})),
        money_of=_words(money.pop("of", "")),
        cents=_words(money.pop("cents", "")),
        before_cents=_words(money.pop("before_cents", "")),
        headings=_words(money.pop("headings", "")),
        captions=_words(money.pop("captions", "")),
        currency_labels=_words(money.pop("currency_labels", "")),
        all_amounts=_words(money.pop("all_amounts", "")),
        are_in=_words(money.pop("are_in", "")),
        reference_markers=_words(references.pop("markers", "")),
        reference_subjects=_words(references.pop("subjects", "")),
        tax_labels=_words(tax_ids.pop("labels", "")),
        tax_checks={name: re.compile(form) for name, form in tax_ids.pop("checks", {}).items()},
    )
    if unknown := [key for table in (given, *tables) for key in table]:
        raise ValueError(f"there is no key called {unknown[0]}")
    if language.decimal_mark not in ("", ".", ",") or language.date_order not in ("", "dmy", "mdy"):
        raise ValueError('decimal_mark is "." or ",", and date_order is "dmy" or "mdy"')
    return language


def _loaded(code: str, given: dict[str, Any]) -> Language:
    try:
        return _language(code, dict(given))
    except (ValueError, TypeError, AttributeError, re.error) as error:
        raise InputError(f"extraction/languages/{code}/values.toml cannot be used: {error}.") from None


LANGUAGES = {code: _loaded(code, given) for code, given in vocabulary("values").items()}
ENGLISH = LANGUAGES["en"]
# The grammars are English ones. What these languages write is put into English for them.
OTHER_LANGUAGES = tuple(language for language in LANGUAGES.values() if language is not ENGLISH)


@cache
def in_any_language(key: str) -> Words:
    """The words that any language has for that attribute of Language."""
    return frozenset(word for language in LANGUAGES.values() for word in getattr(language, key))
