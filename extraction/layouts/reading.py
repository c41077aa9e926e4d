"""Reading a document's record from examples of its layout."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from extraction.fields.mentions import Mentions
from extraction.labels import TABLE, Label
from extraction.layouts.anchors import Finder
from extraction.layouts.examples import Example
from extraction.layouts.lists import read_list
from extraction.layouts.marks import Alignment
from extraction.layouts.spots import Spots, letters_of
from extraction.layouts.tables import read_table
from extraction.layouts.values import DOUBTFUL, FIRM, OPEN, SURE, Found, is_same, places_of
from extraction.records.cells import Cells, Stated
from extraction.records.names import field_of, outside_tables, whole_of
from extraction.records.schema import Schema
from extraction.values.comparison import comparable
from extraction.values.figures import decimal_of

_HEARD = 3  # Examples, of each field.
_NEARLY = 0.75  # Of the likeness of the example that is most like the document.
_MERELY_EMPTY = 0.4  # The confidence that there is none, only because the example had none.
_MOST_OTHERS = 3
_REPEATED = 0.2  # What a value's further mentions count for.

_Teacher = tuple[Example, Finder]


@dataclass
class Recalled:
    cells: dict[str, list[Stated]] = field(default_factory=dict)
    corrected: set[str] = field(default_factory=set)  # The fields and tables in which people had to step in.
    examples: int = 0  # Those of its layout.


def recall(schema: Schema, mentions: Mentions, examples: Sequence[Example]) -> Recalled:
    """The latest example is first, and wins. Those of another layout are passed over."""
    new = Spots(mentions)
    aligned = [(example, Alignment(example.spots.grid, new.grid)) for example in examples]
    best = max((alignment.likeness for _, alignment in aligned), default=0.0)
    # Where suppliers share a template, a document's own supplier is heard before the others.
    aligned.sort(key=lambda pair: pair[1].likeness < _NEARLY * best)
    teachers = [(one, Finder(one.spots, new, alignment)) for one, alignment in aligned if alignment.likeness]
    recalled = Recalled(examples=len(teachers))
    for name, label in outside_tables(schema.labels).items() if teachers else ():
        if label.value_type == TABLE:
            lessons = [lesson for example, _ in teachers if (lesson := example.table(name))][:_HEARD]
            recalled.cells |= read_table(lessons, new) if lessons else {}
        elif stated := _one(label, teachers) if label.field == "one" else _many(label, teachers):
            recalled.cells[name] = stated
        if any(name in example.corrected for example, _ in teachers):
            recalled.corrected.add(name)
    return recalled


def is_news(example: Example, others: Sequence[Example]) -> bool:
    """Whether it teaches anything that the others do not. The second of a layout confirms the first."""
    recalled = recall(example.schema, example.spots.mentions, others)
    if recalled.examples < 2:
        return True
    for name, label in outside_tables(example.schema.labels).items():
        is_table, is_empty = label.value_type == TABLE, example.is_empty(name)
        if not (example.table(name) if is_table else is_empty or example.lessons(label)):
            continue
        if name in example.corrected and name not in recalled.corrected:
            return True
        if is_empty and name in example.refused and not any(x.others for x in recalled.cells.get(name, ())):
            return True
        if not _is_foreseen(example, name, recalled):
            return True
    return False


def _is_foreseen(example: Example, name: str, recalled: Recalled) -> bool:
    """By columns, since a record need not number its rows as the page does."""

    def values(cells: Cells) -> Counter[tuple[str, object]]:
        return Counter(
            (field_of(cell), decimal_of(one.value) or comparable(one.value))
            for cell, own in cells.items()
            if whole_of(cell) == name
            for one in own
            if one.value is not None
        )

    read = values(recalled.cells)
    return values({cell: example.verified(cell) for cell in example.cells}) <= read and (
        read.total() <= values(example.cells).total()
    )


def _one(label: Label, teachers: Sequence[_Teacher]) -> list[Stated]:
    heard: list[list[Found]] = []
    for example, finder in teachers:
        if not heard and (none := _refused(label, example, finder)):
            return none
        mentions = next(iter(example.lessons(label)), ())
        if found := list(filter(None, (lesson.read(finder) for lesson in mentions))):
            heard.append([one for one in found if _is_anchored(one)] or found)
        if len(heard) == _HEARD:
            break
    return [_chosen(label, heard)] if heard else _empty(label, teachers)


def _chosen(label: Label, heard: Sequence[Sequence[Found]]) -> Stated:
    """Of the latest example's readings, the one that most others have too.

    A total is often printed twice, and only another document shows which of the two places is its own.
    """
    anchored = [own for own in heard if _is_anchored(own[0])]
    latest, *earlier = anchored or heard

    def support(found: Found) -> int:
        return sum(bool(_alike(found, own)) for own in earlier)

    def weight(found: Found) -> float:
        best, *rest = sorted((_weight(label, one) for one in _alike(found, latest)), reverse=True)
        return best + _REPEATED * sum(rest)

    best = max(latest, key=lambda one: (support(one), weight(one), one.stated.confidence or 0))
    rivals = [one for own in (latest, *earlier) for one in own if not _alike(best, [one])]
    confidence = best.stated.confidence or 0
    if any(one in latest and support(one) == support(best) for one in rivals):
        confidence = min(confidence, OPEN)
    elif confidence == FIRM and best.is_clear and earlier and support(best) == len(earlier) and not rivals:
        confidence = SURE
    others = dict.fromkeys((*best.stated.others, *places_of([one.stated for one in rivals])))
    return replace(best.stated, confidence=confidence, others=list(others)[:_MOST_OTHERS])


def _many(label: Label, teachers: Sequence[_Teacher]) -> list[Stated]:
    for example, finder in teachers:
        if none := _refused(label, example, finder):
            return none
        if found := read_list([mentions[0] for mentions in example.lessons(label)], finder):
            return [*found, Stated(None, confidence=FIRM, is_placed=True)]
    return _empty(label, teachers)


def _refused(label: Label, example: Example, finder: Finder) -> list[Stated]:
    """That there is none, if the document has again just what a person rejected in the example."""
    again: Iterator[Found | None] = (lesson.read(finder) for lesson in example.refusals(label))
    if label.required or not example.is_empty(label.name):
        return []
    places = places_of([one.stated for one in again if one and (one.stated.confidence or 0) > DOUBTFUL])
    return [Stated(None, confidence=FIRM, is_placed=True, others=places)] if places else []


def _empty(label: Label, teachers: Sequence[_Teacher]) -> list[Stated]:
    settled = [example for example, _ in teachers if example.verified(label.name)]
    if label.required or not label.is_read or not (settled and settled[0].is_empty(label.name)):
        return []
    return [Stated(None, confidence=_MERELY_EMPTY, is_placed=True)]


def _weight(label: Label, found: Found) -> float:
    """How likely this mention is to be the field's own. Most stand beside or under their label, and early."""
    match = found.match
    is_named = (match.is_labelled and match.spot.figures < 2) or match.is_headed
    doubts = (
        (not is_named) + match.is_in_a_table + bool(found.stated.others) + (match.spot.phrase.page > 1) / 2
    )
    words = (letters_of(word) for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", label.name))
    has_its_name = any(len(word) > 2 and word in match.context for word in words)
    return (1 + has_its_name / 2) / (1 + doubts) + match.score / 100


def _is_anchored(found: Found) -> bool:
    return (found.stated.confidence or 0) >= OPEN


def _alike(found: Found, others: Sequence[Found]) -> list[Found]:
    return [one for one in others if is_same(one.stated.value, found.stated.value)]
