"""How the quality pages write numbers. A figure without data is a dash, never a zero."""

from typing import Any

from django import template

from extraction.records.names import in_words

register = template.Library()
NONE = "–"
register.filter("field_in_words", in_words)


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.1%}" if isinstance(share, int | float) else NONE


@register.filter
def target(share: float) -> str:
    """A share that someone chose, such as 2% or 99.5%."""
    return f"{share * 100:g}%"


@register.filter
def interval(bounds: Any) -> str:
    """From an estimate or from a pair of bounds."""
    low, high = (bounds["low"], bounds["high"]) if isinstance(bounds, dict) else bounds or (None, None)
    return NONE if low is None else f"{low:.1%} to {high:.1%}"


@register.filter
def number(value: float | None, digits: int = 0) -> str:
    return f"{value:,.{digits}f}" if isinstance(value, int | float) else NONE


@register.filter
def level(threshold: float) -> str:
    """A threshold. The digits after 0.99 matter."""
    return f"{threshold:.6g}"
