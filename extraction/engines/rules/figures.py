"""What stands round a number and may belong to it: a sign, brackets, a range, or the rest of the number.

A grammar that fails on a whole number often matches its tail, as the `16%` of `5/16%`. Such a span has a
value that looks sound, so each of these checks sends it to review with the whole as an alternative.
"""

import re

from extraction.engines.rules.proposal import Proposal, before, inside_number
from extraction.values.languages import ENGLISH, in_any_language
from extraction.values.minus import MINUS_WORD
from extraction.values.money import CODE, SIGNS
from extraction.values.numbers import FIGURE, IN_WORDS, NUMBER, SCALE, TO, grammar
from extraction.values.settling import languages_of
from extraction.values.translation import key_of, one_of_these

YEAR = re.compile(r"(?:19|20)\d\d")

_IN_BRACKETS = "Accounts put a negative number in brackets."

_LEADING_POINT = re.compile(r"(?<![\w.%)\]])(?<!\./)\.\d")
_LEADING_ZERO = re.compile(r"0\d")
_SPACED_DIGITS = re.compile(r"\d (?=\d{3})")
_LEAD = re.compile(r"(:|\b[^\W\d_]+)[\x20\t]\Z")
_GROUPED = re.compile(r"\d{1,3} \d{3}")
# A sign straight after a figure is that figure's. A code is a currency for certain only before cents.
_CURRENCY_BEFORE = re.compile(rf"(?:(?<!\d)(?<!\d\s)[{SIGNS}]\x20|[{SIGNS}])\Z")
_CODE_BEFORE = grammar(rf"(?<!\d\s)\b{CODE}\x20?\Z")
_WITH_CENTS = re.compile(r"[\d,.]{1,18}[.,]\d\d(?!\d)")
_SIGN = grammar(rf"(?<![\w%)\]/+–{SIGNS}-])(?:[-−–+]|−\x20|(?:minus|negative) )\Z|(?<=–)[-−]\Z")
_MINUS_WORD = grammar(rf"(?<![\w./+-]){MINUS_WORD}\Z")
_NOT_MINUS = grammar(rf"\b{one_of_these(in_any_language('not_minus'))} \Z")  # As in "au moins".
_BULLET = re.compile(r"(?:(?:\A|\n)[ \t]*-|:-|–|− |\+\s*-)\Z")
_DASH_APART = re.compile(r"(?<![\w-])(?:[-–][^\S\n]{1,8}|[-–−]\x20{0,16}\|\x20{0,16})\Z")
# Japanese and Korean spell a minus out, and the mark of a long vowel is often typed for one.
_UNSPACED_MINUS = re.compile(r"(?:マイナス|마이너스|(?<![ァ-ヶ])ー)\x20?\Z")
_DASHED_LINE = re.compile(r"^[ \t]*[-–][ \t]+\S", re.MULTILINE)
_LIST_REACH = 300  # How far from a bullet the next one of its list may stand.
_LONG_DASH = re.compile(r"(?:—|--)\x20?\Z")
# A minus after its figure, or the Soll and Haben of a German statement.
_MARK_APART = re.compile(r"\x20[-−–SH](?=\x20*(?:[\t\r\n]|\Z))")
_LAST_MINUS = re.compile(r"(?:(?<=\d,\d\d)|(?<=,\d\d\s€)|(?<=,\d\d€))-(?=\x20*(?:[\t\r\n]|\Z))")
_ENDS_A_LABEL = grammar(
    r"(?<!\bof|\bby|\bto|\bat|\bis)(?<!\bwas|\bare|\band)(?<!\bfrom|\bwere)(?<=[\w%).\"”*])\x20"
)
_MAY_BE_NEGATIVE = grammar(
    r"\b(?:rebate|refund|discount|credit|voucher|coupon|promo|less\b|adjust|correct|revers|return|waive|deduct"
    r"|reduc|sav(?:ing|ed)|loss|balance|net\b|change|growth|variance|differen|profit|margin|round|rabat|remise)"
)
_CHARGE = grammar(
    r"\b(?:fee|price|cost|charge|rent|rate|fare|salary|wage|premium|ticket|budget|total|due|tuition|fine)s?\W*\Z"
)
_GOES_ON = grammar(r"\x20(?:~\x20|(?:each|per|an?|for|in|is|was|and|or|plus)\x20)|\x20each\b|/[a-z]")
_LINE_START = re.compile(r"(?:\A|\n)[ \t]*\Z")
_THEN_WORDS = re.compile(r" [^\W\d]")
_IN_A_COLUMN = grammar(
    r"(?:\A|[\n\t|:%)]|\x20\x20|[.,]\d{1,3}|\b(?:of|was|were|is|to|by|and|or|from|income|loss|total|net|change))\x20?\(\s{0,3}\Z"
)
_COUNT = re.compile(r"\d\x20?\Z")  # As in "12 (40%)".
# Money in brackets is plainly positive only where it says another amount again, as in "$9m (£5m)".
_RESTATED = grammar(rf"(?:[{SIGNS}]{FIGURE}(?: ?[a-z]{{1,8}})?|\b(?:dollars|euros|pounds|yen))\x20\Z")
_OPENED = re.compile(r"\(\s{0,3}\Z")
_CLOSED = grammar(rf"\s{{0,8}}\)(?: {SCALE})?")
_ENDS_A_CELL = re.compile(rf"\x20?(?:[\r\n\t|]|\x20\x20|\(?[{SIGNS}\d]|\Z)")

_RANGE_JOIN = grammar(r"(?:~|\b(?:to|or|and)) ?\Z")
_LOW_END = grammar(rf"(?<![\w.,/-])(?P<between>between )?(?P<low>{NUMBER})(?(between) and |{TO})\Z")
_ONE_END = rf"(?:[{SIGNS}]{FIGURE}(?:k|m|bn)?|{FIGURE}\x20?[%{SIGNS}])"
_DASH_THEN_END = grammar(rf"(?:~|\x20~\x20){_ONE_END}(?: {SCALE})?")
_END_THEN_DASH = grammar(rf"(?<![\w.,]){_ONE_END}(?:~|\x20~\x20)\Z")

_MAY_LEAN = re.compile(r"[\d.,/:^±-]\s?\Z|\b(?:of|and|or) \Z")
_LEANS_ON = grammar(
    rf"(?<![\w.,])(?:(?:{FIGURE}/){{1,4}}|{FIGURE}(?::|e~|(?: ?[x×] ?10)?\^| ?(?:±|\+/-) ?|\x20[.,]\x20)"
    rf"|(?:{FIGURE}, ){{1,4}}{FIGURE},? (?:and|or) |o\.)\Z"
)
_BROKEN_GROUP = re.compile(r"(?<![\w.,])\d{1,3}(?:,\d{3}){0,3}[,.]\s{1,2}\Z")
_SHARE_OF = grammar(r"(?<![\w.,])(?:0?\.\d{1,4}|\d\d?/\d{1,3}(?:ths?)?) of \Z")
_ONE = re.compile(r"1(?![\d.,])|one\b", re.IGNORECASE)
_WORDS_BEFORE = grammar(rf"\b(?:{IN_WORDS}|{FIGURE} {SCALE}|point)(?:\x20|~)\Z")
_SCALE_BEFORE = grammar(rf"(?<![\w.,{SIGNS}]){FIGURE} {SCALE}\x20\Z")


def number_start(text: str, at: int) -> int | None:
    """Where a number whose first digit or word is here starts. None if it goes on from something else."""
    if not at:
        return at
    if inside_number(text, at) or (text[at - 1].isalpha() and _GROUPED.match(text, at)):
        return None  # The 12 of "B12 500 mcg" is part of a name.
    return at - 1 if text[at - 1] == "." and _LEADING_POINT.match(text, at - 1) else at


def is_price(text: str, at: int) -> bool:
    """Whether the figure here has a currency before it, so that it is no day, dose or length of time."""
    if before(_CURRENCY_BEFORE, text, at, 2):
        return True
    return bool(_WITH_CENTS.match(text, at) and before(_CODE_BEFORE, text, at, 4))


def follows_a_figure(text: str, at: int) -> bool:
    return bool(before(_COUNT, text, at, 2))


def take_last_minus(text: str, found: Proposal) -> None:
    """Where cents follow a comma, accounts put a minus after them: `12,50-`."""
    if _LAST_MINUS.match(text, found.end):
        found.end += 1


def offer_whole_number(text: str, found: Proposal) -> None:
    start, head = found.start, None
    if _LEADING_ZERO.match(text, start):
        found.sure, found.note = min(found.sure, 0.7), "A whole number seldom starts with a zero."
    if text[start].isalpha():
        head = before(_WORDS_BEFORE, text, start, 40)
    elif text[max(0, start - 4) : start].lower() in ("ion ", "and "):
        head = before(_SCALE_BEFORE, text, start)
    if not head and before(_MAY_LEAN, text, start, 4):
        head = (
            before(_LEANS_ON, text, start, 40)
            or (before(_BROKEN_GROUP, text, start) if text.startswith("00", start) else None)
            or (before(_SHARE_OF, text, start) if _ONE.match(text, start) else None)
        )
    if head:
        found.note = found.note or "The number may start earlier."
        found.offer(0.4, "Includes the number before it.", start=head.start())


def low_end(text: str, at: int) -> re.Match[str] | None:
    """The bare number that opens a range, as the 10 of `10 to 12%`."""
    low = before(_RANGE_JOIN, text, at, 6) and before(_LOW_END, text, at, 40)
    return low if low and not YEAR.fullmatch(low["low"]) else None


def offer_range(text: str, found: Proposal) -> None:
    if low := low_end(text, found.start):
        found.note = "It ends a range."
        found.offer(0.4, "The whole range.", start=low.start("low"))


def offer_other_end(text: str, found: Proposal) -> None:
    """Both ends of `20%–25%` have a sign, so each is a span."""
    if high := _DASH_THEN_END.match(text, found.end):
        found.note = found.note or "It starts a range."
        found.offer(0.3, "The whole range.", end=high.end())
    elif before(_RANGE_JOIN, text, found.start, 2) and (low := before(_END_THEN_DASH, text, found.start)):
        found.note = found.note or "It ends a range."
        found.offer(0.3, "The whole range.", start=low.start())


def offer_split(text: str, found: Proposal, sign_first: bool = False, mostly_small: bool = False) -> None:
    """A space inside a figure may group its thousands, or part two columns of a table."""
    if not (space := _SPACED_DIGITS.search(text, found.start, found.end)):
        return
    if not mostly_small and _is_led_by_its_language(text, found.start):
        return
    reason = "The space may part two numbers."
    if sign_first:
        found.offer(0.3, reason, end=space.start() + 1)
    elif mostly_small and text[space.end()] != "0" and _GROUPED.match(text, found.start):
        whole, found.start = found.start, space.end()
        found.offer(0.2, "The space may group the thousands of one number.", start=whole)
    else:
        found.offer(0.12, reason, start=space.end())


def _is_led_by_its_language(text: str, at: int) -> bool:
    """Outside English, spaces often group thousands. After a colon or a common word, no column has begun."""
    if not (languages := languages_of(text)) or ENGLISH in languages or not (lead := before(_LEAD, text, at)):
        return False
    return lead[1] == ":" or any(lead[1].lower() in language.common_words for language in languages)


def take_sign(text: str, found: Proposal, is_money: bool = False) -> None:
    unsigned = found.start
    if any(rival.start < unsigned for rival in found.rivals):
        return
    if sign := before(_SIGN, text, unsigned, 10):
        found.start = sign.start()
        if before(_BULLET, text, unsigned):
            found.offer(0.4, "The dash may be punctuation, not a minus sign.", start=unsigned)
    elif word := _minus_word(text, unsigned):
        found.start = word.start()
        if "\t" in word[0] or "\n" in word[0]:  # A table may have `./.` for an empty cell.
            found.offer(0.4, "The minus may not belong to this number.", start=unsigned)
    elif dash := _minus_apart(text, found, is_money):
        found.offer(0.4, "The dash may be a minus sign.", start=dash.start())
    elif is_money and (mark := _MARK_APART.match(text, found.end)):
        found.offer(0.4, "Includes the mark, which may change the sign.", end=mark.end())
    elif is_money and text.endswith("<", 0, unsigned) and text.startswith(">", found.end):
        found.note = found.note or _IN_BRACKETS
        found.offer(0.4, "Includes the brackets.", unsigned - 1, found.end + 1)
    elif (
        (opener := before(_OPENED, text, unsigned, 4))
        and (closer := _CLOSED.match(text, found.end))
        and (
            before(_IN_A_COLUMN, text, unsigned, 14)
            or closer[0] != ")"
            or (is_money and not before(_RESTATED, text, opener.start(), 30))
            or (not before(_COUNT, text, opener.start(), 2) and _ENDS_A_CELL.match(text, closer.end()))
        )
    ):
        found.note = found.note or _IN_BRACKETS
        found.offer(0.4, "Includes the brackets.", opener.start(), closer.end())


def _minus_word(text: str, at: int) -> re.Match[str] | None:
    """Another language's minus. A word that has other meanings counts only in a text of its own language."""
    word = before(_MINUS_WORD, text, at)
    if not word or before(_NOT_MINUS, text, at, 40):
        return None
    if word["maybe"] and not any(key_of(word["maybe"]) in own.maybe_minus for own in languages_of(text)):
        return None
    return word


def _minus_apart(text: str, found: Proposal, is_money: bool) -> re.Match[str] | None:
    """A dash that stands apart from the figure, and may still be its sign."""
    if dash := before(_DASH_APART, text, found.start, 34):
        return None if _is_punctuation(text, dash.start(), found.end, is_money) else dash
    if minus := before(_UNSPACED_MINUS, text, found.start, 5):
        return minus
    dash = before(_LONG_DASH, text, found.start, 3)
    return dash if dash and _MAY_BE_NEGATIVE.search(_label(text, dash.start())) else None


def _is_punctuation(text: str, dash: int, end: int, is_money: bool) -> bool:
    """A spaced dash is no minus sign as a bullet in a list, or after a charge: `Fee - $5`."""
    if before(_LINE_START, text, dash):
        return _is_bullet(text, dash, end)
    if not _ENDS_A_LABEL.match(text, dash - 1):
        return False
    label = _label(text, dash)
    if _MAY_BE_NEGATIVE.search(label):
        return False
    return not is_money or bool(_CHARGE.search(label) or _GOES_ON.match(text, end))


def _is_bullet(text: str, dash: int, end: int) -> bool:
    """A list has more than one dashed line, and a line such as `- $5 coupon` may be a deduction in any."""
    words = text[end : end + 40].partition("\n")[0]
    if not _THEN_WORDS.match(words) or _MAY_BE_NEGATIVE.search(words):
        return False
    return len(_DASHED_LINE.findall(text, max(0, dash - _LIST_REACH), end + _LIST_REACH)) > 1


def _label(text: str, end: int) -> str:
    return text[max(0, end - 40) : end].rpartition("\n")[2]
