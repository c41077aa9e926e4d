"""A date with a time of day, which the reading of a date leaves out."""

import re
from datetime import datetime, time

from extraction.values import read_value
from extraction.values.figures import iso_date

_ISO = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d")
_CLOCK = re.compile(
    r"(?:\bat )?(?<![\d:./-])(?P<hour>\d\d?)(?=:\d\d| ?[ap]\.?m\b)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?(?: on\b)?",
    re.IGNORECASE,
)


def has_a_time(words: str) -> bool:
    return bool(_ISO.search(words) or _CLOCK.search(words))


def moment_of(words: str) -> datetime | None:
    """A day alone is its midnight. None if the words settle no day, or have more than a day and a time."""
    words = words.strip()
    try:
        if _ISO.match(words):
            return datetime.fromisoformat(words.upper())
        clock = _CLOCK.search(words)
        rest = words.replace(clock[0], " ", 1) if clock else words
        if has_a_time(rest) or (day := iso_date(read_value("date", rest).value or "")) is None:
            return None
        return datetime.combine(day, _time_of(clock) if clock else time())
    except ValueError:
        return None


def same_moment(one: datetime, other: datetime) -> bool:
    """A time with no zone fits any."""
    if one.tzinfo and other.tzinfo:
        return one == other
    return one.replace(tzinfo=None) == other.replace(tzinfo=None)


def _time_of(clock: re.Match[str]) -> time:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    return time(hour, minute, second)
