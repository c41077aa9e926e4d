"""Raised digits, which must not join the number before them."""

import re

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_FIGURES = re.compile(r"[0-9][0-9,]*")
_ENDS_IN_FIGURE = re.compile(r"[0-9⁰¹²³⁴-⁹][.,]?\Z")


def raised(before: str, superscript: str) -> str:
    """`$5` with a footnote's 1 is `$5¹` and not `$51`. After a letter, as in `m2`, digits stay plain."""
    if _ENDS_IN_FIGURE.search(before[-2:]) and (figures := _FIGURES.match(superscript)):
        return figures[0].translate(_RAISED) + superscript[figures.end() :]
    return superscript
