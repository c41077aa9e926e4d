"""Amounts of money, as `1200.50 USD`."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from decimal import Decimal

from extraction.labels import Conventions
from extraction.values.currencies import (
    CODES,
    DECIMAL_COMMA,
    LOCAL_SIGNS,
    NAMES,
    NATIONS,
    OWN_SIGNS,
    RARE_CODES,
    SHARED,
    currencies_of,
)
from extraction.values.languages import ENGLISH, LANGUAGES, OTHER_LANGUAGES, Language
from extraction.values.meaning import UNREAD, Reading, one_of
from extraction.values.minus import read_signed
from extraction.values.numbers import (
    FIGURE,
    IN_WORDS,
    NUMBER,
    SCALE,
    SCALED,
    SHORT_SCALES,
    any_of,
    grammar,
    plain,
    read_numbers,
)
from extraction.values.translation import amount_in_english

_HUNDREDTHS = {"cent": "¢", "¢": "¢", "euro cent": "€", "pence": "£", "penny": "£", "p": "£", "paise": "₹"}

SIGNS = "$¥￥＄￡￦" + "".join(sign for sign in OWN_SIGNS if len(sign) == 1 and not sign.isalpha())
_LETTERS = ["us", "u.s.", "c", "ca", "can", "cdn", "a", "au", "nz", "hk", "s", "sg", "nt", "r", "mx", "mex"]
LEADING_WORDS = frozenset(
    {*(code.lower() for code in CODES), *_LETTERS, "u", "rs", "rm", "rp", "dm", "sfr", "kr"}
    | {"jp", "cn", "e", "j", "tt", "ec", "rd", "euro", "euros"}
)
_LOWER_CODES = any_of(["usd", "eur", "gbp", "chf", "jpy", "cny", "rmb", "inr", "aud", "btc"])
CODE = rf"(?:(?-i:{any_of(CODES)})|{_LOWER_CODES})"
SIGN_BEFORE = (
    rf"(?:(?:{any_of([*_LETTERS, *CODES])}|(?:(?-i:US|AU)|hk|nz|u\.s\.?|c|{CODE})\x20)\$"
    rf"|(?-i:\$(?:A|US|NZ|C|HK)(?=\d)|(?:JP|CN)¥|E£|(?:J|TT|EC|RD)\$|Euros?(?=\x20\d{{1,3}}[.,]\d))|[{SIGNS}]"
    rf"|{CODE}|Rs\.?|kr\.?(?=\s)|(?-i:RM|Rp\.?|DM|SFr\.?))"
)
SIGN_OR_CODE = rf"(?:[{SIGNS}]|{CODE}(?![a-z]))"
_NAME = rf"(?:{any_of(NATIONS)} )?{any_of(n for n in [*NAMES, *SHARED] if n.isalpha() or ' ' in n)}s?"
SMALL_NAME = r"(?:(?:euro |u\.?s\.? )?cents?|pence|penny|paise)"
# These name no currency by themselves, so they count only after a larger unit.
_HUNDREDTH = rf"(?:{SMALL_NAME}|(?:sen|centavo|centime|kope[c]?k|satang|kobo|paisa)s?|groszy|[øö]re|rappen)"
_AFTER = rf"(?:(?:{_NAME}|{SMALL_NAME}|{CODE})(?![a-z0-9])|[{SIGNS}¢](?!\d)|[美欧日]?元|円)"
_SHORT = (
    rf"(?:(?:{any_of(SHORT_SCALES)}"
    r"|\x20(?:mn|mln|mil|mill(?! (?:levy|rate|tax))|mio|mrd|bn|bln|bil|tn|trn|thou|(?-i:MM|M|B|K|m|k|cr)))"
    r"(?![a-z0-9]|~[a-z]{2}))"
)
_CHANGE = (
    rf"(?:(?<=[a-z])|(?= (?:and )?[\w-]+ {_HUNDREDTH}))"
    rf"(?: and)? (?P<change>\d\d?|{IN_WORDS})"
    rf"(?: {_HUNDREDTH}\b|(?<=\d)[cp¢](?!\w)|(?<=\d\d|ty|ve)(?=[.!?]?\Z|[.!?]\s))"
)
# A dash that stands apart counts only before cents, or before a figure that no word or further part follows.
_MINUS = r"~(?:\x20(?=[\d,.']{1,18}[.,]\d\d(?![.\d])|\d[\d,]{0,14}+(?![\w%/:-]|\.\d|\x20\w)))?"
SIGN_FIRST = (
    rf"(?P<unit>{SIGN_BEFORE}) ?(?P<minus>{_MINUS})?(?P<open>\( ?)?"
    rf"(?P<amount>{FIGURE}(?:{SCALED}|{SCALE}|{_SHORT})?)"
    rf"(?:(?<=\d)(?<![.,]\d\d)(?P<whole>[,.]~{{1,2}})(?![\w-]))?(?(open) ?\)(?P<scale> {SCALE})?)"
    rf"(?:\x20(?P<code>{CODE}|(?:{any_of(NATIONS)} )?(?:dollars|pesos))\b(?! ?\$?\d))?"
)
AMOUNT_FIRST = (
    rf"(?P<amount>{FIGURE}(?:\x20?{any_of(SHORT_SCALES.keys() - {'t'})}|\x20(?:mio|mrd)\.|[万亿])|{NUMBER}"
    rf"|a(?= [a-z]{{4,8}} (?:and )?[\w-]{{1,14}} {_HUNDREDTH}\b))"
    r"(?: (?:and|&) (?P<cents>\d\d|no|xx)/100(?:ths)?|(?<=\d)(?P<whole>[,.]~{1,2})"
    r"|(?<=[.,]\d\d)(?P<minus>-)(?=\x20))?(?: |~)?"
    rf"(?P<unit>{_AFTER}|(?<=\d)(?-i:p)\b(?!\.[a-z]))"
    rf"(?P<scale>(?<=(?-i:[A-Z]{{3}})) {SCALE})?"
    rf"(?: (?:and|&) (?P<late_cents>\d\d|no|xx)/100(?:ths)?\b|{_CHANGE})?"
)
# The first word after the number.
AFTER_NUMBER = rf"(?:{_AFTER}|{any_of(SHORT_SCALES)}(?:(?![a-z])|{_AFTER})|[万亿]|p\b|(?:no|xx)/|ths\b)"
COUNTRIES = NATIONS | {
    "au": "AUD",
    "aus": "AUD",
    "can": "CAD",
    "cdn": "CAD",
    "nz": "NZD",
    "hk": "HKD",
    "sg": "SGD",
}
_DOLLAR_COUNTRIES = [name for name, code in COUNTRIES.items() if code in SHARED["$"]]
COUNTRY = rf"(?:{any_of(_DOLLAR_COUNTRIES)}|{CODE})"

_COUNTRY_NAMED = (
    grammar(rf"(?P<amount>\$.+?) \(?(?P<country>{COUNTRY})\)?"),
    grammar(rf"(?P<country>{COUNTRY}) (?P<amount>\$.+)"),
)
_MINUS_LAST = re.compile(r"(?<=[\d€])-\Z")
_SIGNED = re.compile(rf"\A(?:[-+] ?|minus |negative )|{_MINUS_LAST.pattern}")
_SIGN_AS_POINT = re.compile(r"\A(\d+)€(\d\d)\Z")
_FORMS = (
    grammar(rf"{SIGN_FIRST}(?: (?:and )?(?P<change>\d\d?) ?(?:{_HUNDREDTH}|[cp¢]))?"),
    grammar(AMOUNT_FIRST),
)
_CANONICAL = re.compile(r"(-?\d{1,30}(?:\.\d{1,10})?) ([A-Z]{3})")
_HEDGE = grammar(r"(?:about|approximately|around|roughly|nearly|some|circa) ")
_BRACKETED = grammar(rf"[(<] ?([^()]+?) ?[)>]( {SCALE})?")
_SAID_TWICE = re.compile(r"([^()]*[a-z\d€]) ?\(([^()]+)\)", re.IGNORECASE)
_EITHER_MARK = re.compile(
    r"[1-9]\d{0,2}(?P<mark>[.,])\d{3}(?![\d.,'])(?P<scale> ?(?!mio|mrd)\w)?", re.IGNORECASE
)
_COMMA_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3} ?€")
_THREE_DECIMALS = frozenset({"KWD", "BHD", "JOD", "OMR", "TND", "IQD", "BTC", "ETH"})

_COMMONEST = re.compile(r"([$£])([1-9]\d{0,2}(?:,\d{3}){0,4})(?:\.00|(\.\d\d))?", re.ASCII)


def read_money(text: str, conventions: Conventions) -> Reading:
    # Most amounts in an import look like this, and need none of the grammar.
    if (common := _COMMONEST.fullmatch(text)) and (common[3] or conventions.settled.decimal_mark != ","):
        codes, note = currencies_of(common[1], conventions)
        if len(codes) == 1:
            return Reading(f"{common[2].replace(',', '')}{common[3] or ''} {codes[0]}", note=note)
    return read_signed(text, lambda signed: _read_in_any_language(signed, conventions))


def _read_in_any_language(text: str, conventions: Conventions) -> Reading:
    language = LANGUAGES.get(conventions.settled.language, ENGLISH)
    # Its own language comes first, since a German billion is a thousand English ones.
    if language is not ENGLISH and (reading := _read_translated(text, language, conventions)).values:
        return reading
    if (reading := _read_english(text, conventions)) is not UNREAD:
        return reading
    readings = [_read_translated(text, other, conventions) for other in OTHER_LANGUAGES]
    if len(understood := {reading for reading in readings if reading.values}) < 2:
        return understood.pop() if understood else UNREAD
    return one_of((x for reading in readings for x in reading.values), "Its words differ between languages.")


def _read_translated(text: str, language: Language, conventions: Conventions) -> Reading:
    unsigned = _SIGNED.sub("", text)
    if not (english := amount_in_english(unsigned, language)):
        return UNREAD
    if not conventions.settled.decimal_marks:  # The language of a few words is too little to go by.
        marks = frozenset({".", language.decimal_mark or "."})
        conventions = replace(conventions, settled=replace(conventions.settled, decimal_marks=marks))
    return _read_one("-" * _is_negative(text) + english, conventions)


def _is_negative(text: str) -> bool:
    return text.startswith(("-", "minus ", "negative ")) or bool(_MINUS_LAST.search(text))


def _read_english(text: str, conventions: Conventions) -> Reading:
    if hedge := _HEDGE.match(text):
        text = text[hedge.end() :]
    if "$" in text and (named := _COUNTRY_NAMED[0].fullmatch(text) or _COUNTRY_NAMED[1].fullmatch(text)):
        country = named["country"]
        text = f"{named['amount']} {COUNTRIES.get(country.lower(), country)}"
    if (bracketed := _BRACKETED.fullmatch(text)) and (
        value := _read_one("".join(bracketed.groups("")), conventions).value
    ):
        return one_of([f"-{value.lstrip('-')}", value], "The brackets may mean a negative amount.")
    if (twice := _SAID_TWICE.fullmatch(text)) and twice[1].upper() not in CODES:
        words, figures = (_read_one(part.strip(), conventions) for part in twice.groups())
        if words.value and figures.value and words.value.split()[0] != figures.value.split()[0]:
            return one_of([words.value, figures.value], "The words and the figures give different amounts.")
        return words if words.value and not words.note else figures
    return _read_one(text, conventions)


def read_currency(text: str, conventions: Conventions) -> Reading:
    """A sign, a code or a name, as an ISO code. An amount gives the currency that it is in."""
    name = text.strip("()[] ")
    if name in RARE_CODES or name.upper() in CODES:
        return Reading(name.upper().replace("RMB", "CNY"))
    if code := LOCAL_SIGNS.get(name):
        return Reading(code)
    amounts = read_money(text, conventions)
    for example in (f"10 {name}", f"{name} 10"):
        if not amounts.values and not any(map(str.isdigit, name)):
            amounts = read_money(example, conventions)
    return one_of((amount[-3:] for amount in amounts.values), amounts.open_question or "", amounts.note)


def _read_one(text: str, conventions: Conventions) -> Reading:
    negative = _is_negative(text)
    text = _SIGN_AS_POINT.sub(r"\1,\2 €", _SIGNED.sub("", text))
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    if (canonical := _CANONICAL.fullmatch(text)) and canonical[2] in RARE_CODES - DECIMAL_COMMA:
        return Reading(_written(Decimal(canonical[1]) * (-1 if negative else 1), canonical[2]))
    match = _FORMS[0].fullmatch(text) or _FORMS[1].fullmatch(text)
    if not match:
        return UNREAD
    found = match.groupdict()
    amount = found["amount"] + (found.get("scale") or "")
    amount = amount.removesuffix(".")
    if amount[-1] in "万亿":
        amounts = [n.scaleb(4 if amount[-1] == "万" else 8) for n in read_numbers(amount[:-1])]
    else:
        amounts = read_numbers(amount)
    unit = found["unit"].lower()
    if (code := found.get("code")) and code.lower() != "dollars":
        unit = code.lower()
    unit = re.sub(r"^u\.?s\.? (?=cent)", "", unit)
    if whole := _HUNDREDTHS.get(unit.removesuffix("s")):
        unit, amounts = whole, [n / 100 for n in amounts]
    codes, note = currencies_of(unit, conventions)
    question = "The words and the figures give different amounts."
    if amounts and (figure := _EITHER_MARK.match(amount)):
        marks = {found["whole"][0]} if found["whole"] else conventions.settled.decimal_marks
        amounts = [amounts[0].scaleb(power) for power in _powers(figure, marks, codes, text)] + amounts[1:]
        mark = "full stop" if figure["mark"] == "." else "comma"
        question = f"The {mark} may mark thousands or decimals."
    if change := read_numbers(found.get("change") or found.get("cents") or found.get("late_cents") or ""):
        amounts = [n + change[0] / 100 for n in amounts]
    if len(codes) > 1:
        question, note = note, ""
    signs = [-1 if negative or found.get("minus") or found.get("open") else 1]
    if found.get("minus") == "- ":
        signs.append(1)
        question = "The dash may be a minus sign, or punctuation."
    values = (_written(sign * n, code) for sign in signs for n in amounts for code in codes)
    return one_of(values, question, note)


def _powers(figure: re.Match[str], marks: Set[str], codes: Sequence[str], text: str) -> list[int]:
    """For `1.234` or `1,234`: the powers of ten by which it may differ from what it is in English.

    `marks` are the decimal marks that its document speaks for.
    """
    other = 3 if figure["mark"] == "." else -3
    takes_a_comma = not DECIMAL_COMMA.isdisjoint(codes)
    if marks == {"."}:
        return [0]
    if marks == {","}:
        # A German letter may quote dollars as an American would write them.
        is_foreign = not takes_a_comma if figure["mark"] == "," else not _THREE_DECIMALS.isdisjoint(codes)
        return [0, other] if is_foreign else [other]
    if figure["mark"] == ",":
        is_open = bool(marks and takes_a_comma) or bool(_COMMA_OR_THOUSANDS.fullmatch(text))
    else:
        is_round = figure[0].endswith("0") and _THREE_DECIMALS.isdisjoint(codes)
        is_open = bool(marks) or (not figure["scale"] and (takes_a_comma or is_round))
    return [0, other] if is_open else [0]


def _written(amount: Decimal, code: str) -> str:
    whole, point, decimals = plain(amount).partition(".")
    return f"{whole}.{decimals:0<2} {code}" if point else f"{whole} {code}"
