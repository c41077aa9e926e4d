"""What one cell of a table says of a field, in whichever country it was saved."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from extraction.errors import InputError
from extraction.fields.sheet import is_unchecked
from extraction.formats.worksheets import Content
from extraction.known.table import text_of
from extraction.labels import BOOLEAN, CHOICE, INTEGER, NUMBER, Conventions, Label
from extraction.values import read_value
from extraction.values.comparison import amounts_in
from extraction.values.figures import FIGURE, decimal_of, numbers_in, written

DateOrder = Literal["", "dmy", "mdy"]
DecimalMark = Literal["", ".", ","]
Judge = Callable[[str, str], str]  # See Schema.judged.

FIGURE_TYPES = ("money", "percent", INTEGER, NUMBER)
_NOUNS = {
    "date": "a date",
    "duration": "a length of time",
    "money": "an amount",
    "percent": "a percentage",
    INTEGER: "a whole number",
    NUMBER: "a number",
}
# As Excel writes TRUE and FALSE in its languages, and as people write yes and no in them.
_YES = (
    "true yes y 1 wahr vrai verdadero vero verdadeiro waar sant sand sann tosi prawda pravda igaz doğru "
    "истина ja oui sí si sì sim tak ano да x ✓ ✔"
)
_NO = (
    "false no n 0 falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanlış "
    "ложь nein non não nee nej nei nie ne нет"
)
_YES_OR_NO = dict.fromkeys(_YES.split(), "true") | dict.fromkeys(_NO.split(), "false")
_DASHES = {"-", "–", "—"}
_NOTHING = {"none", "n/a", "n.a.", "null", *_DASHES}
_ERROR = re.compile(r"#(?:N/[ADBV]|NV|Н/Д|#{2,}|[¡¿]?[^\W\d][\w/]{2,12}[!?])")
_SHORTENED = re.compile(r"\d[.,]\d{1,5}E\+\d\d")
_SERIAL = re.compile(r"([1-7]\d{4})(?:[.,]\d+)?")  # The years 1927 to 2119.
_YEAR_FIRST = re.compile(r"(\d{4})\. ?(\d\d?)\. ?(\d\d?)\.?|((?:19|20)\d\d)([01]\d)([0-3]\d)")
_AFTER_A_DATE = re.compile(r"(?<=\d{4})(?: ?[гr]\.| \d\d?\.\d\d(?:\.\d\d)?)\Z")
_DAY_AND_MONTH = re.compile(r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(?:\d{4}|\d\d)(?!\d)")
_IN_BRACKETS = re.compile(r"([^()\d]*)\(([^()]+)\)([^()\d]*)")
_MINUS_LAST = re.compile(r"\A([\d.,' ]*\d)-\Z")  # As some accounting programs write it.
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


class NoValueError(InputError):
    """The cell has lost its value, or never had one. It must not be taken for "the document has none"."""


class UnreadError(InputError):
    """The cell's words are no value of the field's type."""


class AmbiguousError(UnreadError):
    """They can be read in two ways, and nothing in the table says which."""


@dataclass(frozen=True, slots=True)
class Style:
    """How a column is written."""

    date_order: DateOrder = ""
    decimal_mark: DecimalMark = ""
    from_1904: bool = False


def words_in(content: Content, field: Label) -> tuple[str, ...] | None:
    """Each of the cell's values as it is written. None if the cell says that they are not known."""
    check_has_value(content)
    text = text_of(content)
    if is_unchecked(text):
        return None
    # An address has line ends, and a clause has semicolons. Where there is a bar, it alone separates.
    is_list = "|" not in text and (field.field == "many" or field.value_type in ("date", "money"))
    pieces = re.split(r"[;\r\n]" if is_list else r"\|", text)
    nothing = _NOTHING if field.value_type in _NOUNS and not content.number else _DASHES
    words = (" ".join(piece.split()) for piece in pieces)
    return tuple(
        dict.fromkeys(one for one in words if one and (content.number or one.lower() not in nothing))
    )


def check_has_value(content: Content) -> None:
    if content.fault:
        raise NoValueError(content.fault)
    if _ERROR.fullmatch(content.text):
        raise NoValueError("It holds a spreadsheet's error in place of a value.")
    if not content.number and _SHORTENED.fullmatch(content.text):
        raise NoValueError("A spreadsheet has cut this long number short. Format its column as text.")


def values_in(
    content: Content, field: Label, style: Style, currency: str = "", judge: Judge | None = None
) -> tuple[str, ...] | None:
    """The same in the forms of the field's type. `currency` is for amounts that name none."""
    words = words_in(content, field)
    if not words:
        return words
    if content.number and field.value_type in ("date", *FIGURE_TYPES):
        words, style = (_stored(content, field),), Style(style.date_order, ".", style.from_1904)
    return tuple(dict.fromkeys(_value(one, field, style, currency, judge) for one in words))


def _stored(content: Content, field: Label) -> str:
    """A workbook's own number, with the sign that its format shows."""
    if field.value_type == "date":
        return content.day or content.number
    if content.day:
        raise UnreadError(f"It is a date, and not {_NOUNS[field.value_type]}.")
    shown, number = FIGURE.search(content.text), Decimal(content.number)
    if "%" in content.text:
        return written(number * 100) + "%" * (field.value_type in ("percent", "money"))
    if field.value_type != "money" or shown is None:
        return written(number)
    # A sum that is shown to the cent is meant to the cent. One that hides its cents still has them.
    decimals = shown[0].partition(".")[2]
    if len(decimals) in (2, 3) and decimals.isdigit() and abs(number) < 10**15:
        number = number.quantize(Decimal(10) ** -len(decimals), ROUND_HALF_UP)
    sign = FIGURE.sub("", content.text).strip("()-− ")
    return f"{written(number)} {sign}" if sign and amounts_in(f"1 {sign}") else written(number)


def _value(words: str, field: Label, style: Style, currency: str, judge: Judge | None) -> str:
    kind = field.value_type
    if kind in (BOOLEAN, CHOICE):
        words = _YES_OR_NO.get(words.casefold(), words) if kind == BOOLEAN else words
        try:
            return judge(field.name, words) if judge else words
        except InputError as error:
            raise UnreadError(str(error)) from None
    if kind not in _NOUNS:
        return words
    if kind == "money":
        return _amount(_with_a_point(words, style.decimal_mark), currency)
    if kind == "date":
        words = _as_a_date(words, style)
    elif kind in FIGURE_TYPES:
        words = _with_a_point(words, style.decimal_mark)
        words += "%" * (kind == "percent" and bool(FIGURE.fullmatch(words)))
    reading = read_value(kind, words, Conventions(style.date_order, ""))
    if reading.choices:
        raise AmbiguousError(reading.open_question)
    if reading.problem or not (reading.value or reading.note):
        raise UnreadError(reading.problem or f"It is not {_NOUNS[kind]}.")
    return reading.value or words  # Such as "10 business days", which has no form but its words.


def _as_a_date(words: str, style: Style) -> str:
    if serial := _SERIAL.fullmatch(words):
        epoch = date(1904, 1, 1) if style.from_1904 else date(1899, 12, 30)
        return (epoch + timedelta(days=int(serial[1]))).isoformat()
    if year_first := _YEAR_FIRST.fullmatch(words):
        return "-".join(filter(None, year_first.groups()))
    return _AFTER_A_DATE.sub("", words)


def _with_a_point(words: str, mark: DecimalMark) -> str:
    """With its figure in the one form that cannot be misread, if the column's decimal mark settles it."""
    words = _MINUS_LAST.sub(r"-\1", unicodedata.normalize("NFKC", words))
    if bracketed := _IN_BRACKETS.fullmatch(words):  # As a spreadsheet shows a negative number.
        words = "-" + "".join(bracketed.groups()).strip()
    if len(figures := FIGURE.findall(words)) != 1:
        return words
    numbers = numbers_in(figures[0])
    if len(numbers) == 2 and mark:
        numbers = [numbers[mark == ","]]
    return words.replace(figures[0], _unmistakable(numbers[0])) if len(numbers) == 1 else words


def _unmistakable(number: str) -> str:
    """`1.234` could still be taken for thousands, and `1.2340` cannot."""
    return f"{number}0" if _LIKE_THOUSANDS.fullmatch(number) else number


def _amount(words: str, currency: str) -> str:
    """What the table leaves open of an amount, such as which dollar it is in, its document settles."""
    if currency and FIGURE.fullmatch(words) and _meanings(f"{words} {currency}"):
        words = f"{words} {currency}"
    if decimal_of(words) is not None:
        return words
    if not (meanings := _meanings(words)):
        raise UnreadError(f"It is not {_NOUNS['money']}.")
    if len(meanings) > 1:
        return words
    [(number, code)] = meanings
    return f"{_unmistakable(f'{number:f}')} {code}".strip()


def _meanings(words: str) -> frozenset[tuple[Decimal, str]]:
    local = () if amounts_in(words) else read_value("amount", words, Conventions(currency="")).values
    return amounts_in(words) or frozenset((Decimal(number), code) for number, code in map(str.split, local))


def date_order_shown(cells: Iterable[Content]) -> DateOrder:
    """A day past the twelfth shows it. So do points, with which no country puts the month first."""
    orders, has_points = set[DateOrder](), False
    for content in (content for content in cells if not content.number):
        for first, sign, second in _DAY_AND_MONTH.findall(content.text[:200]):
            if not re.match(r"\d{4}", content.text):
                has_points |= sign == "."
                if (int(first) > 12) != (int(second) > 12):
                    orders.add("dmy" if int(first) > 12 else "mdy")
    if len(orders) == 1:
        return orders.pop()
    return "dmy" if has_points and not orders else ""


def decimal_mark_shown(cells: Iterable[Content]) -> DecimalMark:
    """A figure that can be read in only one way shows it."""
    marks = set[DecimalMark]()
    for content in (content for content in cells if not content.number):
        for figure in FIGURE.findall(content.text[:200]):
            last = max(".,", key=figure.rfind)
            if last in figure and len(numbers_in(figure)) == 1:
                is_decimal = figure.count(last) == 1
                marks.add("," if (last == ",") == is_decimal else ".")
    return marks.pop() if len(marks) == 1 else ""
