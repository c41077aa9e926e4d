"""Percentages, as `12.5%` or `10-15%`."""

from extraction.labels import Conventions
from extraction.values.meaning import UNREAD, Reading, one_of
from extraction.values.minus import read_signed
from extraction.values.numbers import FIGURE, FRACTION, IN_WORDS, NUMBER, TO, grammar, plain, read_numbers

UNIT = (
    r"(?:[^\S\r\n]{0,3}[%％](?:~?points?\b)?|(?<=\d)(?-i:pc|\x20?pp(?:ts?)?)\b"
    r"|(?: |~)?(?:percentage(?: |~)points?|per(?:~? |~)?cent(?:age|um|s)?"
    r"|pct|basis(?: |~)points?|(?-i:bp)|bps)\b)"
)
# Loan agreements say "one-half of one percent".
SHARE_OF = (
    rf"(?:(?P<share>{FRACTION}|half|[1-9]/(?:10|16|[2-8])|0?\.\d{{1,4}}|[¼½¾⅛]) of (?=one\b|1(?![\d.,])))?"
)
AGAIN = rf"(?: ?\( ?(?P<again>{FIGURE}|{IN_WORDS}) ?(?:%|per ?cent) ?\))?"

_PERCENT = grammar(
    rf"(?:(?:about|approximately|around|roughly|nearly|between|from) )?"
    r"(?:(?P<minus>~ ?|minus |negative )|\+)?"
    rf"(?:(?P<low>{NUMBER})(?:{UNIT})?(?:{TO}| and ))??"
    rf"{SHARE_OF}(?P<amount>{NUMBER})(?P<unit>{UNIT}){AGAIN}"
)
_SIGN_INSIDE = grammar(r" ?% ?\)(?: per ?cent)?$")
# A decimal comma is likely before a spaced sign, or in the eighths in which interest is quoted.
_COMMA_OR_THOUSANDS = grammar(r"[1-9]\d?,(?:\d{3} %|(?:125|375|625|875)%)")
_THREE_DECIMALS = grammar(r"[1-9]\d?,\d{3}")


def read_percent(text: str, conventions: Conventions) -> Reading:
    return read_signed(text, lambda signed: _read_english(signed, conventions))


def _read_english(text: str, conventions: Conventions) -> Reading:
    if text.startswith("(") and ")" in text:  # Accounts put a fall in brackets.
        if text.endswith(")") and (inner := read_percent(text[1:-1].strip(), conventions)).value:
            return one_of([f"-{inner.value.lstrip('-')}", inner.value], "The brackets may mean a fall.")
        text = "-" * text.endswith("%") + text[1:].replace(")", "")
    match = _PERCENT.fullmatch(text) or _PERCENT.fullmatch(_SIGN_INSIDE.sub(")%", text))
    if not match:
        return UNREAD
    unit = match["unit"].lower()
    power = -2 if "basis" in unit or "bp" in unit else 0
    lead = "-" if match["minus"] else ""
    if low := read_numbers(match["low"] or ""):
        lead += f"{plain(low[0].scaleb(power))}-"
    amounts = read_numbers(match["share"] or match["amount"]) + read_numbers(match["again"] or "")
    question = "The words and the figures give different percentages."
    if conventions.settled.decimal_mark == "," and _THREE_DECIMALS.fullmatch(match["amount"]):
        amounts[0] /= 1000
    elif _COMMA_OR_THOUSANDS.fullmatch(match["amount"] + unit):
        amounts.insert(0, amounts[0] / 1000)
        question = "The comma may mark decimals or thousands."
    return one_of(
        (f"{lead}{plain(amount.scaleb(power))}%" for amount in amounts),
        question,
        "A difference, in percentage points." if power or "point" in unit or "pp" in unit else "",
    )
