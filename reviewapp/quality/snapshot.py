"""A project's unseen answers and its sample, as they are now."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q

from extraction.records.names import field_of
from extraction.scoring.sample.bounds import CONFIDENCE, NO_LOT, Step
from extraction.scoring.sample.planning import Sample
from extraction.scoring.sample.record import MOST_SKIPPED, Drawn, Entry, State, steps_of
from extraction.scoring.sample.trust import DOUBTED, THRESHOLDS, UNSCORED
from reviewapp.db.rows import query
from reviewapp.projects.models import Project
from reviewapp.review.checks import in_front, still_coming
from reviewapp.review.models import Answer, Check, Draw, Item, Lot

# The same as reviewapp.review.lots.band.
BAND = f"""CASE WHEN confidence IS NULL THEN
    CASE WHEN prediction_id IS NULL AND start IS NULL THEN {THRESHOLDS[0]}::float ELSE {UNSCORED} END
    {" ".join(f"WHEN confidence >= {low}::float THEN {low}" for low in THRESHOLDS[:-1])} ELSE {DOUBTED} END"""
# The answers that a draw can reach, or will once they are in a lot.
IN_PLAY = """(status = 'auto_accepted'
    OR status = 'needs_review' AND (lot_id IS NOT NULL OR source IS NOT NULL AND settled = ''))"""
# One statement, so that the counts are exactly those of that event of the trail.
_GROUPS = f"""
SELECT h.sequence, g.* FROM audit_head h LEFT JOIN (
    SELECT lot_id, label, status = 'auto_accepted', source, {BAND}, count(*) FROM review_answer
    WHERE project_id = %s AND {IN_PLAY} GROUP BY 1, 2, 3, 4, 5
) g ON true WHERE h.project_id = %s
"""


class Group(NamedTuple):
    """Unseen answers that are alike."""

    lot: int
    label: str
    is_accepted: bool
    source: int | None
    band: float
    size: int


class Checked(NamedTuple):
    id: int
    kind: str
    draw: int
    lot: int
    source: int | None
    band: float
    answer: int
    document: int
    outcome: str
    answered_at: datetime | None


@dataclass(frozen=True)
class Snapshot:
    project: Project
    sequence: int  # The last event of the trail.
    groups: list[Group]
    draws: dict[int, Draw]
    lots: dict[int, Lot]
    checks: list[Checked]  # In the order drawn.
    gone: set[int]  # The answers of unanswered checks that are out of sight,
    skipped: set[int]  # and those that were passed over, once nothing else is left at the front.

    @classmethod
    def of(cls, project: Project) -> "Snapshot":
        """The checks are read last, so that none of those on the counted answers can be missing."""
        rows = query(_GROUPS, project.id, project.id, prepared=False)
        groups = [Group(lot or NO_LOT, field_of(label), *rest) for _, lot, label, *rest in rows if rest[-1]]
        draws = {draw.id: draw for draw in Draw.objects.filter(project=project).order_by("id")}
        lots = Lot.objects.filter(project=project, after__lte=max(draws, default=0)).in_bulk()
        stored = Check.objects.filter(project=project, draw_id__lte=max(draws, default=0)).order_by("id")
        columns = "id kind draw_id lot_id source band answer_id document_id outcome answered_at"
        checks = list(map(Checked._make, stored.values_list(*columns.split())))
        owed = {check.answer for check in checks if not check.outcome and check.kind != Check.Kind.CORRECTED}
        gone = Answer.objects.filter(id__among=owed, status=Answer.Status.RETIRED).values_list(
            "id", flat=True
        )
        return cls(project, rows[0][0], groups, draws, lots, checks, set(gone), _skipped(project))

    def pile(self, wanted: Callable[[Group], bool]) -> Counter[int]:
        pile = Counter[int]()
        for group in filter(wanted, self.groups):
            pile[group.lot] += group.size
        return pile

    @cached_property
    def unseen(self) -> Counter[int]:
        return self.pile(lambda _: True)

    @cached_property
    def accepted(self) -> Counter[int]:
        return self.pile(lambda group: group.is_accepted)

    @cached_property
    def sample(self) -> Sample:
        return self.sample_at(CONFIDENCE)

    def sample_at(self, confidence: float, first_series: int = 1) -> Sample:
        steps = [step for step in self._steps if step.series >= first_series]
        return Sample(steps or [Step(first_series)], confidence)

    @cached_property
    def passed_over(self) -> Counter[int]:
        """By lot, the unanswered checks that someone has skipped or referred."""
        lots = {
            own.answer: own.lot
            for own in self.checks
            if not own.answered_at and own.kind != Check.Kind.CORRECTED
        }
        items = Item.objects.filter(~Q(skipped_by=[]) | Q(stage=Item.Stage.REFERRED), answer__among=lots)
        return Counter(lots[answer] for answer in set(items.values_list("answer", flat=True)))

    def series_of(self, draw: int) -> int:
        return self.draws[draw].series if draw else 1

    def is_owed(self, check: Checked) -> bool:
        """Whether someone could still answer it."""
        return not check.outcome and check.kind != Check.Kind.CORRECTED and check.answer not in self.gone

    @cached_property
    def _steps(self) -> list[Step]:
        draws = {id: Drawn(draw.series, draw.groups) for id, draw in self.draws.items()}
        spotted = [
            (lot.id, lot.after, lot.spot_check_rate) for lot in self.lots.values() if lot.spot_check_rate
        ]
        entries = (
            Entry(check.draw, check.kind != Check.Kind.DRAWN, check.lot, state)
            for check in self.checks
            if (state := self._state(check))
        )
        return steps_of(draws, spotted, entries)

    def _state(self, check: Checked) -> State | None:
        if check.kind == Check.Kind.CORRECTED:
            return "corrected" if check.outcome == Check.Outcome.WRONG else None
        if check.answered_at:
            return "right" if check.outcome == Check.Outcome.RIGHT else "wrong"
        is_given_up = check.answer in self.skipped and len(self.skipped) <= MOST_SKIPPED
        return "waiting" if self.is_owed(check) and not is_given_up else "missed"


def _skipped(project: Project) -> set[int]:
    return (
        set() if still_coming(project).exists() else set(in_front(project).values_list("answer", flat=True))
    )
