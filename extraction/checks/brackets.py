"""Keep unmatched brackets out of spans."""

import re
from dataclasses import replace
from itertools import pairwise

from extraction.spans import Alternative, Candidate, Flag, Issue, Parts, quote

# A bracket pairs with its full-width twin, since text typed in CJK layouts mixes the two.
_KINDS = (
    ("(（﹙", ")）﹚"),
    ("[［", "]］"),
    ("{｛﹛", "}｝﹜"),
    ("「｢", "」｣"),
    ("〔﹝", "〕﹞"),
    *zip("『【〖〘〚〈《｟⟨⟦⟪\u2329", "』】〗〙〛〉》｠⟩⟧⟫\u232a", strict=True),
)
_OPENERS = {opener: kind for kind, (openers, _) in enumerate(_KINDS) for opener in openers}
_CLOSERS = {closer: kind for kind, (_, closers) in enumerate(_KINDS) for closer in closers}
_BRACKET = re.compile(f"[{re.escape(''.join([*_OPENERS, *_CLOSERS]))}]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
UNTRIMMED = "As proposed, before trimming."  # The rationale of that alternative.
_NEARBY = 80  # How many characters away a partner bracket may be.


def trim_entity_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Shrink a span until it has no unmatched bracket and no whitespace at its edges.

    It begins after the last closer that was never opened, and ends before the first opener that is
    never closed. Equal offsets mean that nothing was left.
    """
    if not 0 <= start <= end <= len(text):
        raise ValueError(f"the span {start}-{end} does not lie in a text of {len(text)} characters")
    closers, openers = _strays(text, start, end)
    return _strip(text, closers[-1] + 1 if closers else start, openers[0] if openers else end)


def unmatched(text: str, start: int, end: int) -> bool:
    """Whether the slice holds a bracket without its partner."""
    return any(_strays(text, start, end))


def balanced_around(text: str, start: int, end: int, at: int) -> tuple[int, int]:
    """The stretch of the slice that holds an offset and reaches to the unmatched bracket on each side."""
    while strays := [place for places in _strays(text, start, end) for place in places]:
        start = max([start, *(place + 1 for place in strays if place <= at)])
        end = min([end, *(place for place in strays if place > at)])
    return _strip(text, start, end)


def trim_candidate(text: str, candidate: Candidate) -> tuple[Candidate | None, Issue | None]:
    """Trim without losing the value. Gives None if nothing is left, and an issue for any change."""
    start, end = candidate.start, candidate.end
    before = candidate.parts or ((start, end),)
    whole = quote(text, start, end, candidate.parts)
    balanced = not _BRACKET.search(whole) or not unmatched(whole, 0, len(whole))
    trimmed = [_strip(text, *part) if balanced else _trim_or_strip(text, *part) for part in before]
    after = tuple(part for part in trimmed if part[0] < part[1])
    if after == before:
        return candidate, None
    if not after:
        message = f"The span {start}-{end} holds only brackets or whitespace, so it was left out."
        return None, Issue("empty_span", message, candidates=before, label=candidate.label)
    cause = "whitespace at an edge" if balanced else "an unmatched bracket"
    new_start, new_end = after[0][0], after[-1][1]
    offers = [] if balanced or candidate.parts else _offers(text, start, end)
    original = Alternative(start, end, rationale=UNTRIMMED, parts=candidate.parts)
    moved = [Flag.FUZZY_START] * (new_start != start) + [Flag.FUZZY_END] * (new_end != end)
    changed = replace(
        candidate,
        start=new_start,
        end=new_end,
        parts=after if len(after) > 1 else (),
        flags=tuple(dict.fromkeys([*candidate.flags, Flag.TRIMMED, *moved])),
        notes=f"{candidate.notes} Trimmed for {cause}.".lstrip(),
        alternatives=(*offers, original, *candidate.alternatives),
    )
    message = f"The span {start}-{end} had {cause}, and was trimmed to {new_start}-{new_end}."
    return changed, Issue("trimmed", message, candidates=((start, end),), label=candidate.label)


def _strays(text: str, start: int, end: int) -> tuple[list[int], list[int]]:
    """The closers that were never opened, and the openers after them that are never closed."""
    closers: list[int] = []
    openers: list[int] = []
    for match in _BRACKET.finditer(text, start, end):
        if match[0] in _OPENERS:
            openers.append(match.start())
        elif openers and _OPENERS[text[openers[-1]]] == _CLOSERS[match[0]]:
            openers.pop()
        else:
            closers.append(match.start())
            openers.clear()  # No pair can reach across a stray closer.
    return closers, openers


def _strip(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def _pieces(text: str, start: int, end: int) -> Parts:
    """The balanced stretches between the stray brackets that say something, longest first."""
    pieces = []
    for before, after in pairwise([start - 1, *_strays(text, start, end)[0], end]):
        strays = [before, *_strays(text, before + 1, after)[1], after]
        pieces += [_strip(text, left + 1, right) for left, right in pairwise(strays) if left + 1 < right]
    ranked = sorted(pieces, key=lambda p: (not _LETTER_OR_DIGIT.search(text, *p), p[0] - p[1]))
    return tuple(piece for piece in ranked if piece[0] < piece[1])


def _trim_or_strip(text: str, start: int, end: int) -> tuple[int, int]:
    """Trimming `5 mg)` leaves nothing, and `5 mg).` only a full stop. There the bracket is stripped."""
    trimmed = trim_entity_span(text, start, end)
    if _LETTER_OR_DIGIT.search(text, *trimmed):
        return trimmed
    return next(iter(_pieces(text, start, end)), trimmed)


def _offers(text: str, start: int, end: int) -> list[Alternative]:
    offers = []
    if extended := _extend(text, start, end):
        offers.append(Alternative(*extended, rationale="Extended to the partner bracket."))
    kept = _trim_or_strip(text, start, end)
    longest = next(iter(_pieces(text, start, end)), kept)
    if longest != kept:
        offers.append(Alternative(*longest, rationale="The other side of the unmatched bracket."))
    return offers


def _extend(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The span grown until each stray bracket has its partner, if they are all nearby."""
    closers, openers = _strays(text, start, end)
    before = _strays(text, max(0, start - _NEARBY), start)[1]
    after = _strays(text, end, end + _NEARBY)[0]
    if len(before) < len(closers) or len(after) < len(openers):
        return None
    left = before[-len(closers)] if closers else start
    right = after[len(openers) - 1] + 1 if openers else end
    return None if unmatched(text, left, right) else _strip(text, left, right)
