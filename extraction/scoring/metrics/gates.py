"""Conditions that a report must meet for a build to pass, and whether the gold can support them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from extraction.errors import InputError
from extraction.scoring.metrics.scores import SCORES, look_up

Report = dict[str, Any]
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Gate:
    """A number from 0 to 1 for one score, of one label or of all together."""

    label: str | None
    score: str
    number: float

    @classmethod
    def parse(cls, text: str, option: str) -> "Gate":
        """From `[LABEL:][SCORE=]N`. A label may itself hold a colon or an equals sign."""
        label, colon, rest = text.rpartition(":")
        score, _, number = rest.rpartition("=")
        if score and score not in SCORES:
            raise InputError(
                f"{option} knows no score {score!r}. Use one of {', '.join(SCORES)}, "
                "after a label and a colon if you like, as in Drug:exact.f1=0.8."
            )
        try:
            if 0 <= float(number) <= 1:
                return cls(label if colon else None, score or "exact.f1", float(number))
        except ValueError:
            pass
        raise InputError(f"{option} takes a number from 0 to 1, such as 0.85, not {number!r}.")

    def __str__(self) -> str:
        return self.score if self.label is None else f"{self.score} of {self.label}"

    def value(self, report: Report) -> float | None:
        if self.label is None:
            return look_up(report, self.score)
        if not report["labels"].get(self.label, {}).get("gold"):
            known = ", ".join(name for name, row in report["labels"].items() if row["gold"]) or "none"
            raise InputError(
                f"The gold has no span labelled {self.label!r}, so it cannot support {self}. "
                f"The labels that are scored: {known}."
            )
        return look_up(report["labels"][self.label], self.score)


def under_floor(report: Report, floors: list[Gate]) -> Iterator[str]:
    """A sentence for each score that is under its floor. A score without data counts as 0."""
    for floor in floors:
        value = floor.value(report)
        if value is None and floor.number:
            yield f"{floor} cannot be worked out: {_lack(report)}. That fails the {floor.number:g} asked for."
        elif value is not None and value < floor.number:
            yield f"{floor} is {value:.4f}, under the {floor.number:g} asked for."


def fields_under_floor(scores: Report, floors: list[Gate]) -> Iterator[str]:
    """The same for the scores of fields, whose values match or do not: they have only the exact scores."""
    if other := next((floor for floor in floors if not floor.score.startswith("exact.")), None):
        raise InputError(f"Fields have no {other.score}. Use exact.precision, exact.recall or exact.f1.")
    labels = {name: row | {"exact": row} for name, row in scores["labels"].items()}
    return under_floor(scores | {"exact": scores, "labels": labels}, floors)


def dropped(report: Report, baseline: Report, limits: list[Gate]) -> Iterator[str]:
    """A sentence for each score that fell further from the baseline than its limit allows."""
    for limit in limits:
        before, now = limit.value(baseline), limit.value(report)
        if before is None:
            yield f"{limit} of the baseline cannot be worked out: {_lack(baseline)}. So no drop could show."
        elif before - (now or 0) > limit.number + _ROUNDING:
            yield f"{limit} fell from {before:.4f} to {now or 0:.4f}, more than the {limit.number:g} allowed."


def too_few_complete(report: Report, least: int) -> Iterator[str]:
    complete = report["documents"] - report["partly_read"]
    if complete < least:
        yield f"{complete} gold documents were read in full, fewer than the {least} asked for."


def unsupported(report: Report, gates: list[Gate]) -> Iterator[str]:
    """Warns of the scores that partly read gold flatters. Edges and values do not depend on unread text."""
    blind = dict.fromkeys(str(gate) for gate in gates if not gate.score.endswith("_accuracy"))
    if blind and report["partly_read"]:
        yield (
            f"This gold cannot support {', '.join(blind)}: {report['partly_read']} of its "
            f"{report['documents']} documents were not read in full, so a pipeline can lose or invent spans "
            "there and score the same. Add --complete-only, and --min-complete to require enough of them."
        )


def _lack(report: Report) -> str:
    if not report["gold"]:
        return "the gold has no spans"
    return "no prediction overlaps a gold span" if report["predicted"] else "there are no predictions"
