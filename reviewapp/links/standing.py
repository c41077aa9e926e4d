"""What stored links and attributes come to, given the spans as they stand now.

Nothing is rewritten when a span is split, merged, rejected or put back, so no link can be left behind.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Case, Exists, OuterRef, Q, Subquery, When

from extraction.spans import Attributes
from reviewapp.links.models import Description, Link, LinkType
from reviewapp.projects.models import Project
from reviewapp.review.models import RECORDS, Span

_WEIGHT = {Span.Settled.PERSON.value: 2, Span.Settled.IMPORT.value: 1}


@dataclass(frozen=True, slots=True)
class Standing:
    link: Link
    source: Span
    target: Span

    @property
    def status(self) -> str:
        """A link is not accepted while either end is in doubt."""
        in_doubt = self.source.status not in RECORDS or self.target.status not in RECORDS
        return (
            Span.Status.NEEDS_REVIEW.value if in_doubt and self.link.status in RECORDS else self.link.status
        )


def standing_links(project: Project, document_ids: Collection[int]) -> dict[int, list[Standing]]:
    """By document, in reading order. Rejected links are among them while both their ends stand."""
    stored = Link.objects.filter(document__among=document_ids).exclude(status=Span.Status.RETIRED)
    links = sorted(stored, key=lambda link: (_WEIGHT.get(link.settled, 0), link.id))
    if not links:
        return {}
    kinds = {kind.name: kind for kind in LinkType.objects.filter(project=project)}
    spans = {span.id: span for span in Span.objects.filter(document__among={x.document_id for x in links})}
    found = {
        (source.id, target.id, link.label): Standing(link, source, target)
        for link in links
        if link.label in kinds
        for source in _heirs(link.source_id, spans)
        for target in _heirs(link.target_id, spans)
        if source is not target and kinds[link.label].joins(source.label, target.label)
    }
    by_document = defaultdict(list)
    for one in sorted(found.values(), key=lambda one: (one.source.start, one.target.start, one.link.label)):
        by_document[one.link.document_id].append(one)
    return by_document


def attributes_of(
    project: Project, document_ids: Collection[int], *, by_people: bool = False
) -> dict[int, Attributes]:
    """By span. One that was made by a split or a merge has those of the span that it came from."""
    rows = Description.objects.filter(document__among=document_ids)
    rows = rows.exclude(settled="") if by_people else rows
    ordered = sorted(rows, key=lambda row: (_WEIGHT.get(row.settled, 0), row.id))
    if not ordered:
        return {}
    spans = {span.id: span for span in Span.objects.filter(document__among={x.document_id for x in ordered})}
    defined = set(project.attributes.values_list("label", "name"))
    found = {
        span.id: {name: value for name, value in row.values.items() if (span.label, name) in defined}
        for row in ordered
        for span in _heirs(row.span_id, spans)
    }
    return {span_id: values for span_id, values in found.items() if values}


def has_attribute(condition: str, span: str = "id") -> Exists:
    """For spans, from NAME or NAME=VALUE. It looks at the description of each that counts."""
    name, has_value, value = condition.partition("=")
    weight = Case(*(When(settled=settled, then=number) for settled, number in _WEIGHT.items()), default=0)
    own = Description.objects.filter(span=OuterRef(OuterRef(span))).order_by(weight.desc(), "-id")
    counting = Description.objects.filter(id=Subquery(own.values("id")[:1]))
    if not has_value:
        return Exists(counting.filter(values__has_key=name).exclude(values__contains={name: False}))
    truth = {"true": True, "yes": True, "false": False, "no": False}.get(value, value)
    return Exists(counting.filter(Q(values__contains={name: value}) | Q(values__contains={name: truth})))


def _heirs(span_id: int, spans: Mapping[int, Span]) -> Iterator[Span]:
    waiting, seen = [span_id], {span_id}
    while waiting:
        span = spans[waiting.pop()]
        if span.status == Span.Status.RETIRED:
            waiting += [heir for heir in span.successors if heir not in seen]
            seen.update(span.successors)
        elif span.status != Span.Status.REJECTED:
            yield span
