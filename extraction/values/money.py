"""Amounts of money, as `1200.50 USD`."""

import re
from decimal import Decimal

from extraction.labels import Conventions
from extraction.values.currencies import (
    CODES,
    LOCAL_SIGNS,
    NAMES,
    NATIONS,
    OWN_SIGNS,
    RARE_CODES,
    SHARED,
    currencies_of,
)
from extraction.values.meaning import UNREAD, Reading, one_of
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
    rf"(?(open) ?\)(?P<scale> {SCALE})?)"
    rf"(?:\x20(?P<code>{CODE}|(?:{any_of(NATIONS)} )?(?:dollars|pesos))\b(?! ?\$?\d))?"
)
AMOUNT_FIRST = (
    rf"(?P<amount>{FIGURE}(?:\x20?{any_of(SHORT_SCALES.keys() - {'t'})}|\x20(?:mio|mrd)\.|[万亿])|{NUMBER}"
    rf"|a(?= [a-z]{{4,8}} (?:and )?[\w-]{{1,14}} {_HUNDREDTH}\b))"
    r"(?: (?:and|&) (?P<cents>\d\d|no|xx)/100(?:ths)?|(?<=\d)[,.]~)?(?: |~)?"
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
_SIGNED = re.compile(r"\A(?:[-+] ?|minus |negative )|(?<=\d)-\Z")
_SIGN_AS_POINT = re.compile(r"\A(\d+)€(\d\d)\Z")
_FORMS = (
    grammar(rf"{SIGN_FIRST}(?: (?:and )?(?P<change>\d\d?) ?(?:{_HUNDREDTH}|[cp¢]))?"),
    grammar(AMOUNT_FIRST),
)
_CANONICAL = re.compile(r"(-?\d{1,30}(?:\.\d{1,10})?) ([A-Z]{3})")
_HEDGE = grammar(r"(?:about|approximately|around|roughly|nearly|some|circa) ")
_BRACKETED = grammar(rf"[(<] ?([^()]+?) ?[)>]( {SCALE})?")
_SAID_TWICE = re.compile(r"([^()]*[a-z\d€]) ?\(([^()]+)\)", re.IGNORECASE)
_DOT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_COMMA_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3} ?€")
_DECIMAL_COMMA = frozenset(
    "EUR BRL DKK NOK SEK TRY IDR VND ARS CLP COP DEM PLN CZK HUF RON ISK".split()  # noqa: SIM905
)
_THREE_DECIMALS = frozenset({"KWD", "BHD", "JOD", "OMR", "TND", "IQD", "BTC", "ETH"})

_COMMONEST = re.compile(r"([$£])([1-9]\d{0,2}(?:,\d{3}){0,4})(?:\.00|(\.\d\d))?", re.ASCII)


def read_money(text: str, conventions: Conventions) -> Reading:
    # Most amounts in an import look like this, and need none of the grammar.
    if common := _COMMONEST.fullmatch(text):
        codes, note = currencies_of(common[1], conventions)
        if len(codes) == 1:
            return Reading(f"{common[2].replace(',', '')}{common[3] or ''} {codes[0]}", note=note)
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
    negative = text.startswith(("-", "minus ", "negative ")) or (text.endswith("-") and text[-2:-1].isdigit())
    text = _SIGN_AS_POINT.sub(r"\1,\2 €", _SIGNED.sub("", text))
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1].strip()
    if (canonical := _CANONICAL.fullmatch(text)) and canonical[2] in RARE_CODES - _DECIMAL_COMMA:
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
    if change := read_numbers(found.get("change") or found.get("cents") or found.get("late_cents") or ""):
        amounts = [n + change[0] / 100 for n in amounts]
    codes, note = currencies_of(unit, conventions)
    question = "The words and the figures give different amounts."
    if _DOT_OR_THOUSANDS.fullmatch(amount) and (
        _DECIMAL_COMMA.intersection(codes) or (amount.endswith("0") and _THREE_DECIMALS.isdisjoint(codes))
    ):
        amounts.append(amounts[0] * 1000)
        question = "The full stop may mark thousands or decimals."
    elif _COMMA_OR_THOUSANDS.fullmatch(text):
        amounts.append(amounts[0] / 1000)
        question = "The comma may mark thousands or decimals."
    if len(codes) > 1:
        question, note = note, ""
    signs = [-1 if negative or found.get("minus") or found.get("open") else 1]
    if found.get("minus") == "- ":
        signs.append(1)
        question = "The dash may be a minus sign, or punctuation."
    values = (_written(sign * n, code) for sign in signs for n in amounts for code in codes)
    return one_of(values, question, note)


def _written(amount: Decimal, code: str) -> str:
    whole, point, decimals = plain(amount).partition(".")
    return f"{whole}.{decimals:0<2} {code}" if point else f"{whole} {code}"
