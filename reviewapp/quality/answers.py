"""The three plain answers with which the dashboard opens."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.quality.inspections import opening
from reviewapp.quality.models import Inspection
from reviewapp.quality.samples import MIN_CHECKS

_LIMIT, _CONFIDENCE = 0.02, 0.95


@dataclass(frozen=True)
class Step:
    why: str
    button: str
    url: str
    post: dict[str, Any] | None = None  # The form's fields, if it is not a plain link.


@dataclass(frozen=True)
class LabelRow:
    name: str
    waiting: int
    unseen: int
    error: dict[str, Any]

    @property
    def missing(self) -> int:
        """The random checks that would give it a figure, or leave none of its spans unseen."""
        if self.error.get("value") is not None:
            return 0
        return min(max(MIN_CHECKS - self.error.get("count", 0), MIN_CHECKS // 4), self.unseen)


def label_rows(project: Project, figures: dict[str, Any]) -> list[LabelRow]:
    tally = counts(project.id)
    waiting, unseen = (tally.by_label("span", status) for status in ("needs_review", "auto_accepted"))
    errors = {row["label"]: row["error"] for row in figures.get("acceptance", {}).get("labels", ())}
    names = project.labels.values_list("name", flat=True)
    return [LabelRow(name, waiting[name], unseen[name], errors.get(name, {})) for name in names]


def plain_answers(project: Project, figures: dict[str, Any]) -> dict[str, Any]:
    tally, rows = figures["counts"], label_rows(project, figures)
    passed = project.inspections.filter(state=Inspection.State.PASSED).order_by("-id").first()
    covered = passed.covered.count() if passed else 0
    return {
        "done": 1 - tally["needs_review"] / tally["spans"] if tally["spans"] else None,
        "labels": rows,
        "missing": sum(row.missing for row in rows),
        "inspection": passed if covered else None,
        "uncovered": tally["auto_accepted"] - covered,
        "step": _next_step(project, tally, covered),
    }


def _next_step(project: Project, tally: dict[str, int], covered: int) -> Step:
    def page(name: str) -> str:
        return reverse(name, args=[project.slug])

    latest, unseen = project.inspections.order_by("-id").first(), tally["auto_accepted"]
    if not tally["documents"]:
        return Step("The project has no documents.", "Import documents", page("imports"))
    if latest and latest.state == Inspection.State.OPEN:
        why = f"The inspection needs {latest.checks_left:,} more checks, if none is wrong."
        return Step(why, "Check the sample", page("review"))
    if latest and latest.state == Inspection.State.FAILED and unseen and latest.covered.count() == unseen:
        return Step("The last inspection failed.", "See what it supports", latest.get_absolute_url())
    if project.policy.suspension:
        return Step("Nothing is being accepted automatically.", "See the policy", page("policy"))
    if unseen > covered and not project.policy.certified:
        checks = opening.checks_if_flawless(unseen, _LIMIT, _CONFIDENCE)
        why = (
            f"{checks:,} random checks can show that at most {_LIMIT:.0%} of the unreviewed spans are wrong."
        )
        target = {"max_error": 100 * _LIMIT, "confidence": 100 * _CONFIDENCE}
        return Step(why, "Start an inspection", page("inspections"), target)
    if tally["open_items"]:
        return Step(f"The queue holds {tally['open_items']:,}.", "Review", page("review"))
    return Step("Nothing waits for review.", "Export the records", page("exports"))
