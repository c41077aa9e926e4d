"""The firms on an invoice, and on whose side of it a place is: the seller's or the buyer's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from extraction.engines.invoices.labels import Caption, terms_of
from extraction.languages import vocabulary
from extraction.page.grid import Grid, Phrase
from extraction.page.terms import UNKNOWN, folded

SELLER, BUYER, PAYEE = "seller", "buyer", "payee"

_PARTING = re.compile(
    r"\s*(?:[|•·∙▪●;()]|\s[-–—−/]\s|:\s|,\s(?!\s*\w{1,4}(?:\.\w{1,3})*\.?(?:\s*[,|•·-]|\s*$)))\s*"
)
_POSTCODE = re.compile(
    r"\b\d{4,5}\b ?[A-Z]|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b|[A-Z]{2},? \d{4,5}\b|[A-Z]\d[A-Z] ?\d"
)
_NO_NAME = re.compile(r"@|www\.|https?:|\d{3}|^\d|\d[a-zA-Z]?$|[%€$£]|[:?!]$")
_LONGEST_NAME = 8  # Words.
_BLOCK = 14  # Lines.


@dataclass(frozen=True)
class Name:
    """A place that may name a firm or a trader."""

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
    def heads_an_address(self) -> bool:
        """On one line, as over a window or in a footer."""
        rest = self.phrase.text[self.end - self.phrase.start :]
        return (
            self.start == self.phrase.start
            and bool(_POSTCODE.search(rest))
            and len(_PARTING.findall(rest)) > 0
        )


def key_of(name: str) -> str:
    """The same with and without a legal form."""
    return folded(_legal_form().sub("", name)) or folded(name)


class Parties:
    """Those of one document. `us` are the names and tax numbers of the firm that receives it."""

    def __init__(self, grid: Grid, us: Sequence[str] = ()) -> None:
        self.grid, self._us = grid, {key_of(one) for one in us} - {""}
        self._sides: dict[Phrase, str] = {}

    @cached_property
    def names(self) -> list[Name]:
        return [name for phrase in self.grid.phrases for name in _names_in(phrase)]

    def is_us(self, words: str) -> bool:
        """A tax number is the same with and without its country."""
        key = key_of(words)
        return key in self._us or (
            key[-6:].isdigit() and any(own[2:] == key or own == key[2:] for own in self._us)
        )

    def side_of(self, phrase: Phrase) -> str:
        """By the nearest label over it, in its block of lines. Empty if it has none."""
        if phrase not in self._sides:
            self._sides[phrase] = self._side(phrase)
        return self._sides[phrase]

    def block_over(self, phrase: Phrase) -> Iterator[Phrase]:
        """The phrase and the lines over it, as far as they stand close."""
        line: Phrase | None = phrase
        for _ in range(_BLOCK):
            if line is None:
                return
            yield line
            line = self.grid.above(line, 1.6) or self._heading_over(line)

    def _heading_over(self, line: Phrase) -> Phrase | None:
        """A block's heading may stand further off, and so may the lines of a list of labels and values."""
        above = self.grid.above(line, 4)
        return above if above and (side_named(above.text) or ":" in above.text or ":" in line.text) else None

    def _side(self, phrase: Phrase) -> str:
        left = self.grid.left_of(phrase)
        label = left if left and (left.text.endswith(":") or phrase.text.startswith(":")) else None
        for line in (*self.block_over(phrase), *(self.block_over(label) if label else ())):
            beside = self.grid.left_of(line)
            if (
                beside
                and beside.text.endswith(":")
                and side_named(beside.text)
                and not self._has_block(beside)
            ):
                return side_named(beside.text)
            if side := side_named(line.text.partition(":")[0]):
                return side
            if line is not phrase and self.is_us(line.text):
                return BUYER
            if line is not phrase and self._is_a_return_address(line):
                return BUYER
        return ""

    def _has_block(self, label: Phrase) -> bool:
        below = self.grid.below(label, 1.6)
        return below is not None and not below.text.endswith(":")

    def _is_a_return_address(self, line: Phrase) -> bool:
        """The small line over the address in a letter's window."""
        below = self.grid.below(line)
        is_smaller = below is not None and line.height < 0.92 * below.height and line.top < 0.6
        return is_smaller and any(name.heads_an_address for name in _names_in(line))


def side_named(words: str) -> str:
    """Which party a label is of, if these words are such a label and no more."""
    caption = Caption.of(words)
    if (
        any(map(str.isdigit, words))
        or not caption.terms
        or caption.unknown > (":" in words)
        or len(caption.terms) > 5
    ):
        return ""
    if caption.has("number", "taxid", "date", "code", "tax", "bank", "amount", "total", "other"):
        return ""
    is_one_word = len(caption.terms) == 1 and len(words) > 1
    if caption.has(PAYEE):
        return PAYEE
    if caption.has(BUYER) or (is_one_word and caption.has("to")):
        return BUYER
    return SELLER if caption.has(SELLER) or (is_one_word and caption.has("sender")) else ""


def _names_in(phrase: Phrase) -> Iterator[Name]:
    text, at = phrase.text, 0
    for edge in (*_PARTING.finditer(text), None):
        start, end = at, edge.start() if edge else len(text)
        at = edge.end() if edge else at
        form = _last_form(text, start, end)
        if form:
            start, end = _start_of_name(text, start, form.start()), form.end()
        is_first = start == 0 or text[:start].rstrip().endswith(":")
        if start < end and (
            form or (is_first and _could_name(text[start:end]) and not (edge and ":" in edge[0]))
        ):
            if len(text[start:end].split()) <= _LONGEST_NAME and (not form or start < form.start()):
                place = phrase.start + start, phrase.start + end
                yield Name(text[start:end], *place, phrase, bool(form), Caption.of(text[:start]))


def _last_form(text: str, start: int, end: int) -> re.Match[str] | None:
    """The end of the first run of legal forms, as in "GmbH & Co. KG". The match begins where the run does."""
    return next((form for form in _legal_form().finditer(text, start) if start < form.start() < end), None)


def _start_of_name(text: str, start: int, form: int) -> int:
    """In a sentence, a name begins after the last small word. On its own, it may have small words in it."""
    words = list(re.finditer(r"\S+", text[start:form]))
    terms = terms_of(text[start:form])
    labels = [
        term.end for term in terms if term.kinds & {PAYEE, SELLER, BUYER} and len(terms) > 1 and term.start
    ]
    small = [
        word.end()
        for word in words
        if word[0].islower() or not any(map(str.isalpha, word[0])) and word[0] not in "&+-"
    ]
    is_a_sentence = (
        len(words) > 5
        or labels
        or (terms and UNKNOWN not in terms[0].kinds and "tax" in terms[0].kinds)
        or (words and not words[0][0][0].isalpha())
    )
    begins = max([0, *labels, *small]) if is_a_sentence else 0
    return start + begins + len(text[start + begins : form]) - len(text[start + begins : form].lstrip(" .:©"))


def _could_name(words: str) -> bool:
    caption = Caption.of(words)
    has_capital = any(map(str.isupper, words)) and sum(map(str.isalpha, words)) > 2
    is_a_title = caption.has("invoice", "total", "date", "number") and caption.unknown < 2
    return (
        has_capital
        and caption.unknown > 0
        and not (is_a_title or _NO_NAME.search(words) or side_named(words))
    )


@cache
def _legal_form() -> re.Pattern[str]:
    """With any dots and spaces, and in capitals too. A form of two letters must be in capitals, as listed."""
    forms = {form for language in vocabulary("invoices").values() for form in language["legal_forms"]}

    def spelled(form: str) -> str:
        letters = re.findall(r"[^\s.]", form)
        is_short = len(letters) < 3 and form.isupper()
        pattern = (
            r"\.? ?".join(map(re.escape, letters)) if "." in form or " " in form else r"\.?".join(letters)
        )
        return pattern if is_short else f"(?i:{pattern})"

    one = "|".join(map(spelled, sorted(forms, key=len, reverse=True)))
    return re.compile(rf"(?:,?\s+(?:{one})(?:\.|\b)(?![\w-]))+")
