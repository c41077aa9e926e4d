"""What each language writes before a number for its minus, such as `moins` and `./.`."""

from collections.abc import Callable

from extraction.values.languages import in_any_language
from extraction.values.meaning import Reading, one_of
from extraction.values.numbers import grammar
from extraction.values.translation import one_of_these

# A word needs a space after it, and a sign does not.
MINUS_WORD = (
    rf"(?:{one_of_these(in_any_language('minus'))}|(?P<maybe>{one_of_these(in_any_language('maybe_minus'))}))"
    r"(?: |(?<=\W))"
)
_LEADING = grammar(MINUS_WORD)


def read_signed(text: str, read: Callable[[str], Reading]) -> Reading:
    """`read` need know only the English word."""
    if not (word := _LEADING.match(text)):
        return read(text)
    unsigned = text[word.end() :]
    negative = read(f"minus {unsigned}")
    if not (word["maybe"] and negative.values):
        return negative
    return one_of([*negative.values, *read(unsigned).values], f"“{word['maybe']}” may not mean minus here.")
