"""The scores of a run, and of two runs side by side, as the API and the page give them."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from extraction.scoring.metrics.comparison import compare
from extraction.scoring.metrics.field_comparison import compare_fields
from extraction.scoring.metrics.fields import MarkedFields, score_marked, shares_of
from extraction.scoring.metrics.scores import Marked, score
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.quality.evaluation.marks import Marks


def report_of(project: Project, documents: Iterable[Marks | None]) -> dict[str, Any]:
    """The scores of spans. A project with fields also has those of its values, and of its other labels."""
    by_value: list[MarkedFields | None] = []

    def spans() -> Iterator[Marked]:
        """One document's text is held at a time."""
        for marks in documents:
            by_value.append(marks.fields if marks else None)
            if marks:
                yield marks.spans

    report, schema = score(spans()), schema_of(project)
    report["left_out"] = by_value.count(None)
    if schema is None:
        return report
    others = [row for label, row in report["labels"].items() if label not in schema.labels]
    gold, predicted = (sum(row[name] for row in others) for name in ("gold", "predicted"))
    other_labels = shares_of(gold, predicted, sum(row["exact"]["matched"] for row in others))
    return report | {"fields": score_marked(filter(None, by_value)), "other_labels": other_labels}


def comparison_of(project: Project, before: list[Marks], after: list[Marks], left_out: int) -> dict[str, Any]:
    """Both runs list the same documents in the same order."""
    spans = compare([marks.spans for marks in before], [marks.spans for marks in after])
    found: dict[str, Any] = {
        "before": report_of(project, before) | {"left_out": left_out},
        "after": report_of(project, after) | {"left_out": left_out},
        "exact_f1_gain": asdict(spans.gain),
        "better": len(spans.better),
        "worse": len(spans.worse),
    }
    if "fields" in found["after"]:
        found["fields"] = compare_fields([x.fields for x in before], [x.fields for x in after])
    return found
