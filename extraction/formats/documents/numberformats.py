"""A cell's value as its number format shows it (ECMA-376, part 1, 18.8.31), in English.

No well-kept Python library does this. A format that is not understood raises ValueError.
"""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?[\d.]+)\]")
_COMPARISONS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt},
    **{">=": operator.ge, "=": operator.eq, "<>": operator.ne},
}
_OF_TIME = re.compile(r"\[?(y+|m+|d+|h+|s+)\]?|am/pm|a/p", re.IGNORECASE)
_FOREIGN = re.compile(r"[bge]|\[(dbnum|natnum).*|\[\$[^-]*-0*[1-9a-f][0-9a-f]{4,}\]", re.IGNORECASE)
_PLACES = ("0", "#", "?")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_LONGEST = 255  # As in Excel.

Section = tuple[str, ...]


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[Section]:
    if len(code) > _LONGEST:
        raise ValueError("The format is too long.")
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        elif _FOREIGN.fullmatch(token):
            raise ValueError("The format has another calendar, or other digits.")
        else:
            sections[-1].append(token)
    return [tuple(section) for section in sections]


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # A colour or a condition, and padding.
        return " " * (token[0] != "[")
    return token.strip('"') if token[0] == '"' else token.removeprefix("\\")


def around_text(code: str) -> list[str]:
    """What the format puts around a text: the pieces between which it stands. One piece hides it."""
    try:
        sections = _sections(code)
    except ValueError:
        return ["", ""]
    if len(sections) < 4 and "@" not in sections[-1]:
        return ["", ""]
    pieces = "".join("\0" if t == "@" or t.lower() == "general" else _literal(t) for t in sections[-1])
    return pieces.strip(" ").split("\0")


def counts_in_thousands(code: str) -> bool:
    """Whether 5,000 is shown as 5 with no word or letter that says so."""
    shapes = ("".join("a" if _literal(t).strip().isalpha() else t[0] for t in s) for s in _sections(code))
    return any(re.search("[0#?],(?![0#?])", shape) and "a" not in shape for shape in shapes)


def units_of_time(code: str) -> set[str]:
    """The first letters of those that it shows, such as `d`, `m` and `y` for a date."""
    tokens = (token for section in _sections(code)[:1] for token in section)
    return {token.strip("[")[0].lower() for token in tokens if _OF_TIME.fullmatch(token)}


def general(value: float) -> str:
    """With the 15 digits that Excel keeps, as in a column that is wide enough."""
    text = f"{value:.15g}"
    return format(Decimal(text), "f") if 1e-9 <= abs(value) < 1e21 else text.upper()


def displayed(value: float, code: str, from_1904: bool = False) -> str:
    section, has_sign = _section_for(value, [s for s in _sections(code) if "@" not in s] or [("General",)])
    if any(map(_OF_TIME.fullmatch, section)):
        return _moment(value, section, from_1904).strip()
    number = _EXACT.multiply(Decimal(f"{abs(value):.15g}"), 100 ** section.count("%"))
    if any(token.upper() in ("E+", "E-") for token in section):
        text = _scientific(number, section)
    elif "/" in section and section[section.index("/") - 1] in _PLACES:
        text = _fraction(number, section)
    else:
        text = _decimal(number, section)
    is_zero = any(token in _PLACES for token in section) and not re.search("[1-9]", text)
    return "-" * (value < 0 and has_sign and not is_zero and bool(section)) + " ".join(text.split())


def _section_for(value: float, sections: list[Section]) -> tuple[Section, bool]:
    """The part of the format that applies, and whether a minus is put before it."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, section)), None) for section in sections]
    if not any(conditions):
        at = 1 if value < 0 and len(sections) > 1 else 2 if value == 0 and len(sections) > 2 else 0
        return sections[at], at == 0
    for at, (section, condition) in enumerate(zip(sections, conditions, strict=True)):
        if condition and _COMPARISONS[condition[1]](value, float(condition[2])):
            return section, not (condition[1] in ("<", "<=") and float(condition[2]) <= 0)
        if not condition and (value < 0 or at != 1 or len(sections) == 2):
            return section, at != 1 or (len(sections) == 2 and "-" not in map(_literal, section))
    raise ValueError("No condition of the format holds.")


def _decimal(number: Decimal, section: Section) -> str:
    tokens: list[str] = []
    is_grouped = False
    for at, token in enumerate(section):
        if token != "," or not any(earlier in _PLACES for earlier in tokens[-1:]):
            tokens.append(token)
        elif section[at + 1 : at + 2] and section[at + 1] in _PLACES:
            is_grouped = True
        else:  # A comma after the last digit counts in thousands.
            number = number.scaleb(-3, _EXACT)
    if not any(token in _PLACES for token in tokens):
        return "".join(general(float(number)) if t.lower() == "general" else _literal(t) for t in tokens)
    point = tokens.index(".") if "." in tokens else len(tokens)
    left, right = tokens[:point], tokens[point + 1 :]
    places = sum(token in _PLACES for token in right)
    whole, _, part = format(number.quantize(Decimal(1).scaleb(-places), context=_EXACT), "f").partition(".")
    digits = iter(part.rstrip("0"))
    tail = "".join(next(digits, "0" * (t == "0")) if t in _PLACES else _literal(t) for t in right)
    return _whole(whole.lstrip("0"), left, is_grouped) + "." * (point < len(tokens)) + tail


def _whole(digits: str, tokens: list[str], is_grouped: bool = False) -> str:
    """Fill the places from the right. The first place takes all the digits that are left over."""
    places = [at for at, token in enumerate(tokens) if token in _PLACES]
    shown = ["" if token in _PLACES else _literal(token) for token in tokens] + [""]
    least = next((len(places) - n for n, at in enumerate(places) if tokens[at] == "0"), 0)
    for count, digit in enumerate(reversed(digits.zfill(least))):
        at = places[max(0, len(places) - 1 - count)] if places else -1
        shown[at] = digit + "," * (is_grouped and count > 0 and count % 3 == 0) + shown[at]
    return "".join(shown)


def _scientific(number: Decimal, section: Section) -> str:
    at = next(at for at, token in enumerate(section) if token.upper() in ("E+", "E-"))
    before = section[:at]
    point = before.index(".") if "." in before else at
    step, places = (sum(token in _PLACES for token in side) for side in (before[:point], before[point:]))
    rounded = Context(prec=places + max(step, 1), rounding=ROUND_HALF_UP).plus(number)
    power = rounded.adjusted() // max(step, 1) * max(step, 1) if number else 0
    sign = "-" if power < 0 else section[at][1].strip("-")
    exponent = _whole(str(abs(power)), list(section[at + 1 :]))
    return _decimal(number.scaleb(-power, _EXACT), before) + section[at][0] + sign + exponent


def _fraction(number: Decimal, section: Section) -> str:
    start = end = slash = section.index("/")
    while start and section[start - 1] in _PLACES:
        start -= 1
    while section[end + 1 : end + 2] and (section[end + 1] in _PLACES or section[end + 1].isdigit()):
        end += 1
    below, before = "".join(section[slash + 1 : end + 1]), list(section[:start])
    if below.isdigit() and int(below):
        denominator = int(below)
        numerator = int(number * denominator + Decimal("0.5"))
    else:
        numerator, denominator = Fraction(number).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    whole, after = 0, "".join(map(_literal, section[end + 1 :]))
    if any(token in _PLACES for token in before):
        whole, numerator = divmod(numerator, denominator)
        if not numerator:
            return _whole(str(whole), before).rstrip() + after
    return f"{_whole(str(whole or ''), before)}{numerator}/{denominator}{after}"


def _moment(days: float, section: Section, from_1904: bool) -> str:
    if days < 0 and not any(token[0] == "[" and _OF_TIME.fullmatch(token) for token in section):
        raise ValueError("A date cannot be negative.")
    places = section.count("0")
    seconds, part = divmod(round(abs(days) * 86400 * 10**places), 10**places)
    # Excel counts a 29 February 1900, which never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    moment, digits = epoch + timedelta(seconds=seconds), iter(str(part).zfill(places))
    codes = [token.lower() for token in section if _OF_TIME.fullmatch(token)]
    half = "AM" if moment.hour < 12 else "PM"
    hour = (moment.hour - 1) % 12 + 1 if {"am/pm", "a/p"} & set(codes) else moment.hour
    shown, at = ["-" * (days < 0)], -1
    for token in section:
        if not _OF_TIME.fullmatch(token):
            shown.append(next(digits) if token == "0" else _literal(token))
            continue
        at += 1
        code, width = codes[at], len(codes[at].strip("[]"))
        is_minute = (at and "h" in codes[at - 1]) or "s" in "".join(codes[at + 1 : at + 2])
        if code[0] == "a":
            shown.append(half if code == "am/pm" else half[0])
        elif code[0] == "[":
            shown.append(f"{seconds // {'h': 3600, 'm': 60}.get(code[1], 1):0{width}}")
        elif code[0] == "y":
            shown.append(f"{moment.year}" if width > 2 else f"{moment.year % 100:02}")
        elif code[0] in "md" and width > 2:
            names, number = (_MONTHS, moment.month - 1) if code[0] == "m" else (_DAYS, moment.weekday())
            shown.append(names.split()[number][: {"mmm": 3, "ddd": 3, "mmmmm": 1}.get(code)])
        else:
            month = moment.minute if is_minute else moment.month
            number = {"d": moment.day, "m": month, "h": hour, "s": moment.second}[code[0]]
            shown.append(f"{number:0{min(width, 2)}}")
    return "".join(shown)
