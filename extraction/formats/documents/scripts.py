"""Raised and lowered characters, which must not join the figure beside them: $5¹ is not $51."""

import re

BESIDE_A_FIGURE = "A raised or lowered mark stands beside a figure: a note, a power, cents or a fraction."
RESIZED = "The digits of this figure differ in size, so some may be cents or a note."

_RAISED = str.maketrans("0123456789+-−–=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ENDS_IN_FIGURE = re.compile(r"[\d⁰¹²³⁴-⁹₀-₉][.,/⁄%]?\Z")
_METRES = re.compile(r"(?<![^\W\d])[cdkm]?m\Z")
_HARMLESS = re.compile(r"(st|nd|rd|th|er|re|ème|[eoº°ª%*†‡®™$€£¥])?[\s.,]*", re.IGNORECASE)


def shifted(before: str, mark: str, after: str, *, up: bool) -> tuple[str, bool]:
    """How a mark is written between its neighbours, and whether it puts a figure in doubt.

    Square and cubic metres, and lowered digits away from a figure, stay plain: people search for m2 and CO2.
    """
    if mark.rstrip() in ("2", "3") and _METRES.search(before) and not after[:1].isdigit():
        return mark, False
    follows = _ENDS_IN_FIGURE.search(before[-2:]) is not None
    has_digits = any(map(str.isdigit, mark))
    touches = follows or (has_digits and after[:1].isdigit())
    if has_digits and (up or touches):
        mark = mark.translate(_RAISED if up else _LOWERED)
    return mark, touches and not _HARMLESS.fullmatch(mark)
