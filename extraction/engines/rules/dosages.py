"""Doses. The span is the amount and its unit; a route or a frequency after it is an alternative."""

from extraction.engines.rules import figures
from extraction.engines.rules.proposal import Proposal, before
from extraction.values import dosages
from extraction.values.numbers import FIGURE, grammar, read_number

_DOSE = grammar(dosages.AMOUNT + dosages.UNIT)
_ROUTE = grammar(rf",? {dosages.ROUTE}")
_FREQUENCY = grammar(rf",? {dosages.FREQUENCY}")
_LATER_FREQUENCY = grammar(
    r"(?: of)?(?:\x20(?!(?:and|or|but|then|with|for|was|were|is)\b)[a-z-]{2,30}){0,3}?"
    rf"(?:,? (?!(?:once|twice)\b(?! (?:a|per|daily|weekly)\b)){dosages.FREQUENCY}| \({dosages.FREQUENCY}\))"
)
_JOINED = r"(?:,? (?:to|or|and|in|then|followed by|plus) | ?(?:~|/|\+) ?)"
_NEXT_DOSE = grammar(_JOINED + dosages.AMOUNT + dosages.UNIT)
_EARLIER_DOSE = grammar(rf"(?<![\w.,]){FIGURE} ?{dosages.UNIT}{_JOINED}\Z")
_EARLIER_NUMBER = grammar(rf"(?:(?<=between\s){FIGURE} and |(?<![\w.,]){FIGURE} ?(?:[x×±]|\+/-) ?)\Z")
_BOUND = grammar(r"(?:\b(?:(?:no )?(?:less|more|greater) than|up to|at least|at most) |[<>≤≥]=? ?)\Z")
_RUNS_ON = grammar(
    r"/(?:[\d.]{1,5}\x20?)?[a-z]{1,12}(?:\(2\))?[\w²]{0,4}|\x20?[x×]\x20?\d\d?\b(?![.,]\d| ?(?:d|w|mo))"
)
_MEASURED = grammar(
    r"(?:\b(?:levels?|protein(?:uria)?|excretion|urin(?:e|ary)|(?-i:AST|ALT|ALP|GGT|LDH|CP?K)|lipase|amylase)"
    r"|(?<![a-z]\x20)\b(?:sodium|potassium|cholesterol))\b:?(?: (?:of|was|were|is|at|to))? \Z"
)
_GIVEN = grammar(
    r"\b(?:dos(?:e|ing|age)|tak(?:e|ing)|took|g[ai]v(?:e|ing)|prescri|administ|receiv|inject|infus|inhal|instil"
    r"|bolus|insulin|heparin|vitamin|ingest|transfus)"
)
_CONCENTRATION = grammar(r" ?(?:/|per\b) ?(?:[dm]?l|lit(?:er|re)|mm|mol|g|100 ?ml|km)\b|\x20?%")
_LABORATORY = grammar(r"\b(?:levels?|concentrations?|serum|plasma|clearance|output|loss|weigh\w*|e?gfr)\b")
_CLINICAL = grammar(
    r"\b(?:dos(?:e|ing|age)|tak(?:e|ing)|took|giv(?:e|ing)|prescri|administ|receiv|inject|infus|inhal"
    r"|instil|bolus"
    r"|insulin|heparin|vitamin|patient|therap|treat|medic|drug|oral|intraven|subcut|ingest|transfus|\d ?mg\b)"
)
# These measure drugs and little else. Other units need a clinical word nearby.
_DRUG_UNITS = (
    "mg",
    "millig",
    "mcg",
    "µg",
    "μg",
    "ug",
    "micro",
    "meq",
    "iu",
    "miu",
    "inter",
    "gy",
    "cgy",
    "puff",
)
_MEASURES = ("g", "gm", "gram", "ml", "cc", "milliliter", "millilitre", "mmol")


def find_dosage(text: str, at: int) -> Proposal | None:
    start = figures.number_start(text, at)
    match = None if start is None else _DOSE.match(text, start)
    if not match or _CONCENTRATION.match(text, match.end()) or match["unit"] == "G":
        return None
    if figures.is_price(text, match.start()):
        return None
    if match["low"] and text[at - 1 : at].isalpha():  # The 12 of "B12 - 500 mcg" is part of a name.
        return None
    found = Proposal(*match.span())
    unit, per = match["unit"].lower(), match["per"].lower()
    is_singular = unit in dosages.FORMS and not match[0].lower().endswith("s")
    if is_singular and match["amount"].isdigit() and int(match["amount"]) > 9:
        return None  # The number of "a 2027 dose" counts nothing.
    route = _ROUTE.match(text, found.end)
    frequency = _FREQUENCY.match(text, route.end() if route else found.end)
    if per.startswith(("/ml", "/min")) or (unit in _MEASURES and not route and not frequency):
        if _LABORATORY.search(text, max(0, at - 40), at):
            return None
        if per:
            found.sure, found.note = 0.7, "It may be a measurement, not a dose."
    is_clinical = (
        route or unit.startswith(_DRUG_UNITS) or _CLINICAL.search(text, max(0, at - 60), found.end + 40)
    )
    if not is_clinical and not (frequency and not unit.startswith("unit")):
        if unit not in _MEASURES:
            return None
        found.sure, found.note = 0.6, "Nothing nearby says that it is a dose."
    elif not (route or frequency or per or unit.startswith(_DRUG_UNITS)) and (
        unit == "dose" or not (unit in dosages.FORMS or _GIVEN.search(text, max(0, at - 40), found.end + 20))
    ):
        found.sure, found.note = 0.8, "It may be a count or a measurement, not a dose."
    elif not (route or frequency) and before(_MEASURED, text, found.start):
        found.sure, found.note = 0.7, "It may be a measurement, not a dose."
    if frequency := frequency or _LATER_FREQUENCY.match(text, route.end() if route else found.end):
        found.note = found.note or "A frequency follows."
        found.offer(
            0.3,
            "Includes the route and the frequency." if route else "Includes the frequency.",
            end=frequency.end(),
        )
    if route:
        found.note = found.note or "A route follows."
        found.offer(0.1 if frequency else 0.2, "Includes the route.", end=route.end())
    if match["low"] and match["to"].strip().isalpha():
        found.note = found.note or "It may be a range, or a change from one dose to another."
        found.offer(0.2, "Only the second amount.", start=match.start("amount"))
    elif match["low"] and match["to"] != "/" and _may_be_no_range(match["low"], match["to"], match["amount"]):
        found.note = found.note or "It may be a range, two strengths, or a dose after another number."
        found.offer(0.2, "Only the second amount.", start=match.start("amount"))
    _offer_neighbours(text, found)
    figures.offer_split(text, found, mostly_small=True)
    figures.offer_whole_number(text, found)
    return found


def _may_be_no_range(low: str, dash: str, high: str) -> bool:
    first, second = read_number(low), read_number(high)
    return len(dash) > 1 or not first or not second or not first < second <= 10 * first


def _offer_neighbours(text: str, found: Proposal) -> None:
    """An amount that leans on the words beside it may be only a piece of the dose."""
    offered = len(found.rivals)
    if following := _NEXT_DOSE.match(text, found.end):
        found.offer(0.25, "Includes the amount that follows.", end=following.end())
    elif rest := _RUNS_ON.match(text, found.end):
        found.offer(0.4, "Includes the rest of the unit.", end=rest.end())
    if earlier := before(_EARLIER_DOSE, text, found.start, 40) or before(_EARLIER_NUMBER, text, found.start):
        found.offer(0.25, "Includes the amount before it.", start=earlier.start())
    elif bound := before(_BOUND, text, found.start):
        found.offer(0.25, "Includes the words that make it a limit.", start=bound.start())
    if len(found.rivals) > offered:
        found.note = found.note or "It may be a piece of a longer dose."
