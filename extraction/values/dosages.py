"""Doses, as an amount and a unit, then the route and the frequency if the text has them."""

import re

from extraction.labels import Conventions
from extraction.values.meaning import UNREAD, Reading, one_of
from extraction.values.numbers import FIGURE, NUMBER, TO, any_of, grammar, plain, read_measure, read_numbers


def _names(rows: str) -> dict[str, str]:
    """Each way to write a thing, mapped to the first of its row."""
    return {name.lower(): row.split("|")[0] for row in rows.split(",") for name in row.split("|")}


MEASURES = _names(
    "mg|milligram|milligramme,g|gm|gram|gramme,mcg|µg|μg|ug|microg|microgram|mug,ng|nanogram,"
    "mL|milliliter|millilitre|cc,mEq|milliequivalent,mmol|millimole,IU|i.u.|international unit,"
    "MIU|MU,units|unit|U,Gy,cGy,mCi,MBq"
)
FORMS = _names(
    "tablet|tab,capsule|cap|caplet,pill,puff,drop|gtt,spray,patch|patches,sachet,lozenge,vial,ampoule|ampule,"
    "teaspoon|tsp,tablespoon|tbsp,suppository|suppositories,dose,inhalation,injection"
)
_ROUTES = _names(
    "oral|orally|po|p.o.|by mouth|per os,intravenous|intravenously|iv|i.v.,intramuscular|intramuscularly|im|"
    "i.m.,subcutaneous|subcutaneously|sc|s.c.|sq|subq|subcut,sublingual|sublingually|sl,rectal|rectally|pr,"
    "topical|topically,inhaled|by inhalation,intrathecal|intrathecally"
)
_FREQUENCIES = _names(
    "daily|once daily|once a day|once per day|a day|per day|every day|each day|qd|q.d.|od|o.d.,"
    "twice daily|twice a day|twice per day|two times daily|two times a day|bid|b.i.d.|bd|b.d.,"
    "three times daily|three times a day|thrice daily|tid|t.i.d.|tds|t.d.s.,"
    "four times daily|four times a day|qid|q.i.d.|qds|q.d.s.,every other day|on alternate days|qod,"
    "at bedtime|at night|nightly|every night|qhs|hs|nocte,every morning|in the morning|each morning|qam|mane,"
    "every evening|in the evening|qpm,weekly|once weekly|once a week|per week|a week|every week,"
    "monthly|once monthly|once a month|every month,hourly,as needed|as required|when required|prn|p.r.n.,"
    "twice weekly|twice a week|biw,three times weekly|three times a week|tiw,once|stat,twice,"
    "every other week,before meals|before food,after meals|after food,with meals|with food,at noon"
)
_PERIOD = r"(?:hours?|hrs?|h|days?|d|weeks?|wks?|months?|minutes?|min)"
_COUNT = r"(?:\d{1,3}|one|two|three|four|five|six|eight|twelve)"
_PER = (
    rf"(?:kg|kilogram|m(?:2|²|\(2\)|\^2)|square met(?:er|re)|dose|(?:{FIGURE}\x20?)?ml|"
    rf"(?:\d\d?\x20?)?{_PERIOD})"
)
UNIT = (
    rf"(?P<unit>{any_of([*MEASURES, *FORMS])})s?(?![a-z0-9])"
    rf"(?P<per>(?:\x20?/\x20?{_PER}(?![a-z])"
    rf"| per (?:kg|kilogram|m2|square met(?:er|re)|{FIGURE}\x20?ml)\b"
    r"|(?:\x20?[·⋅∙.]\x20?|\x20)(?:(?:kg|day|d|h|min)(?:\(~1\)|\^?~1(?!\d)|⁻¹)|m(?:\(~2\)|\^?~2(?!\d)|⁻²))){0,3})"
)
AFTER_NUMBER = rf"{any_of([*MEASURES, *FORMS])}s?(?![a-z0-9])"  # The first word after the number.
AMOUNT = rf"(?:(?P<low>{NUMBER})(?P<to>{TO}|/))??(?P<amount>{NUMBER})(?: |~)?"
ROUTE = rf"{any_of(_ROUTES)}(?![a-z])"
_HOW_OFTEN = (
    rf"(?:(?:once|twice|thrice|{_COUNT}(?:{TO}{_COUNT})? ?(?:times|x))(?: |~)"
    rf"(?:daily|weekly|monthly|(?:a|per|each) {_PERIOD})"
    rf"|(?:once )?(?:every |q\.? ?){_COUNT}(?:{TO}{_COUNT})? ?{_PERIOD}|{any_of(_FREQUENCIES)})(?![a-z])"
)
FREQUENCY = rf"{_HOW_OFTEN}(?: {_HOW_OFTEN})?"

_DOSE = grammar(
    rf"{AMOUNT}{UNIT}(?:,? (?P<route>{ROUTE}))?(?:,? (?P<first>{_HOW_OFTEN})(?: (?P<second>{_HOW_OFTEN}))?)?"
)
_EVERY = re.compile(r"q\.? ?([\d-]+) ?h(?:rs?|ours?)?")
_INVERSE = grammar(r"[\x20.]+(\w+)[(^]?~(?:1|(2))\)?")  # Journals write mg/kg as mg kg-1.
_PER_NAMES = _names("day|d,h|hr|hour,min|minute,week|wk,kg|kilogram,m2|m(2)|m^2|square meter|square metre,mL")


def read_dosage(text: str, conventions: Conventions) -> Reading:
    # The full stop of "b.i.d." was taken for the end of a sentence.
    match = _DOSE.fullmatch(text) or _DOSE.fullmatch(text + ".")
    if not match:
        return UNREAD
    # In lower case the m is a thousandth, and in MIU it is a million.
    name = "mIU" if match["unit"] in ("mU", "mIU") else match["unit"].lower()
    per = re.split(r" ?/ ?| per ", _INVERSE.sub(r"/\1\2", match["per"].lower()))[1:]
    rest = "".join("/" + _PER_NAMES.get(part, part.replace("ml", "mL")) for part in per)
    if match["route"]:
        rest += " " + _ROUTES.get(match["route"].lower(), match["route"])
    for frequency in filter(None, (match["first"], match["second"])):
        rest += " " + _EVERY.sub(r"every \1 hours", _FREQUENCIES.get(frequency.lower(), frequency.lower()))
    lead = ""
    if low := read_numbers(match["low"] or ""):
        lead = plain(low[0]) + ("/" if match["to"] == "/" else "-")
    return one_of(
        (
            f"{lead}{plain(amount)} {_unit(name, many=amount > 1)}{rest}"
            for amount in read_measure(match["amount"])
        ),
        "The words and the figures give different doses."
        if "(" in match["amount"]
        else "The full stop may mark thousands or decimals.",
    )


def _unit(name: str, many: bool) -> str:
    if name not in FORMS:
        return MEASURES.get(name, name)
    form = FORMS[name]
    return {"patch": "patches", "suppository": "suppositories"}.get(form, form + "s") if many else form
