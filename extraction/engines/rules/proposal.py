"""What a grammar finds, and how its doubts become confidences."""

import re
from dataclasses import dataclass, field

from extraction.spans import Alternative, Candidate, Flag

DIGITS = "0"  # Among a grammar's first words, it stands for any run of digits.
_CEILING = 0.99  # No edge is certain.
_MOST_DOUBT = 0.55  # What is proposed stays likelier than any of its alternatives.
_SEPARATORS = ".,:/-"


@dataclass(slots=True)
class Proposal:
    start: int
    end: int
    sure: float = 0.99  # That it is a thing of this type at all, wherever its edges are.
    note: str = ""
    value: str | None = None  # Only where the context says more than the span's own text.
    rivals: list[Alternative] = field(default_factory=list)

    def copy(self) -> "Proposal":
        return Proposal(self.start, self.end, self.sure, self.note, self.value, list(self.rivals))

    def offer(self, chance: float, reason: str, start: int | None = None, end: int | None = None) -> None:
        """Record other edges that a careful person might choose, and how often they would."""
        edges = (self.start if start is None else start, self.end if end is None else end)
        known = [(self.start, self.end), *((rival.start, rival.end) for rival in self.rivals)]
        if edges[0] < edges[1] and edges not in known:
            self.rivals.append(Alternative(*edges, chance, reason))

    def candidate(self, label: str, value: str | None) -> Candidate:
        if not self.rivals:
            confidence = round(self.sure * _CEILING, 2)
            return Candidate(
                self.start, self.end, label, (), value, confidence, _CEILING, _CEILING, (), self.note
            )
        doubt = sum(rival.confidence or 0 for rival in self.rivals)
        scale = _MOST_DOUBT / doubt if doubt > _MOST_DOUBT else 1
        at_start = scale * sum(r.confidence or 0 for r in self.rivals if r.start != self.start)
        at_end = scale * sum(r.confidence or 0 for r in self.rivals if r.end != self.end)
        return Candidate(
            self.start,
            self.end,
            label,
            value=value,
            confidence=round(self.sure * (_CEILING - scale * doubt), 2),
            start_confidence=round(_CEILING - at_start, 2),
            end_confidence=round(_CEILING - at_end, 2),
            flags=(Flag.FUZZY_START,) * bool(at_start) + (Flag.FUZZY_END,) * bool(at_end),
            notes=self.note,
            alternatives=tuple(
                Alternative(r.start, r.end, round(self.sure * scale * (r.confidence or 0), 2), r.rationale)
                for r in sorted(self.rivals, key=lambda rival: -(rival.confidence or 0))
            ),
        )


def before(pattern: re.Pattern[str], text: str, at: int, reach: int = 24) -> re.Match[str] | None:
    """Search the few characters before an offset. In the pattern, `\\Z` is that offset."""
    return pattern.search(text, max(0, at - reach), at)


def inside_number(text: str, at: int) -> bool:
    """Whether the digits here go on from earlier ones, as the 200 of 1,200 does."""
    return at > 1 and text[at - 1] in ".," and text[at - 2].isdigit()


def inside_code(text: str, start: int, end: int) -> bool:
    """Whether the span is only a piece of a word, a reference or a longer number."""
    left, right = text[max(0, start - 2) : start].rjust(2), text[end : end + 2].ljust(2)
    return (
        _is_code(left[1])
        or _is_code(right[0])
        or (left[1] in _SEPARATORS and left[0].isdigit())
        or (right[0] in _SEPARATORS and right[1].isdigit())
    )


def _is_code(character: str) -> bool:
    # Chinese and Japanese put no space round a number.
    return character == "_" or (character.isalnum() and character < "\u2e80")
