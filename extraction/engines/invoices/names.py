"""The places that may name a firm or a trader, with or without a legal form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from extraction.engines.invoices.labels import Caption, terms_of
from extraction.languages import vocabulary
from extraction.page.grid import Phrase
from extraction.page.terms import UNKNOWN, folded

POSTCODE = re.compile(
    r"(?<!\d )\b\d{4,6}\b(?! \d)|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b|\b[A-Z]\d[A-Z] ?\d|\b\d{4}[A-Z]{2}\b"
)

_PARTING = re.compile(r"\s*(?:[|•·∙▪●;]|\s[-–—−/]\s|[:,]\s|\((?=\w*\W*\d)|^\()\s*")
_NO_NAME = re.compile(r"@|^[a-z.-]+\.[a-z]+$|www\.|https?:|\d{3}|^\d|\d[a-zA-Z]?$|[%€$£]|[:?!]$")
_A_PLACE = re.compile(r"(?: [A-ZÄÖÜ][^\W\d_]{2,}){1,2}")
_OPENS_A_NOTICE = re.compile(r"\W|(?:19|20)\d\d\b|Copyright")
_CAPITALISED = re.compile(r"[A-ZÄÖÜ]\w*")
_WORD = re.compile(r"\S+")
_LONGEST_NAME = 9  # Words.
_LONGEST_PHRASE = 400


@dataclass(frozen=True)
class Name:
    text: str
    start: int
    end: int
    phrase: Phrase
    has_legal_form: bool
    label: Caption  # The words before it in its phrase.

    @cached_property
    def key(self) -> str:
        return key_of(self.text)

    @property
    def is_of_a_bank(self) -> bool:
        return Caption.of(self.text).has("bank") or "bank" in self.key

    @property
    def heads_an_address(self) -> bool:
        """On one line, as over a window or in a footer. A town and its postcode alone are no such line."""
        rest = self.phrase.text[self.end - self.phrase.start :]
        is_parted = len(_PARTING.findall(rest)) >= (1 if self.has_legal_form else 2)
        return self.start == self.phrase.start and is_parted and bool(POSTCODE.search(rest))


def key_of(name: str) -> str:
    """The same with and without a legal form."""
    return folded(_legal_form().sub("", name)) or folded(name)


def ends_a_name(words: str) -> bool:
    """Whether a line only finishes the name on the line above, as "GmbH & Co. KG" does."""
    rest = re.sub(r"\A\([^\W\d]+\)", "", words)
    return bool(_legal_form().fullmatch(f" {rest.strip()}"))


def names_in(phrase: Phrase, wrapped: str = "") -> Iterator[Name]:
    """Each part of the phrase that has a legal form, and its first part if that could be a name. `wrapped` is
    the text that follows the phrase, if its name goes on there."""
    text = phrase.text[:_LONGEST_PHRASE] + wrapped
    forms = list(_legal_form().finditer(text))
    edges = [
        one for one in _PARTING.finditer(text) if not any(x.start() <= one.start() < x.end() for x in forms)
    ]
    starts, ends = [0, *(edge.end() for edge in edges)], [*(edge.start() for edge in edges), len(text)]
    for start, end in zip(starts, ends, strict=True):
        if form := next((one for one in forms if start < one.start() < end), None):
            start = _start_of_name(text, start, form.start())
            # What follows the form belongs to the name if the two stand alone, as in "Rohstoff AG Essen".
            end = end if not edges and _A_PLACE.fullmatch(text, form.end()) and not start else form.end()
        elif not _could_name(text, start, end):
            continue
        words = text[start:end]
        if len(words.split()) <= _LONGEST_NAME and (not form or start < form.start()):
            has_form = bool(form or (_legal_form().match(f" {words}") and words.split()[0].isupper()))
            yield Name(
                words, phrase.start + start, phrase.start + end, phrase, has_form, Caption.of(text[:start])
            )


def _start_of_name(text: str, start: int, form: int) -> int:
    """In a sentence, a name begins after a label or the last small word. Alone, it may have small words."""
    before = text[start:form]
    words, terms = list(_WORD.finditer(before)), terms_of(before)
    # One word with a capital is no label here: "Kunden AG" is a name.
    parties = (term for term in terms[:-1] if term.kinds & {"payee", "seller", "buyer"})
    labels = [term.end for term in parties if not _CAPITALISED.fullmatch(before, term.start, term.end)]
    if not (len(words) > 5 or labels or _OPENS_A_NOTICE.match(before) or (terms and "tax" in terms[0].kinds)):
        return start
    small = [
        word.end() for word in words[:-1] if word[0].islower() or not re.search(r"[^\W\d]|[&+-]", word[0])
    ]
    rest = before[max([0, *labels, *small]) :]
    return form - len(rest.lstrip(" .:©("))


def _could_name(text: str, start: int, end: int) -> bool:
    """With no legal form, it opens its phrase or follows a label, and has a word that is no term."""
    words, caption = text[start:end], Caption.of(text[start:end])
    if (start and not text[:start].rstrip().endswith(":")) or text[end : end + 2].strip().startswith(":"):
        return False
    if not caption.unknown or sum(map(str.isalpha, words)) < 3 or _NO_NAME.search(words):
        return False
    opening = caption.terms[0].kinds
    is_a_label = opening & {"other", "buyer"} and UNKNOWN not in opening
    is_a_title = caption.has("invoice", "total", "date", "number") and caption.unknown < 2
    is_a_sentence = 2 * sum(word.islower() for word in words.split()) > len(words.split()) > 1
    return not (is_a_label or is_a_title or is_a_sentence or (words.islower() and words != text))


@cache
def _legal_form() -> re.Pattern[str]:
    """A run of them, as "GmbH & Co. KG" is, with any dots and in any case. A form of two capitals, such as
    "SA", is none in small letters unless it has its dots."""
    forms = {form for language in vocabulary("invoices").values() for form in language["legal_forms"]}

    def spelled(form: str) -> str:
        between = r"\.? ?" if "." in form or " " in form else r"\.?"
        letters = re.findall(r"[^\s.]", form)
        pattern = between.join(map(re.escape, letters))
        if len(letters) > 2 or not form.isupper():
            return f"(?i:{pattern})"
        return rf"{pattern}|{letters[0].lower()}\.{letters[1].lower()}"

    one = "|".join(map(spelled, sorted(forms, key=lambda form: (-len(form), form))))
    return re.compile(rf"(?:,?\s(?:(?<=\.\s)\([A-Z]+\) )?(?:{one})(?:\.|(?<=\))|\b)(?![\w-]))+")
