"""What a span's text means."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

APOSTROPHES = "'’‘´ʼ′"  # All that people type for one, as between Swiss thousands.
BARE_FIGURE = re.compile(rf"[-−]?\d[\d.,\s{APOSTROPHES}]*(?:(?<=\d[.,])[-–]{{1,2}}|(?<=[.,]\d\d)-)?")


@dataclass(frozen=True, slots=True)
class Reading:
    value: str | None
    problem: str | None = None  # A structural check failed.
    open_question: str | None = None  # The text has rival values.
    note: str = ""
    choices: tuple[str, ...] = ()  # Those rivals.

    @property
    def values(self) -> tuple[str, ...]:
        """All that the text can mean."""
        return self.choices if self.value is None else (self.value,)


UNREAD = Reading(None)


def one_of(values: Iterable[str], question: str, note: str = "") -> Reading:
    """The value where all readings agree, and otherwise the question."""
    choices = tuple(dict.fromkeys(values))
    if len(choices) > 1:
        return Reading(None, open_question=question, choices=choices)
    return Reading(choices[0], note=note) if choices else UNREAD
