"""The ways in which a date is written, each with how often such a match is a date."""

from extraction.engines.rules.proposal import DIGITS
from extraction.values.dates import (
    MONTH,
    MONTHS,
    ORDINAL,
    ORDINALS,
    WEEKDAY,
    WEEKDAY_NAMES,
    WEEKDAYS,
)
from extraction.values.numbers import NUMBER, NUMBER_WORDS, any_of, grammar

_SEASONS = ["spring", "summer", "autumn", "fall", "winter"]
_POINTERS = ["this", "last", "next", "that", "the", "a", "an", "several", "many", "some"]
_DAYS = ["today", "tomorrow", "yesterday", "tonight"]
_FEASTS = ["christmas", "easter", "thanksgiving", "halloween"]
_SPANS = ["day", "week", "month", "year", "decade"]
FIRST_WORDS = frozenset(
    {DIGITS, *MONTHS, *WEEKDAYS, *NUMBER_WORDS, *_POINTERS, *_DAYS, *_FEASTS, "q", "h", "fy", "fiscal", "ad"}
    | {word for word in ORDINALS if word.isalpha()}
    | {word + plural for word in _SEASONS for plural in ("", "s")}
    | {word + "s" for word in _SPANS}
)
# The commonest first words start a date only before a word that begins in one of these ways.
_AFTER_THE = "same following next previous past last coming end beginning start day"
_AFTER_THIS = "same past coming fiscal financial calendar quarter century morning afternoon evening night"
FIRST_PAIRS = frozenset(
    {f"the {word}" for word in _AFTER_THE.split()}
    | {f"{a} {b}" for a in ("this", "that") for b in (*_AFTER_THIS.split(), *_SPANS, *_SEASONS)}
    | {f"this {word}" for word in (*MONTHS, *WEEKDAYS)}
)

YEAR = r"(?:(?:1\d|2[01])\d\d(?!\d|[.,]\d{3}|\.\d))"
_ERA = r"(?-i:B\.?C\.?E\b|B\.C\.|BC\b|A\.D\.|AD\b|C\.E\.|CE\b)"
AND_YEAR = rf"(?:(?: ?, ?| (?:of )?)(?:{YEAR}|['’]\d\d\b|\d{{1,4}} {_ERA}))"
DAY = rf"(?:{ORDINAL}|[0-3]?\d(?!\d))"
_DAY_RANGE = rf"{DAY}(?:(?: ?~ ?| to | through ){DAY}(?! {MONTH} ?~))??"
_SEASON = rf"{any_of(_SEASONS)}\b"
_FULL_WEEKDAY = rf"{any_of(WEEKDAY_NAMES)}\b"
_PERIOD = (
    rf"(?:(?:(?:fiscal|financial|calendar) )?(?:year|quarter)|weekend|week|month|decade|century|{_SEASON})\b"
)
PART_OF_DAY = r"(?:morning|afternoon|evening|night)\b"
_SOME = rf"(?:{NUMBER}|(?:a )?few|a couple(?: of)?|several|many|some|an?)"
_UNITS = rf"(?:{any_of(_SPANS)}s?|century|centuries)\b"
_ON_WEEKDAY = rf"(?:{WEEKDAY}\.?,? (?:the )?)?"

# Each kind with how often such a match is a date. The first kind that matches is taken.
KINDS = {
    "day": (
        0.99,
        rf"{_ON_WEEKDAY}(?:{_DAY_RANGE}(?: day)?(?: of)? {MONTH}(?:{AND_YEAR}| [1-9]\d\d\b(?=[).;]))"
        rf"|{MONTH}(?: |(?<=\.))(?:the )?{_DAY_RANGE}{AND_YEAR}"
        rf"|\d\d?(?P<mark>[-/]?){any_of(MONTHS)}(?P=mark)(?:{YEAR}|\d\d\b)|{MONTH}-\d\d?-{YEAR})"
        rf"|{YEAR}\x20{MONTH}\x20[0-3]?\d(?=[.;)]?(?:\Z|\n)|[.;)]\s)"
        r"|\d{4}\x20?[年년](?:\x20?\d\d?\x20?[月월](?:\x20?\d\d?\x20?[日号일])?)?",
    ),
    "numeric": (
        0.99,
        rf"(?:{WEEKDAY},? )?(?:(?:1\d|2[01])\d\d(?P<a>[-/.])(?:\d\d?|{MONTH})(?P=a)\d\d?"
        rf"|\d\d?(?P<b>[-/.])\d\d?(?P=b){YEAR}|[0-3]?\d/[0-3]?\d/\d\d|[0-3]\d(?P<c>[-.])[0-3]\d(?P=c)\d\d"
        rf"|[0-3]?\d(?P<d>\.\x20|\x20/\x20)[0-3]?\d(?P=d){YEAR}"
        r"|(?:0\d|1[0-2])/(?:19|20)\d\d)(?!\d)",
    ),
    "month": (0.98, rf"{MONTH}(?:{AND_YEAR}|-{YEAR}| of [1-9]\d\d\b)"),
    "short_month": (0.8, rf"(?-i:(?=[A-Z])){MONTH}-\d\d(?![\w-])"),
    "yearless": (
        0.96,
        rf"{_ON_WEEKDAY}(?:{_DAY_RANGE}(?: day)?(?: of)? {MONTH}"
        rf"|{MONTH} (?:the )?{DAY}(?:~{DAY}(?! {MONTH}))?(?![\w%]|[.,:]\d))",
    ),
    "quarter": (
        0.97,
        rf"(?:(?-i:Q[1-4]|H[12]),?|{ORDINAL}(?: |~)(?:fiscal )?(?:quarter|half)(?: of)?) (?:fiscal "
        rf"(?:year )?|FY ?)?{YEAR}"
        rf"|(?:(?-i:Q[1-4] )?(?-i:FY) ?(?:{YEAR}|\d\d\b)|fiscal (?:year )?{YEAR})(?:[-/]\d\d\b)?",
    ),
    "short_quarter": (
        0.95,
        rf"(?-i:[1-4]Q|[12]H)(?:\x20?{YEAR}|['’]?\d\d\b)|(?-i:Q[1-4]|H[12])(?:\x20?['’]\d\d\b|[-/]{YEAR})",
    ),
    "year_first": (0.97, rf"{YEAR}[-\x20]?(?-i:Q[1-4]|H[12])\b"),
    "decade": (0.97, r"(?:1\d|20)\d0['’]?s\b|(?<=['’])\d0s\b|(?<=the\x20)[2-9]0s\b"),
    "century": (0.97, rf"{ORDINAL}(?: |~)(?:century|centuries|millennium)\b(?: {_ERA})?"),
    "era": (0.97, rf"\d{{1,2}},\d{{3}} {_ERA}|\d{{1,5}} ?{_ERA}|(?-i:AD|A\.D\.) \d{{1,4}}\b"),
    "season": (0.95, rf"{_SEASON} (?:of )?{YEAR}(?: ?~ ?\d{{2,4}}\b)?"),
    "shifted": (
        0.9,
        rf"(?:{_SOME} (?:{_UNITS}|hours)|{any_of(_SPANS)}s) (?:ago|later|earlier|from now)\b(?! than)",
    ),
    "year": (0.97, YEAR),
    "named": (0.95, rf"the day (?:after tomorrow|before yesterday)\b|{any_of(_DAYS)}\b"),
    "pointed": (
        0.93,
        rf"(?:this|(?<!the\s)(?:last|next)|this (?:past|coming)) (?:{_PERIOD}|{_FULL_WEEKDAY}|(?-i:"
        rf"(?=[A-Z])){MONTH}(?! ?\d))"
        rf"|(?:this|last) {PART_OF_DAY}",
    ),
    "relative": (
        0.7,
        rf"(?:that(?: same)?|the (?:same|following|next|previous|past|last|coming)) (?:{_PERIOD}|day\b"
        rf"|{PART_OF_DAY})(?! of)"
        rf"|the (?:past|last|next|coming) (?:{_SOME} {_UNITS}|{any_of(_SPANS)}s\b)"
        rf"|the (?:end|beginning|start) of (?:the|this|next|last) {_PERIOD}",
    ),
    "weekday": (0.95, rf"(?-i:(?=[A-Z])){_FULL_WEEKDAY}"),
    "month_alone": (0.9, rf"(?-i:(?=[A-Z][a-z]{{2}})){MONTH}"),
    "season_alone": (0.6, rf"{any_of(_SEASONS)}s?\b"),
    "feast": (0.6, rf"(?-i:(?=[A-Z])){any_of(_FEASTS)}(?: (?:day|eve|sunday|monday))?\b(?! (?-i:[A-Z]))"),
    "range_end": (0.8, r"(?:(?<=[12]\d{3}\x20[-–]\x20)|(?<=[12]\d{3}–))\d\d(?=[).,;]\D)"),
    "early_year": (0.6, r"(?:(?<=\bin\x20)|(?<=\bc\.\x20)|(?<=circa\x20))[1-9]\d\d(?<!00)(?=[,.)]\s|\x20–)"),
    "short": (
        0.7,
        r"(?:(?<=\bon\x20)|(?<=\bdue\x20|\bf/u\x20)|(?<=since\x20|until\x20|dated\x20))[0-3]?\d/[0-3]?\d(?![\d/])",
    ),
}
# A look at the first characters spares most kinds a try.
_OPENINGS = {
    kind: opening
    for opening, kinds in {
        r"(?!\d)": "month short_month season named pointed relative weekday month_alone season_alone feast",
        r"(?=\d)": "year_first decade year range_end early_year short",
        r"(?!\d{3}|\d\d?[.,)]\d)": "yearless quarter century",
        r"(?!\d{3}(?!\d)|\d\d?[.,)]\d)": "day",
        r"(?=[\dmtwfs])": "numeric",
        r"(?=\d|a)": "era",
        r"(?=[\dqh])": "short_quarter",
        r"(?!\d{1,15}+[.,;)]\s)": "shifted",
    }.items()
    for kind in kinds.split()
}
DATE = grammar(
    "|".join(f"{_OPENINGS.get(kind, '')}(?P<{kind}>{pattern})" for kind, (_, pattern) in KINDS.items())
)

# Most numbers are plainly no date: decimals, a price, an hour, a section's number, or one before some word.
NO_DATE = grammar(
    r"(?<=\d[.:])|(?<=\$)|\d{6}|\d{1,4}+[ap]m?\b|\d{1,3}+\x20\$"
    r"|(?<![-–]\x20)(?<!in\x20|c\.\x20|ca\x20)(?<!–)\d{1,3}+(?:\.\d{1,3}+)?+"
    rf"(?:[%):;]|\x20(?=[a-z])(?!{any_of([*MONTHS, *_SPANS, *NUMBER_WORDS])}"
    r"|(?:of|to|through|and)\b|hour|centur|lac|milliard|b\.?c|a\.?d|c\.?e))"
)
