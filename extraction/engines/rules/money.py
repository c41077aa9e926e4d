"""Amounts of money, with the currency before or after the number."""

import re

from extraction.engines.rules import figures
from extraction.engines.rules.neighbours import UNSPACED
from extraction.engines.rules.proposal import Proposal, before, inside_code
from extraction.values import money
from extraction.values.numbers import FIGURE, SCALE, grammar

_SIGN_FIRST = grammar(money.SIGN_FIRST)
_AMOUNT_FIRST = grammar(money.AMOUNT_FIRST)
_BRACKETED = re.compile(r"\s{0,3}\( ?([^()]{3,150}?) ?\)")
_SCALE_WORD = grammar(rf" (?:{SCALE}|[mbk])\Z")
_UP_TO = grammar(rf"(?:~| to |\x20~\x20){FIGURE}(?: {SCALE}|(?:k|m|bn)\b)?(?! ?%|[\w/])")
_UP_TO_SCALED = grammar(rf"(?: ?~ ?| to | and | or )[{money.SIGNS}]?{FIGURE} {SCALE}")
_MORE_DIGITS = re.compile(
    r"(?:[.,]\d{1,15}){1,5}|(?<!\d{4})(?<!,\d{3})(?<!\.\d\d)(?: ?, \d{3}\b){1,4}| \. \d+"
)
_RUNS_ON = grammar(
    rf"(?-i:[A-Za-z][A-Za-z0-9]{{0,12}})|(?:\x20|~)(?-i:[bm]|T|L)\b(?![.'’-])"
    rf"| (?:and )?\d\d? cents\b| {SCALE}"
)
_CREDIT_MARK = re.compile(
    r"(?<![.,])-(?=\s|\Z)(?! ?[$£€\d]| (?:and|to|or) )| ?(?:CR|DR|Cr|Dr)\b(?!\.? [A-Z][a-z])"
)
_COUNTRY_AFTER = grammar(rf"\x20(?:\({money.COUNTRY}\)|(?=(?-i:[A-Z])){money.COUNTRY}(?!\w| ?[$\d]))")
_COUNTRY_BEFORE = grammar(rf"\b(?:(?-i:[A-Z]{{1,3}})|\d{{1,6}}|(?=(?-i:[A-Z])){money.COUNTRY}\x20)\Z")
_NEXT_FIGURE = grammar(rf"[\x20\t]{{0,12}}+(?P<figure>\(?~?{FIGURE})[\x20\t]{{0,12}}+")
_CURRENCY = grammar(money.SIGN_OR_CODE)
_WEIGHT = grammar(r"\b(?:weigh|lost|lose|loss|gain|heav|lb|kg|ounce)|pounds? (?:of|per square)\b")
_ALSO_A_WORD = frozenset(
    {"won", "rand", "dong", "sterling", "buck", "try", "pen", "mad", "php", "sar", "cop"}
)
# Most codes are also the name of something with a grade or a score, as in "INR 2.5".
_ONLY_MONEY = frozenset({"usd", "eur", "gbp", "rs"})
_SCORE = re.compile(r"\d(?:\.\d)?")
_VARIABLE = re.compile(r"\$\d")
_IN_CODE = re.compile(r"[`{}=\\_^]|[\"']\$\d[\"']|\$[a-z(@?]|\d\$|\b(?:echo|SELECT|WHERE|VALUES)\b")
# With no spaces, 港币500元 is in Hong Kong dollars, 第3元素 is an element, and 5m円形 is a circle.
_MAY_BEGIN_A_WORD = re.compile(r"[\d万亿]元|[a-z]円")
_LONGEST_ROW = 12


def find_money(text: str, at: int) -> Proposal | None:
    match = _SIGN_FIRST.match(text, at)
    is_inside_word = text[at - 1 : at].isalpha() and not UNSPACED.match(text, at - 1)
    if not match and not is_inside_word and (start := figures.number_start(text, at)) is not None:
        match = _AMOUNT_FIRST.match(text, start)
    if not match or (match["unit"].isalpha() and inside_code(text, match.start(), len(text))):
        return None
    found = Proposal(*match.span())
    sign_first = match.re is _SIGN_FIRST
    if not _weigh(text, found, match) or not (sign_first or _owns_unit(text, found, match)):
        return None
    figures.take_last_minus(text, found)
    _offer_ends(text, found, match)
    if sign_first:
        _offer_country(text, found, match["unit"])
    else:
        figures.offer_range(text, found)
        figures.offer_whole_number(text, found)
    figures.offer_other_end(text, found)
    figures.offer_split(text, found, sign_first)
    figures.take_sign(text, found, is_money=True)
    return found


def is_english_amount(written: str) -> bool:
    return bool(_AMOUNT_FIRST.fullmatch(written) or _SIGN_FIRST.fullmatch(written))


def _weigh(text: str, found: Proposal, match: re.Match[str]) -> bool:
    """Lower the confidence of a unit that has other uses. False where it plainly has one of those."""
    unit, amount = match["unit"].lower(), match["amount"]
    is_plain_price = match.re is _SIGN_FIRST and (unit in ("usd", "eur") or not unit.isalpha())
    beside_year = unit[0].isalpha() and figures.YEAR.fullmatch(amount) and not is_plain_price
    if unit in _ALSO_A_WORD or beside_year:
        if match["unit"].islower() and unit in _ALSO_A_WORD and (amount.isdigit() or len(amount) < 6):
            return False
        found.sure, found.note = 0.7, f"“{match['unit']}” may not be a currency here."
    elif unit.isalpha() and unit not in _ONLY_MONEY and match.re is _SIGN_FIRST and _SCORE.fullmatch(amount):
        found.sure, found.note = 0.7, f"“{match['unit']}” may not be a currency here."
    elif _VARIABLE.fullmatch(match[0]) and _IN_CODE.search(text, max(0, found.start - 40), found.end + 40):
        found.sure, found.note = 0.7, "It may be a variable in a program or a formula."
    elif _MAY_BEGIN_A_WORD.search(match[0]) and found.start and UNSPACED.match(text, found.start - 1):
        found.sure, found.note = 0.7, f"The words around “{unit}” may make it another currency, or none."
    elif unit in ("pound", "pounds"):
        if _WEIGHT.search(text, max(0, found.start - 40), found.end + 12):
            return False
        found.sure, found.note = 0.7, "Pounds may be a weight."
    return unit != "p" or amount not in ("480", "720", "1080", "2160")


def _owns_unit(text: str, found: Proposal, match: re.Match[str]) -> bool:
    """In a table's row a currency may stand between two numbers. How the row ends says whose it is."""
    unit, amount = match["unit"], match["amount"]
    has_cents = match["change"] and match.end("change") < match.end()
    if has_cents or not (rival := _SIGN_FIRST.match(text, match.start("unit"))):
        return True
    end = match.end("unit")
    if not _NEXT_FIGURE.match(text, end):
        return True
    for _ in range(_LONGEST_ROW):
        if not (following := _NEXT_FIGURE.match(text, end)):
            return True
        if not (currency := _CURRENCY.match(text, following.end())):
            break
        end = currency.end()
    is_count, rival_is_count = amount.isdigit(), rival["amount"].isdigit()
    if (
        unit in "$£"
        or "\n" in match[0]
        or (is_count and (not rival_is_count or figures.YEAR.fullmatch(amount)))
    ):
        return False
    if is_count or not rival_is_count:
        found.offer(0.4, "The currency may belong to the next number.", *rival.span())
    return True


def _offer_ends(text: str, found: Proposal, match: re.Match[str]) -> None:
    sign_first, in_words = match.re is _SIGN_FIRST, match["amount"][0].isalpha()
    if again := _said_again(text, found.end, in_words):
        found.end = again.end()
        in_figures, spelled = (again.span(1), match.span()) if in_words else (match.span(), again.span(1))
        found.offer(0.2, "Only the amount in figures.", *in_figures)
        found.offer(0.1, "Only the amount in words.", *spelled)
    elif sign_first and (scale := before(_SCALE_WORD, text, found.end)):
        found.note = "A scale word follows the figure."
        found.offer(0.12, f"Only the figure, without “{scale[0].strip()}”.", end=scale.start())
    elif sign_first and (high := _UP_TO.match(text, found.end) or _UP_TO_SCALED.match(text, found.end)):
        found.note = "It starts a range, and may share its scale."
        found.offer(0.35, "The whole range.", end=high.end())
    elif rest := _MORE_DIGITS.match(text, found.end) if text[found.end - 1].isdigit() else None:
        found.note = "The figure runs on, and may be mistyped."
        found.offer(0.4, "Includes the digits that follow.", end=rest.end())
    elif mark := _CREDIT_MARK.match(text, found.end):
        found.note = "A mark of credit or debit follows."
        found.offer(0.4, "Includes the mark, which may change the sign.", end=mark.end())
    elif sign_first and (rest := _RUNS_ON.match(text, found.end)):
        found.note = "What follows may change the amount."
        found.offer(0.4, "Includes what follows.", end=rest.end())


def _said_again(text: str, at: int, in_words: bool) -> re.Match[str] | None:
    """The brackets after an amount, if they hold one in figures after words, or in words after figures."""
    if again := _BRACKETED.match(text, at):
        inner = _SIGN_FIRST.fullmatch(again[1]) or _AMOUNT_FIRST.fullmatch(again[1])
        if inner and inner["amount"][0].isalpha() != in_words:
            return again
    return None


def _offer_country(text: str, found: Proposal, unit: str) -> None:
    """A bare sign takes the project's currency, which is wrong if the text names another."""
    reason = "Includes what may name the currency."
    if unit.lower() == "c $":
        found.offer(0.4, "The letter may not name the currency.", start=found.start + 2)
    elif len(unit) > 1:
        return
    elif (country := before(_COUNTRY_BEFORE, text, found.start, 16)) and (
        unit == "€" if country[0].isdigit() else unit != "€"
    ):
        found.offer(0.4, reason, start=country.start())
    elif unit == "$" and (country := _COUNTRY_AFTER.match(text, found.end)):
        found.offer(0.4, reason, end=country.end())
