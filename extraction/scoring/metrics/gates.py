"""Conditions that a report must meet for a build to pass, and whether the gold can support them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from extraction.errors import InputError
from extraction.scoring.metrics.scores import SCORES, look_up

Report = dict[str, Any]
FIELD_SCORES = ("fields.precision", "fields.recall", "fields.f1")
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Gate:
    """A number from 0 to 1 for one score, of one label or of all together."""

    label: str | None
    score: str
    number: float

    @classmethod
    def parse(cls, text: str, option: str, default: str = "exact.f1") -> "Gate":
        """From `[LABEL:][SCORE=]N`. A label may itself hold a colon or an equals sign."""
        label, colon, rest = text.rpartition(":")
        score, _, number = rest.rpartition("=")
        if score and score not in (*SCORES, *FIELD_SCORES):
            raise InputError(
                f"{option} knows no score {score!r}. Use one of {', '.join(SCORES + FIELD_SCORES)}, "
                "after a label and a colon if you like, as in Drug:exact.f1=0.8."
            )
        try:
            if 0 <= float(number) <= 1:
                return cls(label if colon else None, score or default, float(number))
        except ValueError:
            pass
        raise InputError(f"{option} takes a number from 0 to 1, such as 0.85, not {number!r}.")

    def __str__(self) -> str:
        return self.score if self.label is None else f"{self.score} of {self.label}"

    @property
    def is_on_fields(self) -> bool:
        return self.score in FIELD_SCORES

    def on_fields(self) -> "Gate":
        """For gold that has no spans. Values match or do not, so an exact score is theirs."""
        if not self.score.startswith(("exact.", "fields.")):
            raise InputError(f"Fields have no {self.score}. Use one of {', '.join(FIELD_SCORES)}.")
        return replace(self, score=self.score.replace("exact.", "fields."))

    def value(self, report: Report) -> float | None:
        if self.is_on_fields:
            return self._value_of_fields(report["fields"])
        if self.label is None:
            return look_up(report, self.score)
        if not report["labels"].get(self.label, {}).get("gold"):
            known = ", ".join(name for name, row in report["labels"].items() if row["gold"]) or "none"
            raise InputError(
                f"The gold has no span labelled {self.label!r}, so it cannot support {self}. "
                f"The labels that are scored: {known}."
            )
        return look_up(report["labels"][self.label], self.score)

    def _value_of_fields(self, scores: Report) -> float | None:
        if self.label is not None and self.label not in scores["labels"]:
            raise InputError(
                f"The gold has no field {self.label!r}, so it cannot support {self}. "
                f"The fields that are scored: {', '.join(scores['labels']) or 'none'}."
            )
        own = scores if self.label is None else scores["labels"][self.label]
        value: float | None = own[self.score.removeprefix("fields.")]
        return value

    def lack(self, report: Report) -> str:
        """Why the score has no value."""
        if self.is_on_fields:
            return "no value was found" if self.score.endswith("precision") else "the gold has no values"
        if not report["gold"]:
            return "the gold has no spans"
        return "no prediction overlaps a gold span" if report["predicted"] else "there are no predictions"


def under_floor(report: Report, floors: list[Gate]) -> Iterator[str]:
    """A sentence for each score that is under its floor. A score without data counts as 0."""
    for floor in floors:
        value = floor.value(report)
        if value is None and floor.number:
            lack = floor.lack(report)
            yield f"{floor} cannot be worked out: {lack}. That fails the {floor.number:g} asked for."
        elif value is not None and value < floor.number:
            yield f"{floor} is {value:.4f}, under the {floor.number:g} asked for."


def dropped(report: Report, baseline: Report, limits: list[Gate]) -> Iterator[str]:
    """A sentence for each score that fell further from the baseline than its limit allows."""
    for limit in limits:
        before, now = limit.value(baseline), limit.value(report)
        if before is None:
            lack = limit.lack(baseline)
            yield f"{limit} of the baseline cannot be worked out: {lack}. So no drop could show."
        elif before - (now or 0) > limit.number + _ROUNDING:
            yield f"{limit} fell from {before:.4f} to {now or 0:.4f}, more than the {limit.number:g} allowed."


def too_few_complete(report: Report, least: int) -> Iterator[str]:
    complete = report["documents"] - report["partly_read"]
    if complete < least:
        yield f"{complete} gold documents were read in full, fewer than the {least} asked for."


def unsupported(report: Report, gates: list[Gate]) -> Iterator[str]:
    """Warns of the scores that partly read gold flatters. Edges and values do not depend on unread text."""
    blind = dict.fromkeys(str(gate) for gate in gates if gate.score.startswith(("exact.", "overlap.")))
    if blind and report["partly_read"]:
        yield (
            f"This gold cannot support {', '.join(blind)}: {report['partly_read']} of its "
            f"{report['documents']} documents were not read in full, so a pipeline can lose or invent spans "
            "there and score the same. Add --complete-only, and --min-complete to require enough of them."
        )
