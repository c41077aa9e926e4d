"""Reading a field that has several values, of which a new document may have more or fewer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from extraction.layouts.anchors import Finder
from extraction.layouts.edges import Edges, lines_under
from extraction.layouts.marks import mark_of
from extraction.layouts.values import FIRM, Lesson, is_same
from extraction.records.cells import Stated

_SEPARATOR = re.compile(r"\s*(?:[,;/|&+·•]|\b(?:and|und|et|en|y|e)\b)\s*")
_IN_A_LIST = 1.5  # In heights of a line: the widest gap between two values.


def read_list(lessons: Sequence[Lesson], finder: Finder) -> list[Stated]:
    """`lessons` has one for each of the earlier values."""
    lessons = sorted(lessons, key=lambda lesson: lesson.edges.spot.atom.start)
    found: list[Stated] = []
    for run in _runs(lessons):
        for stated in _inline(run, finder) if _is_inline(run) else _stacked(run, finder):
            if not any(is_same(stated.value, other.value) for other in found):
                found.append(stated)
    return found


def _runs(lessons: Sequence[Lesson]) -> list[list[Lesson]]:
    """The values that stand together, on one line or under one another."""
    runs: list[list[Lesson]] = []
    for lesson in lessons:
        last, spot = runs[-1][-1].edges if runs else None, lesson.edges.spot
        is_next = last and (
            _SEPARATOR.fullmatch(last.spots.text, last.end, spot.atom.start)
            or next(lines_under(last.spots, last.spot, _IN_A_LIST), None) is spot.phrase
        )
        if is_next:
            runs[-1].append(lesson)
        else:
            runs.append([lesson])
    return runs


def _is_inline(run: Sequence[Lesson]) -> bool:
    return len(run) > 1 and run[0].edges.spot.phrase is run[1].edges.spot.phrase


def _inline(run: Sequence[Lesson], finder: Finder) -> Iterator[Stated]:
    """The whole run is found as one text, and then cut where the earlier one was."""
    first, text = run[0], run[0].edges.spots.text
    edges = Edges(first.edges.spots, first.edges.spot, run[-1].edges.end, may_grow=True)
    whole = replace(first, field=replace(first.field, value_type=""), edges=edges).read(finder)
    if whole is None or whole.stated.start is None or whole.stated.end is None:
        return
    used = {text[a.edges.end : b.edges.spot.atom.start].strip() for a, b in pairwise(run)}
    used |= {","} if any(map(str.isalpha, used)) else set()  # As in "A, B and C".
    start, end = whole.stated.start, whole.stated.end
    cuts = [cut.span() for cut in _SEPARATOR.finditer(finder.new.text, start, end) if cut[0].strip() in used]
    for (_, left), (right, _) in pairwise([(start, start), *cuts, (end, end)]):
        words = " ".join(finder.new.text[left:right].split())
        value = finder.new.mentions.read(first.field, (left, right)).value if first.field.reads_as else words
        if value and first.field.is_read:
            yield replace(whole.stated, value=value, start=left, end=right, others=())


def _stacked(run: Sequence[Lesson], finder: Finder) -> Iterator[Stated]:
    """The first value, those under it, and those that have the same label."""
    first = replace(run[0], edges=replace(run[0].edges, may_wrap=False))
    if (found := first.read(finder)) is None:
        return
    yield replace(found.stated, others=())
    earlier, own = first.edges.spots, {mark_of(lesson.edges.spot.phrase) for lesson in run}
    was_followed = next(lines_under(earlier, run[-1].edges.spot), None) is not None
    for count, phrase in enumerate(lines_under(finder.new, found.match.spot, _IN_A_LIST), 2):
        spots = finder.new.within(phrase)
        spot = next((one for one in spots if not one.atom.is_punctuation), spots[0])
        is_something_else = mark_of(phrase) in earlier.marks - own or (was_followed and count > len(run))
        if is_something_else or not (further := first.read_at(finder, replace(found.match, spot=spot))):
            break
        yield further.stated
    for other in first.readings(finder):
        is_repeated = other.match.label == 1 and other.match.spot.phrase is not found.match.spot.phrase
        if is_repeated and other.match.across > 0.8 and other.stated.confidence == FIRM:
            yield other.stated
