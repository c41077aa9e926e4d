"""A clause's type, from the cue phrases that it holds."""

import re
from dataclasses import dataclass

from extraction.labels import Conventions
from extraction.values.meaning import UNREAD, Reading

CLAUSE_TYPES = ("governing_law", "assignment", "termination", "renewal", "liability", "exclusivity")


@dataclass(frozen=True, slots=True)
class _Cue:
    """A key word, with what must stand before it and after it in the same sentence."""

    type: str
    strength: float  # How sure the cue makes the type.
    word: re.Pattern[str]
    before: re.Pattern[str]
    after: re.Pattern[str]


@dataclass(frozen=True, slots=True)
class Hit:
    type: str
    strength: float
    start: int
    end: int


def _cue(kind: str, strength: float, before: str, word: str, after: str = "") -> _Cue:
    """In the patterns a space is any whitespace, and `…` is a stretch of the same sentence."""

    def build(pattern: str) -> re.Pattern[str]:
        return re.compile(pattern.replace(" ", r"\s{1,40}+").replace("…", r"(?:[^.]|\.(?!\s)){0,200}?"))

    return _Cue(kind, strength, build(word), build(rf"\b(?:{before})\Z" if before else ""), build(after))


_NOT = r"(?:neither|no|nor|not|never|cannot|can['’]t|won['’]t|prohibited|restricted)\b"
_CONSENT = r"\b(?:consent|approval|permission|notice|notif)"
_THE_DEAL = r"\b(?:agreement|contract|lease|licen[cs]e|rights?|obligations?|duties|hereunder|interests?)\b"
_THIS = r"(?:this|the) (?:[\w-]+ ){0,2}(?:agreement|contract|lease|order|licen[cs]e)\b"
_PASS_ON = "transfer(?:red|able)?|delegated?|subcontract(?:ed)?|sublicensed?|novated?|sublet|subleased?"
_PASSING_ON = "assigning|transferring|delegating|subcontracting|subletting|novating"
_OWN_RIGHTS = r"\b(?:its|their|your|his|her|any) (?:\w+ )?(?:rights|obligations|duties)\b"
_TERMS = r"(?:this|these|the) (?:[\w-]+ ){0,2}(?:agreement|contract|lease|order|terms|deed|note)\b"
_APPLIED = r"(?:governed|construed|interpreted|enforced|determined)\b"
_CUES = (
    _cue("governing_law", 0.97, r"(?:governed|construed|interpreted)\b…(?<!under\sapplicable\s)", "laws?"),
    _cue(
        "governing_law",
        0.96,
        "",
        "laws?",
        rf"(?: of\b…\b(?:(?:shall|will) (?:\w+ )?(?:govern|control)|governs? {_TERMS})"
        r"| (?:shall |will )?govern(?:s|\b))",
    ),
    _cue(
        "governing_law",
        0.8,
        "",
        "laws?",
        rf"(?: of\b[^.]{{0,60}})? (?:shall |will )?appl(?:y|ies) to {_TERMS}",
    ),
    _cue(
        "governing_law",
        0.8,
        rf"{_TERMS} (?:is|are|(?:shall|will) be) subject to (?!applic|any|all)\w+ ",
        "law",
    ),
    _cue(
        "governing_law",
        0.93,
        r"(?:governing|applicable|proper) ",
        "laws?",
        r"[^.:]{0,60}\b(?:is|be) (?:that|the laws?) of",
    ),
    _cue(
        "governing_law",
        0.8,
        rf"{_THIS}[^.]{{0,60}}\b(?:subject to|made under|{_APPLIED})[^.]{{0,60}}\bthe ",
        "laws?",
        " of",
    ),
    _cue(
        "governing_law", 0.8, "", "laws?", r" of the (?:state|commonwealth|province)\b…\b(?:shall|will) apply"
    ),
    _cue(
        "governing_law",
        0.8,
        r"(?:(?:governing|applicable) |choice of )",
        "law",
        r":\s*[a-z]+\b(?![^.]{0,200}\blaws?\b)",
    ),
    _cue("governing_law", 0.8, "", "laws?", rf" (?:applicable to|governing) {_TERMS} (?:is|are|shall be)"),
    _cue("governing_law", 0.75, r"the (?:\w+ )?", "laws?", r" of (?:[\w,]+ ){1,4}(?:shall|will) apply\b"),
    _cue(
        "governing_law",
        0.75,
        r"disputes?\b…\b(?:resolved|decided|settled) (?:under|in accordance with|according to) the (?:\w+ )?",
        "laws?",
        " of",
    ),
    _cue("assignment", 0.96, rf"{_NOT}…", "assign(?:ed|able)?", rf"…\bwithout\b…{_CONSENT}"),
    _cue("assignment", 0.95, rf"{_NOT}…", "assign", rf"(?! to\b)…{_THE_DEAL}"),
    _cue("assignment", 0.94, rf"{_THIS}…{_NOT}…", "assigned|assignable"),
    _cue(
        "assignment",
        0.94,
        rf"(?:neither|none of|no rights?)\b…{_THE_DEAL}…\b(?:be|is|are) (?:\w+,? ){{0,4}}",
        "assigned|assignable",
    ),
    _cue("assignment", 0.92, "", "assign(?:ment|ed)?", r"…\b(?:void|of no (?:force|effect))\b"),
    _cue(
        "assignment",
        0.9,
        rf"{_NOT}…",
        "transfer(?:red|able)?|delegated?",
        rf"…{_THIS}…\bwithout\b…{_CONSENT}",
    ),
    _cue("assignment", 0.8, r"(?:may|right|entitled|free)\b…", "assign", rf"(?! to\b)…{_THIS}"),
    _cue("assignment", 0.8, rf"{_THIS}…\bmay (?:only )?be ", "assigned"),
    _cue("assignment", 0.8, "no ", "assignment", rf"…(?:{_CONSENT}|\bvalid|\beffective)"),
    _cue(
        "assignment",
        0.75,
        "",
        "assignment",
        rf" (?:of|by|or)\b…\b(?:requires?|without|subject to)\b…{_CONSENT}",
    ),
    _cue(
        "assignment",
        0.75,
        rf"{_THE_DEAL}[^.]{{0,50}}\b(?:is|are|be) (?:[\w-]+,? ){{0,3}}(?:non-?|not )",
        "assignable|transferable",
    ),
    _cue(
        "assignment",
        0.75,
        rf"{_THE_DEAL}[^.]{{0,50}}\b(?:is|are|be) (?:[\w-]+,? ){{0,3}}",
        "nonassignable|nontransferable",
    ),
    _cue("assignment", 0.75, rf"{_NOT}…", _PASS_ON, rf"…{_THE_DEAL}…\bwithout\b…{_CONSENT}"),
    _cue("assignment", 0.75, rf"{_THE_DEAL}…{_NOT}…", _PASS_ON, rf"…\bwithout\b…{_CONSENT}"),
    _cue("assignment", 0.75, rf"{_NOT}[^.]{{0,60}}", "transfer", rf"[^.]{{0,60}}{_THIS}"),
    _cue("assignment", 0.75, rf"{_NOT}[^.]{{0,60}}", _PASS_ON, rf"[^.]{{0,80}}{_OWN_RIGHTS}"),
    _cue("assignment", 0.75, rf"{_NOT}[^.]{{0,60}}", "novate|sublet|sublease"),
    _cue("assignment", 0.75, rf"neither {_THIS}…\bbe (?:\w+,? ){{0,4}}", _PASS_ON),
    _cue(
        "assignment",
        0.75,
        rf"(?:{_CONSENT}[^.]{{0,60}}\b(?:before|prior to|to)|(?:prohibited|restricted|barred|refrain) from) ",
        _PASSING_ON,
        rf"[^.]{{0,60}}(?:{_THIS}|{_OWN_RIGHTS})",
    ),
    _cue("assignment", 0.75, r"no (?:right|power|authority) to (?:\w+,? ){0,4}", "assign"),
    _cue("assignment", 0.75, r"(?:deemed|constitutes?|considered)(?: to be)? an? (?:\w+ )?", "assignment"),
    _cue(
        "assignment", 0.75, rf"{_CONSENT}\w* (?:of|to) (?:(?:any|such|an|the|proposed) ){{0,3}}", "assignment"
    ),
    _cue(
        "assignment",
        0.7,
        r"(?:upon|event of|prior to|before) (?:(?:any|such|an) ){1,2}",
        "assignment",
        rf"…{_CONSENT}",
    ),
    _cue("assignment", 0.7, r"may (?:\w+ )?", "assign", rf"[^.]{{0,30}}{_OWN_RIGHTS}…{_CONSENT}"),
    _cue(
        "assignment",
        0.7,
        rf"{_NOT}[^.]{{0,40}}",
        "transfer",
        rf",? (?:or )?(?:pledge|encumber|convey)…\bwithout\b…{_CONSENT}",
    ),
    _cue(
        "assignment",
        0.7,
        r"(?:rights|obligations|agreement)\b…\b(?:can)?not (?:be )?",
        "transferred|transferable",
    ),
    _cue("assignment", 0.7, rf"{_CONSENT}…", "assign(?:ed)?", rf"(?! to\b)…{_THE_DEAL}"),
    _cue("assignment", 0.7, "", "assign(?:s|ment)?", rf"(?: or \w+)? (?:of )?{_THIS}…{_CONSENT}"),
    _cue("assignment", 0.7, r"(?:attempt(?:ed)?|purported) (?:to )?", "assign(?:ment)?|transfer"),
    _cue("assignment", 0.7, r"(?:may|shall|will|can|must)\s*not (?:\w+,? ){0,5}", "assign(?:ed|able)?"),
    _cue(
        "termination",
        0.95,
        r"(?:may|can|right|entitled|option|elect)\b…",
        "terminate|cancel",
        rf"…(?:{_THIS}|\bnotice\b)",
    ),
    _cue("termination", 0.95, rf"{_THIS}…\b(?:may|can|shall|will)\b[^.]{{0,40}}", "terminated?|cancell?ed"),
    _cue("termination", 0.92, rf"{_THIS} (?:\w+ )?(?:is )?", "terminates|terminable"),
    _cue("termination", 0.8, r"party (?:may|can) ", "terminate"),
    _cue("renewal", 0.96, r"automatically (?:be )?", "renew(?:s|ed)?|extend(?:s|ed)?"),
    _cue(
        "renewal",
        0.96,
        "",
        "renew(?:s|ed|able)?|extend(?:s|ed)?",
        r" automatically|[^.]{0,60}\b(?:successive|additional|further|consecutive|another)\b[^.]{0,40}\b"
        r"(?:terms?|periods?|years?|months?)\b",
    ),
    _cue("renewal", 0.92, rf"(?:{_THIS}|term\b)[^.]{{0,80}}", "renew(?:s|ed|able)?"),
    _cue(
        "renewal",
        0.92,
        r"(?:option|right|may|elect)\b[^.]{0,40}",
        "renew|extend",
        rf" (?:{_THIS}|the (?:\w+ )?term)",
    ),
    _cue("renewal", 0.8, r"(?:not to |notice of non-?)", "(?:non)?renew(?:al)?"),
    _cue(
        "liability",
        0.96,
        r"(?:(?:in no event|under no circumstances?|neither)\b…|(?:not|no party (?:shall|will)) (?:be )?"
        r"(?:held )?)",
        "liable",
    ),
    _cue("liability", 0.96, "", "liability", r"…\b(?:exceed|(?:is|be) (?:\w+ )?(?:limited|capped))"),
    _cue(
        "liability",
        0.92,
        r"(?:(?:have|has|accepts?|assumes?) no |(?:limits?|excludes?)\b[^.]{0,40})",
        "liability",
    ),
    _cue("liability", 0.92, r"(?:in no event|neither)\b…\bhave any ", "liability"),
    _cue(
        "exclusivity",
        0.94,
        r"(?:grants?|granted|appoints?|appointed|(?:shall|will) (?:be|have|act))\b…(?<!non-)(?<!non\s)",
        "exclusive",
        r"(?! (?:property|owner|remed|jurisdiction|venue|of\b))[^.]{0,80}?\b(?:rights?|licen[cs]e"
        r"|distribut|suppl|provider|agent|reseller|dealer|partner|vendor|manufacturer|basis)",
    ),
    _cue(
        "exclusivity",
        0.92,
        r"(?:purchase|buy|sell|supply|source|deal|obtain|work)\b…(?<!non-)",
        "exclusively",
        r" (?:from|to|with|through|for)\b",
    ),
    _cue("exclusivity", 0.8, r"on an ", "exclusive", " basis"),
    _cue("exclusivity", 0.7, r"(?:shall|will|during|grants?)\b…", "exclusivity"),
)
KEY_WORDS = frozenset(
    "law laws assign assigns assigned assignable assignment nonassignable nontransferable transfer "  # noqa: SIM905
    "transferred subcontract subcontracted sublicense sublicensed novate novated sublet sublease subleased "
    "assigning transferring delegating subcontracting subletting novating "
    "transferable delegate delegated terminate terminated terminates terminable cancel canceled cancelled "
    "renew renews renewed renewable renewal nonrenewal extend extends extended liable liability exclusive "
    "exclusively exclusivity".split()
)
_BY_WORD = {word: [cue for cue in _CUES if cue.word.fullmatch(word)] for word in KEY_WORDS}
_WORD = re.compile("[a-z]+", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?s:.*)(?<!\binc)(?<!\bltd)(?<!\bco)(?<!\bcorp)(?<!\bno)(?<!\.[a-z])\.\s")
_REACH = 300


def cue_at(text: str, start: int, end: int) -> Hit | None:
    """The strongest cue whose key word stands at these offsets."""
    before = text[max(0, start - _REACH) : start].lower()
    if earlier := _SENTENCE_END.match(before):
        before = before[earlier.end() :]
    before = before.replace(". ", "  ")  # What is left are abbreviations.
    after = text[end : end + 2 * _REACH].lower()
    for cue in _BY_WORD.get(text[start:end].lower(), ()):
        if cue.after.match(after) and cue.before.search(before):
            return Hit(cue.type, cue.strength, start, end)
    return None


def main_hit(hits: list[Hit]) -> Hit:
    """The first firm cue of a sentence gives its subject."""
    return max(hits, key=lambda hit: (hit.strength >= 0.9, -hit.start))


def read_clause(text: str, conventions: Conventions) -> Reading:
    if (name := re.sub("[ -]", "_", text.lower())) in CLAUSE_TYPES:
        return Reading(name)
    hits = [
        hit
        for word in _WORD.finditer(text)
        if word[0].lower() in KEY_WORDS and (hit := cue_at(text, *word.span()))
    ]
    if not hits:
        return UNREAD
    main = main_hit(hits)
    others = sorted({hit.type.replace("_", " ") for hit in hits if hit.type != main.type})
    return Reading(main.type, note=f"It also touches on {' and '.join(others)}." if others else "")
