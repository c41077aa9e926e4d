"""The spans and the values behind a count of errors, or of what got better or worse."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from extraction.errors import InputError
from extraction.scoring.metrics.comparison import Change, compare
from extraction.scoring.metrics.field_comparison import value_changes
from extraction.scoring.metrics.fields import VALUE_ERRORS
from extraction.scoring.metrics.matches import ERRORS
from extraction.spans import Document
from reviewapp.projects.models import Project
from reviewapp.quality.evaluation.marks import Marks, Scope, marked, marked_twice

_CHANGES = ("better", "worse")
_Listed = TypeVar("_Listed")


@dataclass(frozen=True, slots=True)
class Case:
    """One value that is in error, or that got better or worse."""

    document: Document
    field: str
    as_json: dict[str, Any]

    @property
    def cell(self) -> str:
        """Its field's name, with the numbers of the rows that it is in."""
        name = self.field
        for step in filter(str.isdecimal, self.as_json["path"].split("/")):
            name = name.replace("[]", f"[{step}]", 1)
        return name

    @property
    def sides(self) -> tuple[str, ...]:
        return ("expected", "found") if "found" in self.as_json else ("expected", "before", "after")

    @property
    def in_words(self) -> list[str]:
        """Each side's value, which is empty if there is none."""
        return [_in_words(self.as_json[side]) for side in self.sides]


def listed_spans(
    project: Project, scope: Scope, baseline: int | None, kind: str, label: str, skip: int, limit: int
) -> list[Change]:
    """The errors of one kind (each as `after`), or what got "better" or "worse" since the baseline."""
    before, after = _runs(project, scope, baseline, kind, ERRORS)
    changes: Iterable[Change]
    if kind in ERRORS:
        documents = (marks.spans for marks in after)
        changes = (Change(d.document, None, m) for d in documents for m in d.matches if m.kind == kind)
    else:
        comparison = compare([marks.spans for marks in before], [marks.spans for marks in after])
        changes = comparison.better if kind == "better" else comparison.worse
    return _part(
        (c for c in changes if (m := c.after or c.before) and label in ("", m.span.label)), skip, limit
    )


def listed_values(
    project: Project, scope: Scope, baseline: int | None, kind: str, label: str, skip: int, limit: int
) -> list[Case]:
    """The same for the values of fields."""
    before, after = _runs(project, scope, baseline, kind, VALUE_ERRORS)
    cases = changed_values(before, after, kind) if kind in _CHANGES else _errors(after, kind)
    return _part((case for case in cases if label in ("", case.field)), skip, limit)


def changed_values(before: Iterable[Marks], after: Iterable[Marks], kind: str) -> Iterator[Case]:
    changes = value_changes([marks.fields for marks in before], [marks.fields for marks in after])
    return (Case(one.document, one.field, one.as_json()) for one in changes if one.kind == kind)


def _errors(documents: Iterable[Marks], kind: str) -> Iterator[Case]:
    for fields in (marks.fields for marks in documents):
        yield from (
            Case(fields.document, one.field, plain) for one, plain in fields.errors() if one.kind == kind
        )


def _runs(
    project: Project, scope: Scope, baseline: int | None, kind: str, errors: tuple[str, ...]
) -> tuple[Iterable[Marks], Iterable[Marks]]:
    if kind not in errors + _CHANGES:
        other = "spans, so leave out `values`" if kind in ERRORS else "values, so add `values=true`"
        raise InputError(f"The kind “{kind}” is one of {other}.")
    if baseline is not None:
        return marked_twice(project, baseline, scope)[:2]
    if kind in _CHANGES:
        raise InputError("Choose a baseline run to see what got better or worse.")
    return (), filter(None, marked(project, scope))


def _part(found: Iterable[_Listed], skip: int, limit: int) -> list[_Listed]:
    return list(islice(found, min(skip, 10**9), min(skip, 10**9) + limit))


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "" if value is None else str(value)
