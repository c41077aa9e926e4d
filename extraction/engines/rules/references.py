"""References such as `RE-2027/014`, and VAT and tax numbers. The words before one say that it is one."""

import re
from collections.abc import Iterator

from extraction.engines.rules.proposal import Proposal, before
from extraction.values import read_value
from extraction.values.languages import in_any_language
from extraction.values.numbers import grammar
from extraction.values.translation import one_of_these

_REACH = 60
_TO_THE_VALUE = r"(?P<marks>[.:#°º\x20\t]{0,12}+(?:\r?\n[\x20\t]{0,40}+)?)\Z"
_MARKERS = in_any_language("reference_markers")
# A long marker may end a compound, as in "Rechnungsnummer". So may "nr", with which no word ends.
_MARKER = rf"(?:\b{one_of_these(_MARKERS)}|{one_of_these([x for x in _MARKERS if len(x) > 5 or x == 'nr'])})"
_SUBJECT = rf"\b{one_of_these(in_any_language('reference_subjects'))}"
_LABEL = grammar(
    rf"(?:(?:(?P<subject>{_SUBJECT})\x20)?(?P<marker>{_MARKER})(?:\x20\w{{1,3}}['\x20]{_SUBJECT})?"
    rf"|{_SUBJECT}|(?=\#)){_TO_THE_VALUE}"
)
_OF_A_TELEPHONE = grammar(r"\b(?:t[eé]l|phone|fax|mobi)[^\d\t\n]{0,24}\Z")
_CODE = re.compile(
    r"(?<![^\W_])(?<![^\W_][-/._])(?=[A-Za-z/._-]{0,24}\d)[^\W_]{1,40}+(?:[-/._][^\W_]{1,40}+){0,12}"
)
_LETTERS_APART = re.compile(r"\b[A-Z]{1,4}\x20\Z")
_MARKER_JOINED = grammar(rf"{one_of_these(_MARKERS)}\.?(?<=[.°º])")
_AMOUNT = re.compile(r"[\d.]+,\d|[\d,]+\.\d\d(?![\w/.-]*\w)|(?<=\d,)\d")
_GOES_ON = re.compile(
    r"(?:\x20?[-/]\s{0,2}|\x20)(?=[A-Z]{0,4}\d)[A-Z\d]{1,20}(?:[-/][A-Z\d]{1,20})*(?![\w%]|[.,]\d)"
)
_BROKEN_BEFORE = re.compile(r"\b[A-Z\d]{1,20}\x20?[-/]\s{1,2}\Z")
_LIKE_A_REFERENCE = re.compile(r"(?=(?:\D*\d){3})(?:[^a-z]*[A-Z][^a-z]*|\d{6,}|\d+(?:[-/]\d+)+)")
_LIKE_A_COUNT = re.compile(r"\d{1,3}|(?:19|20)\d\d|\d{1,3}(?:\.\d+)+|\d+[a-z]+|\d+-[a-z]+")

_TAX_LABEL = grammar(
    rf"(?<![^\W\d_])(?P<label>{one_of_these(in_any_language('tax_labels'))})"
    rf"(?:[.\x20-]{{1,2}}{one_of_these(_MARKERS)}){{0,2}}\)?{_TO_THE_VALUE}"
)
_TAX_NUMBER = re.compile(
    r"(?<![^\W_])(?<!\d[-/.,])(?=(?:[A-Z]{1,6}[\x20-]?){0,2}\d)[A-Z\d]{1,20}+(?:[\x20./-][A-Z\d]{1,14}+){0,7}(?![^\W_])"
)
_GROUP = re.compile(r"[A-Z\d]+")
_ENDS_IN_CENTS = re.compile(r"\d+\.\d\d")
# The prefixes that are seldom anything else before so many digits.
_EUROPEAN = re.compile(
    r"ATU|CHE|BE|BG|CY|CZ|DE|DK|EE|EL|ES|EU|FI|FR|GB|HR|HU|IE|IT|LT|LU|LV|NL|PL|PT|SE|SK|XI"
)


def find_references(text: str) -> Iterator[tuple[Proposal, bool]]:
    """Each with whether a label names it. It is whole, and never cut at a hyphen or a slash."""
    for code in _CODE.finditer(text):
        start, end = code.span()
        if joined := _MARKER_JOINED.match(text, start, end - 1):  # As in "Nr.42".
            start = joined.end()
        if _AMOUNT.match(text, start):
            continue
        label = before(_LABEL, text, start, _REACH)
        if not label and (letters := before(_LETTERS_APART, text, start, 5)):
            label = before(_LABEL, text, letters.start(), _REACH)
            start = letters.start() if label else start
        if before(_OF_A_TELEPHONE, text, start, 40):
            continue
        found = Proposal(start, end)
        if label:
            _weigh_label(found, label, text[start:end])
        elif _LIKE_A_REFERENCE.fullmatch(code[0]):
            found.sure, found.note = 0.7, "No label says that it is a reference."
        else:
            continue
        if rest := _GOES_ON.match(text, end):
            found.offer(0.3, "It may go on after the space.", end=rest.end())
        if head := before(_BROKEN_BEFORE, text, start):
            found.offer(0.3, "It may start before the space.", start=head.start())
        yield found, bool(label)


def _weigh_label(found: Proposal, label: re.Match[str], written: str) -> None:
    """Of the labels in "Invoice no. 42", "order 42" and "no 42", only the first leaves no doubt."""
    is_marked = "#" in label["marks"] or (
        label["marker"] and (label["subject"] or label["marks"].strip() or not label["marker"].isalpha())
    )
    if "\n" in label["marks"] and ":" not in label["marks"]:
        found.sure, found.note = 0.8, "Its label is on another line."
    elif not is_marked:
        is_count = _LIKE_A_COUNT.fullmatch(written)
        found.sure, found.note = (0.7, "It may be a count or a year.") if is_count else (0.95, "")


def find_tax_ids(text: str) -> Iterator[Proposal]:
    """One that fails its check is kept if it was plainly meant."""
    at = 0
    while match := _TAX_NUMBER.search(text, at):
        ends = [group.end() for group in _GROUP.finditer(text, *match.span())]
        found = _tax_id(text, match.start(), ends) if len(match[0]) >= 7 else None
        at = found.end if found else ends[0]
        if found:
            yield found


def _tax_id(text: str, start: int, ends: list[int]) -> Proposal | None:
    """`ends` are those of its groups, of which the last few may be something else."""
    label = before(_TAX_LABEL, text, start, _REACH)
    if label and len(label["label"]) < 4 and not label["label"].isupper():
        label = None  # As "ein" and "tin", which are words too.
    is_european = _EUROPEAN.match(text, start)
    if not label and not text[start : start + 2].isalpha():
        return None
    for end in reversed(ends):
        reading = read_value("tax_id", text[start:end])
        if reading.value and not (reading.problem or reading.note) and not _runs_on(text, end):
            if label or is_european:
                return Proposal(start, end)
            return Proposal(start, end, 0.6, "It passes the check of a VAT number, perhaps by chance.")
    with_digits = [end for end in ends if any(map(str.isdigit, text[start:end].rpartition(" ")[2]))]
    if (
        not with_digits
        or _runs_on(text, end := with_digits[-1])
        or _ENDS_IN_CENTS.fullmatch(text, start, end)
    ):
        return None
    reading = read_value("tax_id", text[start:end])
    if not reading.value or (text[start:end].partition(" ")[0].isalpha() and reading.note):
        return None
    if label and " " in text[start:end]:
        return Proposal(start, end, 0.85, "The spaces may part it from another number.")
    if label:
        return Proposal(start, end, 0.95)
    return Proposal(start, end, 0.6) if is_european and "check digit" in (reading.problem or "") else None


def _runs_on(text: str, end: int) -> bool:
    return text[end : end + 1] in (",", ".", "/", "-") and text[end + 1 : end + 2].isdigit()
