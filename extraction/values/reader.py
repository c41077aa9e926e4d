"""Reading a value where it stands, with what its neighbours and its document settle."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

from extraction.labels import INTEGER, NUMBER, Conventions, Settled, StatedCurrencies
from extraction.spans import Parts
from extraction.values import read_value
from extraction.values.meaning import BARE_FIGURE, Reading

MARGIN = 32  # How far from a span a reader looks for its sign.
MONEY_TYPES = ("money", "amount")
_WITH_CURRENCY = (*MONEY_TYPES, "currency")
_DEPENDENT = (NUMBER, INTEGER, "tax_id")  # Their document may change what they say.
_OPEN_AT_TIMES = ("date", "day")  # It only chooses among what they can mean.


class ValueReader:
    """Reads the values of one document."""

    def __init__(
        self,
        text: str,
        conventions: Conventions,
        offset: int = 0,
        settled: Callable[[], Settled] | None = None,
    ) -> None:
        """With `settled`, which speaks for the whole document, `text` may be the part from `offset` on."""
        self._text, self._offset, self._conventions, self._settled = text, offset, conventions, settled

    @cached_property
    def settled(self) -> Settled:
        """What the document shows of its conventions. It is read only once a value depends on that."""
        from extraction.values.settling import settle

        if self._conventions.settled != Settled():
            return self._conventions.settled
        return self._settled() if self._settled else settle(self._text)

    def currency(self) -> Reading:
        """The one currency of the document's amounts, as an ISO code."""
        from extraction.values.currencies import UNSETTLED, currencies_of_figure

        codes, remark = currencies_of_figure(self._for_money)
        if len(codes) == 1 and remark != UNSETTLED:
            return Reading(codes[0], note=remark)
        return Reading(None, open_question="The document does not settle its currency.", choices=codes)

    def read(self, value_type: str, start: int, end: int, parts: Parts = ()) -> Reading:
        """The value of the span at this place."""
        slices = (self._text[a - self._offset : b - self._offset] for a, b in parts or ((start, end),))
        quoted = " ".join(slices)
        if value_type == "amount" and BARE_FIGURE.fullmatch(quoted):
            signed = self._with_its_sign(quoted, start - self._offset, end - self._offset)
            if signed and (reading := self.read_words(value_type, signed)).values:
                return reading
        reading = self.read_words(value_type, quoted)
        if value_type in MONEY_TYPES and reading.choices:
            code = self._code_beside(start - self._offset, end - self._offset)
            if len(named := [value for value in reading.choices if value[-3:] == code]) == 1:
                return Reading(named[0], note=f"The words beside it say {code}.")
        return reading

    def read_given(self, value_type: str, words: str) -> Reading:
        """A value that a person, a table or a model gave for this document, in the document's currency.

        Someone else wrote it, so the document does not settle its decimal mark or its order of dates.
        """
        if value_type not in _WITH_CURRENCY:
            return read_value(value_type, words, replace(self._conventions, settled=Settled()))
        settled = Settled(currencies=self.settled.currencies)
        return read_value(value_type, words, replace(self._conventions, settled=settled))

    def read_words(self, value_type: str, quoted: str) -> Reading:
        """The value of some of the document's own words, without their neighbours."""
        if value_type in _WITH_CURRENCY:
            return read_value(value_type, quoted, self._for_money)
        is_open = value_type in _OPEN_AT_TIMES and read_value(value_type, quoted).choices
        if is_open or value_type in _DEPENDENT or (value_type == "percent" and "," in quoted):
            return read_value(value_type, quoted, self._without_currencies)
        return read_value(value_type, quoted, self._conventions)

    @cached_property
    def _for_money(self) -> Conventions:
        return replace(self._conventions, settled=self.settled)

    @cached_property
    def _without_currencies(self) -> Conventions:
        """Many documents have the same, so they share the readings that are remembered."""
        return replace(self._conventions, settled=replace(self.settled, currencies=StatedCurrencies()))

    def _with_its_sign(self, figure: str, start: int, end: int) -> str | None:
        """The figure with the one sign beside it. A sign between two figures may be the other's."""
        sign_before, sign_after, *_ = _patterns()
        before = sign_before.search(self._text, max(0, start - MARGIN), start)
        after = sign_after.match(self._text, end, end + MARGIN)
        if before and (not before["figure"] or before.end("sign") == start or before["sign"][-1] in "$£"):
            return before["sign"] + figure
        return figure + after[0] if after else None

    def _code_beside(self, start: int, end: int) -> str | None:
        """As in "Total (NZD): $5" and "$5 (CAD)"."""
        from extraction.values.money import COUNTRIES

        *_, name_before, name_after = _patterns()
        found = name_after.match(self._text, end, end + MARGIN)
        found = found or name_before.search(self._text, max(0, start - MARGIN), start)
        name = " ".join(found["name"].split()) if found else None
        return name and COUNTRIES.get(name.lower(), name.upper().replace("RMB", "CNY"))


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    """A sign before a figure and after it, and a currency's name before an amount and after it."""
    from extraction.values.fields import LOCAL_SIGN
    from extraction.values.money import CODE, COUNTRY, SIGN_BEFORE, SIGN_OR_CODE
    from extraction.values.numbers import grammar

    space, local = r"[\x20\u00a0\u202f]?", f"(?-i:{LOCAL_SIGN})"
    sign = rf"(?<![a-z])(?:(?<!\S)~)?(?:{SIGN_BEFORE}|{local})"
    return (
        grammar(rf"(?P<figure>\d{space})?(?P<sign>{sign})(?:{space}|(?<=[A-Z]{{3}})\t)\Z"),
        grammar(
            rf"{space}(?:{SIGN_OR_CODE}|{local}(?![a-z]))(?!\d)(?:(?={space}\D)|{space}\Z|(?<=[A-Z]{{3}}|..€))"
        ),
        grammar(rf"(?<!\d\x20)\b(?P<name>{CODE}|{COUNTRY}(?= dollars))(?: dollars)?\)?:?[\x20\t]{{0,3}}\Z"),
        grammar(rf"{space}\(?(?P<name>{CODE})\b(?! ?[$\d])"),
    )
