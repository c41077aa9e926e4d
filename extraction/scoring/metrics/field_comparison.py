"""Compares the values that two runs gave for the fields of the same gold documents."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from extraction.scoring.metrics.comparison import gain_in_f1
from extraction.scoring.metrics.fields import MarkedFields, Outcome, score_marked, tally_fields
from extraction.scoring.metrics.record_values import Value
from extraction.spans import Document
from extraction.values.comparison import comparable

_Tallies = Sequence[Counter[str]]


@dataclass(frozen=True, slots=True)
class ValueChange:
    """A value that one run has right, or rightly lacks, and the other does not."""

    document: Document
    kind: str  # "better" or "worse".
    field: str
    pointer: str
    expected: Value | None
    before: Value | None
    after: Value | None

    def as_json(self) -> dict[str, Any]:
        sides = {"expected": self.expected, "before": self.before, "after": self.after}
        given = {side: value and value.given for side, value in sides.items()}
        return {"id": self.document.id, "path": self.pointer} | given


def value_changes(before: Sequence[MarkedFields], after: Sequence[MarkedFields]) -> Iterator[ValueChange]:
    """Both runs list the same documents in the same order."""
    for old, new in zip(before, after, strict=True):
        olds, news = _by_place(old), _by_place(new)
        for place, either in (olds | news).items():
            was, now = olds.get(place), news.get(place)
            if _is_right(was) != _is_right(now):
                kind = "better" if _is_right(now) else "worse"
                values = (either.expected, was.found if was else None, now.found if now else None)
                yield ValueChange(new.document, kind, either.field, either.pointer, *values)


def compare_fields(before: Sequence[MarkedFields], after: Sequence[MarkedFields]) -> dict[str, Any]:
    """The later run's scores. Each has the earlier run's as `baseline`, and the `gain` in F1."""
    report, earlier, nothing = score_marked(after), score_marked(before), score_marked([])
    del nothing["labels"]
    tallies = [(tally_fields(old), tally_fields(new)) for old, new in zip(before, after, strict=True)]
    labels, earlier_labels = report["labels"], earlier.pop("labels")
    for name in dict.fromkeys((*labels, *earlier_labels)):
        own = [[side.get(name, Counter()) for side in both] for both in tallies if name in both[0] | both[1]]
        beside = {"baseline": earlier_labels.get(name, nothing), "gain": _gain(own)}
        labels[name] = labels.get(name, nothing) | beside
    totals = [[sum(side.values(), Counter[str]()) for side in both] for both in tallies if any(both)]
    changes = list(value_changes(before, after))
    listed = {kind: [one.as_json() for one in changes if one.kind == kind] for kind in ("better", "worse")}
    return report | {"baseline": earlier, "gain": _gain(totals)} | listed


def _gain(documents: Sequence[_Tallies]) -> dict[str, Any]:
    """Each document has its counts before, and after."""
    before, after = (
        [(both[side]["right"], both[side]["gold"] + both[side]["predicted"]) for both in documents]
        for side in (0, 1)
    )
    return asdict(gain_in_f1(before, after))


def _by_place(marked: MarkedFields) -> dict[Hashable, Outcome]:
    """An extra member of a list is known by what it says, since its place may move between runs."""
    seen: Counter[Hashable] = Counter()
    places: dict[Hashable, Outcome] = {}
    for one in marked.outcomes:
        place = (one.field, comparable(one.found.text)) if one.is_extra and one.found else one.pointer
        seen[place] += 1
        places[place, seen[place]] = one
    return places


def _is_right(outcome: Outcome | None) -> bool:
    """With no outcome, nothing was expected and nothing was found."""
    return outcome is None or outcome.kind == "right"
