"""The words by which a match's neighbours are judged."""

import re

from extraction.values import dosages, durations, money
from extraction.values.dates import MONTHS, ORDINALS
from extraction.values.languages import OTHER_LANGUAGES, in_any_language
from extraction.values.numbers import NUMBER_WORDS, PARTS, SCALES, SHORT_SCALES, any_of


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# What may follow a bare figure without scaling it or being counted by it.
EVERYDAY = _words(
    "a about above across after again against ago all alone along already also although am among an and "
    "another any apiece are around as at away back be because been before below between beyond both but by "
    "can cannot could despite did do does down due during each either else even every except first for from "
    "had has have he her here his how however i if in inside instead into is it its just last later less "
    "like may might more must my near net next no nor not now of off on once only onto or other our out "
    "outside over overall paid per plus prior rather shall she should since so such than that the their them "
    "then there thereafter these they this those though through throughout till to today too toward towards "
    "under unless until up upon us versus via vs was we were what when where whereas whether which while who "
    "whose will with within without worth would yesterday yet you your"
)
# The short words, and the headings, that commonly follow an amount of money.
OF_MONEY = _words(
    "adds amount annual bag bail balance base bet bid bill bond bonus book box budget buy buys came cap car "
    "card cash charge code coin cost credit cut cuts deal debt deposit discount drop dues ea ever excl "
    "extra face fare fee fees fine flat free full fund gain gap get gets gift give go goes held hike hire "
    "home incl invoice item job kept late left lent levy line loan loss lost lump made make many mark max "
    "maximum meal min minimum most much note owed owes pack par pass pay pays penalty plan premium price "
    "puts rate refund rent retail rise room said sale says seat seem sent sets some soon subtotal sum tag "
    "take tax test tip toll took total true used uses value vat voucher wage well went won work"
)
# What a sum is charged by. It is still the same sum, unlike one "per 100" or a dose "per kg".
RATE_BASES = _words(
    "annum year yr quarter month mo week wk day night hour hr minute share unit person head user seat item "
    "occurrence claim"
)
# A small number after one of these may be its number, and not an amount.
NUMBERED = _words(
    "table figure fig section article clause chapter page item step note exhibit schedule line row no "
    "version phase stage grade type group arm cycle visit day week"
)
# A capital after one of these is its letter, and not the country of a dollar.
LETTERED = _words("size plan room vitamin type option class grade tier zone block row seat lot model part")
# These may tie a number to a match, so the word beyond them is judged too.
LINKS_BEFORE = _words("and or to plus of through a an x point")
LINKS_AFTER = _words("and or to plus through a an x")

# The ordinary words of the other languages.
FOREIGN = frozenset().union(*(language.common_words for language in OTHER_LANGUAGES))
_ENGLISH_ENDING = re.compile(r"[a-z]{3,}(?:ed|ing|ly|ment|[st]ion|able|[ae]nce|ive|ory)s?")
# English scale words, and the stems that they share with misspellings and with other languages.
SCALE_WORD = (
    rf"(?:{any_of([*SCALES, 'hundred'])}s?|(?!billing|milit|milli[gl])(?:m|b|tr|quadr)il+[ijhyoó]\w*"
    r"|t[hao]{1,2}us[ae]?n\w*|mio|mrd|mln|bln|mn|bn)"
)
_SCALE_WORD = re.compile(SCALE_WORD)

_NUMBERS = NUMBER_WORDS | {*PARTS, *(part + "s" for part in PARTS), "dozen", "point", "minus", "negative"}
ORDINAL_ENDINGS = _words("st nd rd th")
_UNITS = _words(
    "h hr hrs hours pm bc bce bp ah mm cm km kg lb lbs ft sq px hz khz mhz ghz kb mb gb rpm kcal "
    "percent dollars euros"
)
# The words that values are made of, where they could be more of a value of each type.
_TERMS_BEFORE = {
    "date": _NUMBERS | ORDINAL_ENDINGS | set(ORDINALS),
    "duration": _NUMBERS | _words("year years month months week weeks days hour hours minute minutes"),
    "money": _NUMBERS | in_any_language("scales") | _words("dollar dollars euro euros pound pounds"),
    "percent": _NUMBERS,
    "dosage": _NUMBERS,
}
_TERMS_AFTER = {
    "date": _NUMBERS | ORDINAL_ENDINGS | _UNITS | (ORDINALS.keys() - {"first", "second"}),
    "duration": _NUMBERS,
    "money": _NUMBERS | {*SHORT_SCALES, *(code.lower() for code in money.CODES), "grand", "cent", "cents"},
    "percent": _NUMBERS | {"points"},
    "dosage": _NUMBERS | {*dosages.MEASURES, *_words("kg d day h hr hour min minute wk week")},
}
_OF_VALUES = frozenset(
    {*_NUMBERS, *ORDINALS, *MONTHS, *money.COUNTRIES, *_TERMS_BEFORE["money"], "and", "percent", "ca"}
    | {unit + plural for unit in durations.UNITS for plural in ("", "s") if len(unit) > 2}
)
_ORDINAL_FIGURE = re.compile(r"\d\d?(?:st|nd|rd|th)")


def is_word_of_values(word: str) -> bool:
    """Whether two pieces that join to this word are likely to be one word, broken."""
    return word.lower() in _OF_VALUES or bool(_ORDINAL_FIGURE.fullmatch(word))


def is_term(word: str, value_type: str, after: bool) -> bool:
    """Whether a word in lower case, before or after a value of this type, could be more of it."""
    terms = (_TERMS_AFTER if after else _TERMS_BEFORE).get(value_type)
    return terms is not None and (word in terms or bool(_SCALE_WORD.fullmatch(word)))


def is_everyday(word: str) -> bool:
    """Whether a word in lower case is an ordinary one, and neither a scale nor a unit."""
    return word in EVERYDAY or word in FOREIGN or bool(_ENGLISH_ENDING.fullmatch(word))
