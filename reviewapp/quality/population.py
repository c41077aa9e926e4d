"""A project's predicted spans with what people made of them. Of a large project, it takes a sample."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import connection

from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project

MAX_DECIDED = 10_000
MAX_UNDECIDED = 4_000

# Hashes stand in for random draws, so that the same question gets the same sample.
_IN_PART = "(hashint8({}) & 2147483647) %% {} = 0"
_SAMPLE = f"""settled <> 'import' AND {_IN_PART.format("document_id", "%(part)s")}
    AND (settled = 'person' OR {_IN_PART.format("~id", "%(step)s")})"""
_ROWS = f"""
WITH chosen AS MATERIALIZED (
    SELECT * FROM review_answer
    WHERE project_id = %(project)s AND prediction_id IS NOT NULL AND overridden = ''
      AND (status <> 'retired' OR cardinality(successors) > 0) AND {_SAMPLE}
)
SELECT s.id, s.document_id, p.id, p.run_id, p.label, p.confidence, s.confidence, p.flags = '[]',
    coalesce(p.engines ->> 0, ''), p.created_at::date, s.policy_id,
    s.settled = 'person', CASE WHEN s.status IN ('verified', 'rejected', 'retired') THEN
        s.status = 'verified'
        AND (s.start, s."end", s.parts, s.label) IS NOT DISTINCT FROM (p.start, p."end", p.parts, p.label)
        AND (p.value IS NULL OR p.value IS NOT DISTINCT FROM s.value)
    END,
    {_IN_PART.format("~s.id", "%(step)s")}
FROM chosen s JOIN review_prediction p ON p.id = s.prediction_id AND p.start IS NOT NULL
ORDER BY s.document_id, s.id
"""
_ITEMS = """
SELECT document_id, answer_id, bool_or(reason = 'doubt'),
    coalesce(bool_and(state = 'withdrawn') FILTER (WHERE reason = 'doubt'), false),
    min(chance) FILTER (WHERE (sampled OR reason IN ('spot_check', 'document_check')) AND state = 'done')
FROM review_item WHERE document_id = ANY(%s::bigint[]) GROUP BY 1, 2
"""
_NO_ITEM = (False, False, None)


@dataclass(frozen=True, slots=True)
class Row:
    span: int
    document: int
    prediction: int
    run: int
    label: str
    raw: float | None
    score: float | None  # What its policy compared.
    unflagged: bool
    engine: str
    day: date
    policy: int | None
    alone: bool  # A person decided it on its own, not in bulk or by importing ground truth.
    kept: bool | None  # As it was predicted. None while it is undecided.
    queued: bool  # It was routed to review.
    released: bool  # And a later policy took it out again.
    chance: float | None  # That of the finished random check that covered it, if one did.
    drawn: bool  # It is in the even sample of all spans.

    @property
    def right(self) -> bool | None:
        """A bulk decision is no sample, so it has no part in an estimate."""
        return self.kept if self.alone else None

    @property
    def accepted(self) -> bool:
        """It went to the records with nobody looking, whatever became of it later."""
        return self.released or not self.queued

    @property
    def volunteered(self) -> bool:
        """Someone decided it unasked, perhaps because it looked wrong. It stands for itself alone."""
        return self.accepted and self.right is not None and self.chance is None


@dataclass(frozen=True)
class Population:
    rows: list[Row]
    part: int  # The rows come from one document in so many.
    step: int  # Of their undecided spans, one in so many is here.
    rates: dict[Any, float]  # Each policy's share of spot checks.

    def count(self, row: Row) -> float:
        return 1.0 if row.right is not None else float(self.step)

    def group(self, row: Row) -> Hashable:
        """Spans of one group had the same chance of being put before a reviewer."""
        return "volunteered" if row.volunteered else "queued" if row.queued else self.rates.get(row.policy)


def load(project: Project) -> Population:
    tally = counts(project.id)
    in_bulk = tally.by_label("decision")["bulk"]
    decided = min(tally.of("span", "verified", "rejected"), tally.of("decision") - in_bulk)
    part = 2 ** math.ceil(math.log2(max(decided / MAX_DECIDED, 1)))  # Doubling keeps half of the last part.
    step = max(math.ceil((tally.summary["spans"] - decided) / part / MAX_UNDECIDED), 1)
    sample = _rows(project=project.id, part=part, step=step)
    rows = [row for row in sample if row.right is not None or row.drawn]
    return Population(rows, part, step, dict(project.policies.values_list("id", "spot_check_rate")))


def _rows(**parameters: Any) -> list[Row]:
    # Joined here: Postgres cannot estimate a hashed sample's size, and would compare every pair of rows.
    with connection.cursor() as cursor:
        cursor.execute(_ROWS, parameters)
        spans = cursor.fetchall()
        cursor.execute(_ITEMS, [list({span[1] for span in spans})])
        items = {(row[0], row[1]): row[2:] for row in cursor.fetchall()}
    rows = []
    for *columns, drawn in spans:
        queued, released, chance = items.get((columns[1], columns[0]), _NO_ITEM)
        if chance is None:
            chance = items.get((columns[1], None), _NO_ITEM)[2]
        columns += [queued, released, chance, drawn]
        rows.append(Row(*columns))
    return rows
