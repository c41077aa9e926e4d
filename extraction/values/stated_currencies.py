"""What a whole document says of its money: the currencies that it declares, uses or points to."""

import re

from extraction.labels import StatedCurrencies
from extraction.values.currencies import CODES, DOLLARS, NATIONS, OWN_SIGNS
from extraction.values.numbers import any_of, grammar

# Most other codes are also abbreviations, such as CAD, CHF and BHD, and count only beside an amount.
_PLAIN_CODES = frozenset({"USD", "EUR", "GBP", "JPY", "CNY", "NZD", "SGD", "HKD", "MYR", "MXN"})
_CODE_OF = {code: code for code in CODES} | {"RMB": "CNY", "RM": "MYR", "Rp": "IDR", "SFr": "CHF"}
_PLAIN_SIGNS = {sign: code for sign, code in OWN_SIGNS.items() if len(sign) == 1 and not sign.isalpha()}
_SHARED_SIGNS = {"$": "$", "＄": "$", "¥": "¥", "￥": "¥"}
_SHARED_WORDS = {"Rs": "rs", "kr": "kr", "Kr": "kr", "dollars": "$", "Dollars": "$", "pesos": "peso"}
_NAMES = {"euro": "EUR", "euros": "EUR", "sterling": "GBP", "yen": "JPY", "yuan": "CNY", "ringgit": "MYR"}
_PLURALS = frozenset(
    {"dollars", "dollar", "francs", "pounds", "pesos", "rupees", "kroner", "kronor", "funds"}
)

# Names of places, and of their taxes and firms. A name that another place shares costs only a review.
_PLACES = {
    "AUD": "Australia Australian Aussie Sydney Melbourne Brisbane Perth Adelaide Canberra Hobart Queensland "
    "Tasmania NSW QLD ABN ACN Pty",
    "CAD": "Canada Canadian Canadien Toronto Montreal Montréal Vancouver Calgary Ottawa Edmonton Winnipeg "
    "Halifax Ontario Quebec Québec Alberta Manitoba Saskatchewan Scotia Newfoundland HST QST TVQ",
    "NZD": "Zealand Auckland Wellington Christchurch NZ NZBN",
    "SGD": "Singapore Singaporean Pte UEN",
    "HKD": "Kowloon HK",
    "TWD": "Taiwan Taiwanese Taipei",
    "MXN": "Mexico México Mexican Guadalajara Monterrey",
    "ARS": "Argentina Argentine CUIT",
    "CLP": "Chile Chilean",
    "COP": "Colombia Colombian Bogotá",
    "JMD": "Jamaica",
    "FJD": "Fiji",
    "TTD": "Tobago",
}
_PLACE_OF = {
    spelling: code for code, names in _PLACES.items() for x in names.split() for spelling in (x, x.upper())
}
_DOMAINS = {"au": "AUD", "ca": "CAD", "nz": "NZD", "sg": "SGD", "hk": "HKD", "tw": "TWD", "mx": "MXN"}
_DIALLING = {"61": "AUD", "64": "NZD", "65": "SGD", "852": "HKD", "886": "TWD", "52": "MXN"}
_TWO_WORD_PLACES = {("hong", "kong"): "HKD", ("british", "columbia"): "CAD", ("buenos", "aires"): "ARS"}
_CANADIAN_POSTCODE = re.compile(r"\d(?<=\b[A-CEGHJ-NPR-TVXY]\d)[A-Z] \d[A-Z]\d\b")
_DIALLED = re.compile(rf"\+ ?\(?({'|'.join(_DIALLING)})(?=[ ().-]*\d[\d ().-]{{6}})")
_DOMAIN = re.compile(rf"\.(?<=[a-z\d]{{2}}\.)({'|'.join(_DOMAINS)})\b(?!\.?\w)")

_LETTERS = re.compile(r"[^\W\d_]+")
_AMOUNT = r"(?:\d[\d,.' ]{0,20}[.,]\d\d|\d{1,3}(?:[,.' ]\d{3})+|\d{3,4})"
_AMOUNT_AFTER = re.compile(rf"\.?:?[ \t]{{0,3}}-?(?:\$|{_AMOUNT}(?![\w-]))")
_AMOUNT_BEFORE = re.compile(rf"(?:{_AMOUNT}|\$[\d,.]+) ?\Z")
_LETTERED_DOLLAR = re.compile(r"(?<![A-Za-z])([A-Za-z.]{1,4}\$)|(\$[A-Z]{1,2})(?=\d)")
_NATION_BEFORE = grammar(rf"(?<![\w.])({any_of(NATIONS)}) \Z")
_FILLER = r"(?:[^\s.;]+ ){0,8}?"
_DECLARES = grammar(
    r"(?:\b(?:currency|\w*währung|devise|valuta|moneda|divisa)\s*[:\t]\s*"
    rf"|(?:\ball (?:\w+ )?|(?<![^\n(.])\s*)(?:amounts|prices|figures|sums) {_FILLER}in (?:\w+ of )?"
    r"|\(in (?:\w+ of )?"
    rf"|\breferences to [^.;]{{0,20}}(?:\$|dollars)[^.;]{{0,40}} to )\Z"
)
_REACH = 120


def stated_currencies(text: str) -> StatedCurrencies:
    """It reads the words once, and looks around only those that name a currency."""
    words = set(_LETTERS.findall(text))
    declared: set[str] = set()
    used = {code for sign, code in _PLAIN_SIGNS.items() if sign in text}
    hinted = _hints(text, words)
    shared = {sign for written, sign in _SHARED_SIGNS.items() if written in text}
    if "$" in text:
        signs = [(x or y).lower() for x, y in _LETTERED_DOLLAR.findall(text)]
        lettered = [
            code for sign in signs if (code := OWN_SIGNS.get(sign) or _CODE_OF.get(sign[:-1].upper()))
        ]
        used.update(lettered)
        if len(lettered) == text.count("$"):
            shared.discard("$")
    for word in filter(_may_name_a_currency, words):
        for found in re.finditer(rf"{word}(?<![^\W\d_]{word})(?![^\W\d_])", text):
            code, start = _named_at(text, found)
            if code is None:
                if word in _SHARED_WORDS and (word.endswith("ars") or _is_beside_an_amount(text, found)):
                    shared.add(_SHARED_WORDS[word])
            elif _DECLARES.search(text, max(0, start - _REACH), start):
                declared.add(code)
            elif _is_plain(text, found, start) or _is_beside_an_amount(text, found):
                used.add(code)
            elif code in DOLLARS:
                hinted.add(code)
    return StatedCurrencies(*map(frozenset, (declared, used, hinted, shared)))


def _may_name_a_currency(word: str) -> bool:
    return word in _CODE_OF or word in _SHARED_WORDS or word.lower() in _NAMES or word.lower() in _PLURALS


def _named_at(text: str, found: re.Match[str]) -> tuple[str | None, int]:
    """The currency that a word names, and where the name starts: "Canadian dollars" has two words."""
    word, start = found[0], found.start()
    if word.lower() in _PLURALS and (nation := _NATION_BEFORE.search(text, max(0, start - 24), start)):
        return NATIONS.get(" ".join(nation[1].lower().split())), nation.start()
    return _CODE_OF.get(word) or _NAMES.get(word.lower()), start


def _is_plain(text: str, found: re.Match[str], start: int) -> bool:
    """Whether the name can mean nothing but a currency. With a capital, "Euro" may begin a firm's name."""
    if found[0] in ("RM", "Rp"):
        return text[start - 1 : start] == "(" and text[found.end() : found.end() + 1] == ")"
    return found[0] in _PLAIN_CODES or found[0] in ("euro", "euros", "yen", "yuan") or start < found.start()


def _is_beside_an_amount(text: str, found: re.Match[str]) -> bool:
    before = _AMOUNT_BEFORE.search(text, max(0, found.start() - 24), found.start())
    return bool(before or _AMOUNT_AFTER.match(text, found.end()))


def _hints(text: str, words: set[str]) -> set[str]:
    places = words & _PLACE_OF.keys()
    if text.count("Mexico") == text.count("New Mexico"):
        places.discard("Mexico")
    hinted = {_PLACE_OF[place] for place in places}
    folded = {word.lower() for word in words}
    hinted.update(code for pair, code in _TWO_WORD_PLACES.items() if _has_phrase(text, folded, *pair))
    hinted.update(_DOMAINS[ending] for ending in _DOMAIN.findall(text))
    hinted.update(_DIALLING[prefix] for prefix in _DIALLED.findall(text))
    if _CANADIAN_POSTCODE.search(text):
        hinted.add("CAD")
    if "GST" in words and not hinted:  # The tax of several dollar countries, and not of the United States.
        hinted.update(("AUD", "CAD", "NZD", "SGD"))
    return hinted


def _has_phrase(text: str, folded: set[str], first: str, second: str) -> bool:
    return {first, second} <= folded and bool(re.search(rf"{first}\s+{second}", text, re.IGNORECASE))
