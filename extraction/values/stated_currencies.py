"""What a whole document says of its money: the currencies that it declares, uses, mentions or points to."""

import re
from collections import defaultdict
from collections.abc import Iterator

from extraction.labels import StatedCurrencies
from extraction.values.currencies import CODES, NATIONS, OWN_SIGNS, PLAIN_CODES
from extraction.values.currency_hints import currency_hints
from extraction.values.languages import OTHER_LANGUAGES, in_any_language
from extraction.values.numbers import any_of, grammar
from extraction.values.translation import one_of_these

_CODE_OF = {code: code for code in CODES} | {"RMB": "CNY", "RM": "MYR", "Rp": "IDR", "SFr": "CHF"}
_SHARED_SIGNS = {"$": "$", "＄": "$", "¥": "¥", "￥": "¥", "£": "£"}
_OWN_SIGNS = {x: code for x, code in OWN_SIGNS.items() if len(x) == 1 and not x.isalpha() and x != "£"}
_SHARED_WORDS = {"Rs": "rs", "kr": "kr", "Kr": "kr", "dollars": "$", "Dollars": "$", "pesos": "peso"}
_NAMES = {"euro": "EUR", "euros": "EUR", "sterling": "GBP", "yen": "JPY", "yuan": "CNY", "ringgit": "MYR"}
_NAMES |= {
    name: code
    for language in OTHER_LANGUAGES
    for name, code in language.currency_names.items()
    if code in CODES and name.isalpha()
}
_AFTER_NATIONS = {"dollars", "dollar", "francs", "pounds", "pesos", "rupees", "kroner", "kronor", "funds"}

_CURRENCY_WORDS = {*_CODE_OF, *_SHARED_WORDS} | {
    spelling for word in (*_NAMES, *_AFTER_NATIONS) for spelling in (word, word.title(), word.upper())
}

_AMOUNT = r"(?:\d[\d,.' ]{0,20}[.,]\d\d|\d{1,3}(?:[,.' ]\d{3})+|\d{3,4})"
_AMOUNT_AFTER = re.compile(rf"[.)]?:?[ \t]{{0,3}}-?(?:[$¥]|{_AMOUNT}(?![\w-]))")
_AMOUNT_BEFORE = re.compile(rf"(?:{_AMOUNT}|\$[\d,.]+) ?\Z")
_LETTERED_DOLLAR = re.compile(r"(?<![A-Za-z])([A-Za-z.]{1,4}\$)|(\$[A-Z]{1,2})(?=\d)")
_LETTER_AT_A_DOLLAR = re.compile(r"\$(?:(?<=[A-Za-z.]\$)|[A-Z])")  # `re` leaps to each $, so it is quick.
_NATION_BEFORE = grammar(rf"(?<![\w.])({any_of(NATIONS)}) \Z")
# A heading over amounts, or a cell to itself.
_HEADING = grammar(
    rf"{one_of_these(in_any_language('headings'))}(?:\x20\w{{1,4}})?(?::?[\x20\t]+|\x20?[(/\[])\Z"
)
_OPENS_A_CELL = re.compile(r"(?:[(/\t\n]|\A)\Z")
_ENDS_A_HEADING = re.compile(r"(?: [A-Z]{2,3})?[ ]*(?:[\]):\t\r\n]|\.?\Z|\.\n)")
_ASIDE = re.compile(
    r"(?:information|reference|equivalent|approx|exchange|\brate\b|kurs|≈)[^\n]*\Z", re.IGNORECASE
)
# Only these few wordings speak for every amount. "Amounts in brackets are in" and "Prices are not in" do not.
_WHERE = r"(?: (?:shown|stated|listed|quoted|given|herein|above|below|(?:in|on|under) this \w+))*"
_VERB = r"(?: (?:are|is))?(?: (?:shown|stated|quoted|expressed|given|listed|payable|denominated|presented))?"
_DECLARES = grammar(
    rf"(?:(?<![^\n\t.])\x20?{one_of_these(in_any_language('currency_labels'))}\s*[:\t]\s*"
    rf"|(?<![^\n\t(.,])\x20?{one_of_these(in_any_language('all_amounts'))}"
    rf" {one_of_these(in_any_language('are_in'))} "
    r"|(?:(?<![^\n\t(.,])\x20?)"
    rf"(?:(?:all (?:dollar |monetary )?)?(?:amounts|prices|figures|sums){_WHERE}"
    r"|this (?:invoice|quote))"
    rf"{_VERB} in (?:\w+ of )?"
    r"|\(in (?:\w+ of )?"
    r"|\breferences to [^.;]{0,20}(?:\$|dollars)[^.;]{0,40} (?:are|shall be) to )\Z"
)
_REACH = 120


def stated_currencies(text: str, words: frozenset[str]) -> StatedCurrencies:
    """`words` are all that it has. It looks around only those that name a currency."""
    found: dict[str, set[str]] = defaultdict(set)
    for kind, code in (*_by_signs(text), *_by_words(text, words)):
        found[kind].add(code)
    return StatedCurrencies(
        declared=frozenset(found["declared"]),
        used=frozenset(found["used"]),
        mentioned=frozenset(found["mentioned"]),
        hinted=frozenset(currency_hints(text, words).items()),
        shared_signs=frozenset(found["shared"]),
    )


def _by_signs(text: str) -> Iterator[tuple[str, str]]:
    for sign, code in _OWN_SIGNS.items():
        if sign in text:
            places = (found.start() for found in re.finditer(sign, text))
            yield "mentioned" if all(_is_an_aside(text, at) for at in places) else "used", code
    pairs = _LETTERED_DOLLAR.findall(text) if _LETTER_AT_A_DOLLAR.search(text) else []
    signs = [(x or y).lower() for x, y in pairs]
    lettered = [own for sign in signs if (own := OWN_SIGNS.get(sign) or _CODE_OF.get(sign[:-1].upper()))]
    yield from (("used", code) for code in lettered)
    for written, sign in _SHARED_SIGNS.items():
        if text.count(written) > (len(lettered) if written == "$" else 0):
            yield "shared", sign


def _by_words(text: str, words: frozenset[str]) -> Iterator[tuple[str, str]]:
    for word in words & _CURRENCY_WORDS:
        for found in re.finditer(rf"{word}(?<![^\W\d_]{word})(?![^\W\d_])", text):
            code, start = _named_at(text, found)
            if code:
                if kind := _kind_of_evidence(text, start, found.end()):
                    yield kind, code
            elif word in _SHARED_WORDS and (
                word.endswith("ars") or _is_beside_an_amount(text, *found.span())
            ):
                yield "shared", _SHARED_WORDS[word]


def _named_at(text: str, found: re.Match[str]) -> tuple[str | None, int]:
    """The currency that a word names, and where the name starts: "Canadian dollars" has two words."""
    word, start = found[0], found.start()
    if word.lower() in _AFTER_NATIONS and (nation := _NATION_BEFORE.search(text, max(0, start - 24), start)):
        return NATIONS.get(" ".join(nation[1].lower().split())), nation.start()
    return _CODE_OF.get(word) or _NAMES.get(word.lower()), start


def _kind_of_evidence(text: str, start: int, end: int) -> str | None:
    name = text[start:end]
    if _DECLARES.search(text, max(0, start - _REACH), start):
        return "declared"
    is_plain = name in PLAIN_CODES or name in ("RM", "Euro") or name.islower() or " " in name
    is_heading = _ENDS_A_HEADING.match(text, end) and (
        _HEADING.search(text, max(0, start - 24), start)
        or (is_plain and text[end : end + 1] != "." and _OPENS_A_CELL.search(text, max(0, start - 1), start))
    )
    if (is_heading or _is_beside_an_amount(text, start, end)) and not _is_an_aside(text, start):
        return "used"
    may_be_a_name = name == "RM" or (name.istitle() and " " not in name)  # As in "Euro Car Parts".
    return None if may_be_a_name else "mentioned"


def _is_beside_an_amount(text: str, start: int, end: int) -> bool:
    return bool(_AMOUNT_BEFORE.search(text, max(0, start - 24), start) or _AMOUNT_AFTER.match(text, end))


def _is_an_aside(text: str, at: int) -> bool:
    """As in "For information: 100.00 EUR", on an invoice in another currency."""
    return bool(_ASIDE.search(text, max(0, at - 40), at))
