"""From a document's routed spans to its record: the values of its fields, and its links."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Protocol, runtime_checkable

from extraction.engines.base import Call, ReplyStore
from extraction.fields.answers import Ranking
from extraction.fields.mentions import Mentions
from extraction.labels import Label
from extraction.links import Pairing
from extraction.records.cells import Cells
from extraction.spans import Candidate, Fields, FieldValue, Flag, Issue, Link, Span, Status


@dataclass(frozen=True, slots=True)
class Joins:
    spans: Sequence[Span]  # Those that were given, with any attributes that were found.
    pairings: Mapping[str, Sequence[Pairing]] = field(default_factory=dict)  # By each kind that it knows.
    issues: Sequence[Issue] = ()
    calls: Sequence[Call] = ()


@runtime_checkable
class Joiner(Protocol):
    """An engine that proposes links and attributes, for the spans of all engines."""

    def join(self, text: str, spans: Sequence[Span], replies: ReplyStore | None = None) -> Joins: ...


@runtime_checkable
class FieldMaker(Protocol):
    """An engine that has learned fields."""

    @property
    def fields(self) -> tuple[Label, ...]: ...

    def rank(self, mentions: Mentions) -> dict[str, Ranking]: ...


@runtime_checkable
class Reviser(Protocol):
    """An engine that has the last word on a record's cells. `said` is by source, and so is the result."""

    def revise(
        self,
        said: Mapping[str, Cells],
        mentions: Mentions,
        rankings: Mapping[str, Ranking],
        proposed: Iterable[Candidate],
    ) -> dict[str, Cells]: ...


def with_ids(spans: Sequence[Span], needed: Iterable[int]) -> list[Span]:
    named, used = list(spans), {span.id for span in spans}
    fresh = (id for number in count(1) if (id := f"s{number}") not in used)
    for number in sorted(set(needed)):
        if named[number].id is None:
            named[number] = replace(named[number], id=next(fresh))
    return named


def values_of(names: Iterable[str], spans: Sequence[Span]) -> Fields:
    """The spans must have ids. A near miss is worth a look, but is no answer."""
    standing = [s for s in spans if s.status is Status.VERIFIED or Flag.NEAR_MISS not in s.flags]
    return {
        name: tuple(
            FieldValue(s.value or s.text, s.id, s.confidence, s.status) for s in standing if s.label == name
        )
        for name in names
    }


def link_of(pairing: Pairing, spans: Sequence[Span], threshold: float) -> Link:
    """A link is not accepted while either of its ends is in doubt."""
    source, target = spans[pairing.source], spans[pairing.target]
    sure = pairing.proven and pairing.confidence >= threshold
    safe = sure and Status.NEEDS_REVIEW not in (source.status, target.status)
    status = Status.AUTO_ACCEPTED if safe else Status.NEEDS_REVIEW
    return Link(source.id or "", target.id or "", pairing.label, pairing.confidence, status)
