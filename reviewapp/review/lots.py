"""Putting unseen answers in lots, and drawing spot checks as they are accepted.

The statement of error rests on one rule: an answer stays in its lot only for as long as it says the same
thing and every draw from that lot could have reached it. One that changes, or comes back into sight, starts
anew.
"""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import orjson
from django.db.models import Max

from extraction.records.names import field_of, rows_of, table_of
from extraction.scoring.sample.trust import THRESHOLDS, band_of
from reviewapp.db.rows import query
from reviewapp.projects.models import Project
from reviewapp.review.models import GONE, UNSEEN, Answer, Check, Draw, Lot
from reviewapp.review.shapes import State, as_parts

_ACCEPTED = Answer.Status.AUTO_ACCEPTED.value
_UNSEEN = frozenset(status.value for status in UNSEEN)

Key = tuple[int | None, float, str, float]  # The source, the band, the label and the rate of spot checks.


@dataclass(frozen=True, slots=True)
class Before:
    """An answer as it was stored."""

    own: State
    shown: State
    source: int | None
    confidence: float | None


def band(answer: Answer) -> float:
    """A blank has no confidence. Its source left it only where it was sure."""
    return THRESHOLDS[0] if answer.is_blank else band_of(answer.confidence)


def hold_lots(project: Project, *, to_draw: bool = False) -> int:
    """Until the transaction ends, no answer enters a lot while a draw is made. Gives the latest draw's id."""
    lock = "pg_advisory_xact_lock" if to_draw else "pg_advisory_xact_lock_shared"
    query(f"SELECT {lock}(hashtext('lots'), %s::int)", project.id)
    return latest_draw(project)


def latest_draw(project: Project) -> int:
    return int(Draw.objects.filter(project=project).aggregate(last=Max("id", default=0))["last"])


def open_lots(project: Project, after: int, keys: Iterable[Key]) -> dict[Key, int]:
    """Two writers may each begin the same lot, which does no harm."""
    stored = Lot.objects.filter(project=project, after=after)
    found = {
        row[1:]: row[0] for row in stored.values_list("id", "source", "band", "label", "spot_check_rate")
    }
    new = [
        Lot(
            project=project,
            after=after,
            source=source,
            band=low,
            label=label,
            spot_check_rate=rate,
            is_sampled=rate > 0,
        )
        for source, low, label, rate in dict.fromkeys(keys)
        if (source, low, label, rate) not in found
    ]
    made = Lot.objects.bulk_create(new)
    return found | {(lot.source, lot.band, lot.label, lot.spot_check_rate): lot.id for lot in made}


def check_of(answer: Answer, kind: str, draw_id: int, lot_id: int) -> Check:
    about = {"project_id": answer.project_id, "answer_id": answer.id, "document_id": answer.document_id}
    said = {"source": answer.source, "band": band(answer), "is_blank": answer.is_blank}
    return Check(kind=kind, draw_id=draw_id, lot_id=lot_id, **about, **said)


class Enrolment:
    """For one writer: call `note` with each document's answers once their standing is known, then `save`."""

    def __init__(self, project: Project, before: dict[int, Before], spot_check_rate: float) -> None:
        self._project, self._before, self._rate = project, before, spot_check_rate
        self._entering: list[tuple[Answer, Key]] = []
        self._moving: list[Answer] = []  # They say the same, under another source, confidence or status.
        self._changed: list[int] = []

    def note(self, answers: Sequence[Answer]) -> None:
        gists = _gists(answers)
        for answer in answers:
            before = self._before.get(answer.id)
            has_changed = before is not None and _content(answer) != _content(before.own)
            if answer.status in _UNSEEN and answer.gist != (gist := gists.get(answer.id)):
                has_changed, answer.gist = before is not None, gist
            if has_changed:
                self._changed.append(answer.id)
            if answer.status not in _UNSEEN:
                continue
            if answer.own_status != _ACCEPTED and (answer.source is None or answer.settled):
                answer.lot_id = None
            elif not (before and answer.lot_id) or has_changed or before.shown.status not in _UNSEEN:
                self._enter(answer)
            elif (before.source, before.confidence, before.own.status) != (
                answer.source,
                answer.confidence,
                answer.own_status,
            ):
                self._moving.append(answer)

    def save(self) -> set[int]:
        """Gives the answers that were drawn as spot checks."""
        if not (self._entering or self._moving or self._changed):
            return set()
        after = hold_lots(self._project)
        Check.objects.filter(answer__among=self._changed, outcome="").update(outcome=Check.Outcome.LOST)
        for answer in self._moving:
            lowest = self._sampled.get(answer.lot_id or 0)
            if lowest is None or (answer.own_status != _ACCEPTED and band(answer) < lowest):
                self._enter(answer)
        lots = open_lots(self._project, after, (key for _, key in self._entering))
        drawn = []
        for answer, key in self._entering:
            answer.lot_id = lots[key]
            if key[3] and random.random() < key[3]:
                drawn.append(check_of(answer, Check.Kind.SPOT, after, lots[key]))
        Check.objects.bulk_create(drawn, batch_size=1000)
        return {check.answer_id for check in drawn}

    @cached_property
    def _sampled(self) -> dict[int, float]:
        """The bands of the lots that are worth staying in."""
        lots = Lot.objects.filter(id__among={answer.lot_id for answer in self._moving}, is_sampled=True)
        return dict(lots.values_list("id", "band"))

    def _enter(self, answer: Answer) -> None:
        rate = self._rate if answer.own_status == _ACCEPTED else 0.0
        self._entering.append((answer, (answer.source, band(answer), field_of(answer.label), rate)))


def _content(said: Answer | State) -> tuple[object, ...]:
    """A new name for its label changes nothing."""
    return said.start, said.end, as_parts(said.parts), said.value


def _gists(answers: Sequence[Answer]) -> dict[int, int]:
    """A digest of what each cell and link says. That can change while its own row does not, and by a decision
    as well as by a run: a link speaks of its ends, and "no others" of the set's values."""
    structured = [answer for answer in answers if answer.kind != Answer.Kind.SPAN]
    if not structured:
        return {}
    by_id, values = {answer.id: answer for answer in answers}, defaultdict(set)
    for answer in structured:
        if answer.status not in GONE:
            values[answer.owner_id, answer.label].add(answer.value or "")
            for row in () if answer.is_blank else rows_of(answer.label):
                values[None, table_of(row)].add(row)
    gists = {}
    for answer in structured:
        ends = [_content(by_id[id]) for id in (answer.owner_id, answer.target_id) if id]
        others = (
            sorted(values[answer.owner_id, answer.label]) if answer.is_blank and not answer.single else []
        )
        gists[answer.id] = zlib.crc32(orjson.dumps([answer.single, answer.value, ends, others]))
    return gists
