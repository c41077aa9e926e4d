"""Storing the links and attributes that a run found, or that came as ground truth.

Neither ever changes what a person has decided.
"""

import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from extraction import spans as values
from reviewapp.audit import chain
from reviewapp.db.tables import storable
from reviewapp.documents.models import Document
from reviewapp.links.definitions import MOST, is_name
from reviewapp.links.models import Attribute, Description, Link, LinkType
from reviewapp.projects.models import Policy, Project
from reviewapp.review.models import GONE, Span

_IMPORT, _RETIRED = Span.Settled.IMPORT.value, Span.Status.RETIRED.value
_LONGEST_TEXT = 2_000

Key = tuple[int, int, str]  # The two ends, and the kind.


def truth_beyond_spans(brought: values.Document) -> dict[str, Any]:
    """Its links and attributes as JSON, with each span named by its place."""
    places = {span.id: [span.start, span.end, span.label] for span in brought.spans or ()}
    links = [
        [places[x.source], places[x.target], x.label, x.status is values.Status.REJECTED]
        for x in brought.relations or ()
        if {x.source, x.target} <= places.keys()
    ]
    described = [[[s.start, s.end, s.label], dict(s.attributes)] for s in brought.spans or () if s.attributes]
    return {name: found for name, found in (("links", links), ("attributes", described)) if found}


def accepted_imported_links(project: Project) -> QuerySet[Link]:
    """Those that stand on an import's word alone."""
    accepted = Link.objects.filter(
        project=project, status=Span.Status.AUTO_ACCEPTED, settled="", imported=True
    )
    return accepted.exclude(document__state=Document.State.ERASED)


def return_imported_links(project: Project, document_ids: Collection[int]) -> int:
    """Send them to review, in these locked documents. It ends with an audit event, and gives their number."""
    links = list(accepted_imported_links(project).filter(document__among=document_ids).order_by("id"))
    for link in links:
        link.status, link.version = Span.Status.NEEDS_REVIEW.value, link.version + 1
    Link.objects.bulk_update(links, ["status", "version"], 500)
    if links:
        documents = sorted({link.document_id for link in links})
        chain.append(
            project, "links.returned", data={"links": [x.audited for x in links]}, documents=documents
        )
    return len(links)


class Intake:
    """Collects for some locked documents, and is saved once their spans have been written."""

    def __init__(self, project: Project, policy: Policy, *, imported: bool) -> None:
        self._project, self._policy, self._imported = project, policy, imported
        self._ids: dict[tuple[int, str], int] = {}
        self._described: dict[int, tuple[int, values.Attributes]] = {}
        self._proposed: dict[int, Sequence[values.Link]] = {}
        self._truths: dict[int, Sequence[Mapping[str, Any]]] = {}
        self.left_out: list[
            tuple[int, str]
        ] = []  # A document, and a kind of link that its file used wrongly.

    def place(self, document_id: int, found: values.Span, span_id: int) -> None:
        if found.id is not None:
            self._ids[document_id, found.id] = span_id
        if found.attributes:
            self._described[span_id] = document_id, found.attributes

    def propose(self, document_id: int, links: Sequence[values.Link]) -> None:
        self._proposed[document_id] = links

    def restate(self, document_id: int, truths: Sequence[Mapping[str, Any]]) -> None:
        """The document's imported truth is to be what these say, and nothing more."""
        self._truths[document_id] = truths

    def save(self) -> list[dict[str, int | str]]:
        """Gives the links that changed, for the trail."""
        if not (self._described or self._proposed or self._truths):
            return []
        Description.objects.filter(span__among=self._described, settled="").delete()
        Description.objects.filter(document__among=self._truths, settled=_IMPORT).delete()
        rows = [self._description(*own, span_id, "") for span_id, own in self._described.items()]
        wanted = dict(self._proposals())
        for document_id, truths in self._truths.items():
            rows += self._take_truth(document_id, truths, wanted)
        Description.objects.bulk_create(rows, batch_size=1000)
        return [link.audited for link in self._write(wanted)]

    def _proposals(self) -> Iterable[tuple[Key, Link]]:
        for document_id, links in self._proposed.items():
            for link in links:
                source, target = (self._ids.get((document_id, end)) for end in (link.source, link.target))
                if source and target and link.status is not values.Status.REJECTED:
                    row = self._link(document_id, source, target, link.label, self._route(link))
                    if row:
                        row.confidence, row.proposed = link.confidence, True
                        row.answers = [] if random.random() < self._project.double_review_rate else None
                        yield (source, target, link.label), row

    def _route(self, link: values.Link) -> str:
        """No certificate covers links, so a project that has one accepts none by itself."""
        policy = self._policy
        is_claimed = policy.trusts_all if self._imported else link.status is values.Status.AUTO_ACCEPTED
        sure = is_claimed and link.confidence is not None and link.confidence >= policy.threshold
        safe = sure and policy.max_error is None and not policy.suspension
        return (Span.Status.AUTO_ACCEPTED if safe else Span.Status.NEEDS_REVIEW).value

    def _take_truth(
        self, document_id: int, truths: Sequence[Mapping[str, Any]], wanted: dict[Key, Link]
    ) -> list[Description]:
        first = max((n for n, truth in enumerate(truths) if not truth["adds"]), default=0)
        links, described = (
            [x for t in truths[first:] for x in t.get(name, ())] for name in ("links", "attributes")
        )
        for source, target, label, rejected in links:
            ends = [self._places.get((document_id, *end)) for end in (source, target)]
            status = Span.Status.REJECTED if rejected else Span.Status.VERIFIED
            if (
                ends[0]
                and ends[1]
                and (row := self._link(document_id, ends[0], ends[1], label, status.value))
            ):
                row.settled = _IMPORT
                wanted[ends[0], ends[1], label] = row
        placed = ((self._places.get((document_id, *place)), given) for place, given in described)
        return [
            self._description(document_id, given, span_id, _IMPORT) for span_id, given in placed if span_id
        ]

    def _write(self, wanted: dict[Key, Link]) -> list[Link]:
        revised = []
        for old in Link.objects.filter(document__among={*self._proposed, *self._truths}):
            new = wanted.pop((old.source_id, old.target_id, old.label), None)
            is_truth = old.document_id in self._truths
            is_ours = (
                old.settled == _IMPORT if is_truth else not old.settled and old.imported == self._imported
            )
            if new is None and is_ours:
                new = Link(status=_RETIRED, imported=old.imported)
            is_free = is_ours or old.status == _RETIRED or (is_truth and not old.settled)
            if new and is_free and _state(new) != _state(old):
                old.status, old.settled, old.confidence, old.imported = _state(new)
                old.version, old.proposed = old.version + 1, old.proposed or new.proposed
                revised.append(old)
        Link.objects.bulk_update(
            revised, ["status", "settled", "confidence", "imported", "proposed", "version"], 500
        )
        return [*revised, *Link.objects.bulk_create(wanted.values(), batch_size=1000)]

    def _link(self, document_id: int, source: int, target: int, label: str, status: str) -> Link | None:
        if source == target or not self._allows(label, self._spans[source].label, self._spans[target].label):
            self.left_out += [(document_id, storable(label))] * self._imported
            return None
        ends = {"source_id": source, "target_id": target, "label": label, "status": status}
        return Link(project=self._project, document_id=document_id, imported=self._imported, **ends)

    def _allows(self, name: str, source: str, target: str) -> bool:
        """A kind that only imports have named grows to fit them."""
        kind = self._kinds.get(name)
        if kind is None and self._imported and is_name(name) and len(self._kinds) < MOST:
            kind = self._kinds[name] = self._project.link_types.get_or_create(
                name=name, defaults={"found": True}
            )[0]
        if kind and kind.found and self._imported and not kind.joins(source, target):
            kind = self._kinds[name] = LinkType.objects.select_for_update().get(id=kind.id)
            kind.sources, kind.targets = sorted({*kind.sources, source}), sorted({*kind.targets, target})
            kind.save()
        return bool(kind and kind.joins(source, target))

    def _description(
        self, document_id: int, given: values.Attributes, span_id: int, settled: str
    ) -> Description:
        label = self._spans[span_id].label
        kept = {
            name: value if isinstance(value, bool) else storable(value)[:_LONGEST_TEXT]
            for name, value in given.items()
            if is_name(name)
        }
        for name in (name for name in kept if self._imported and (label, name) not in self._attributes):
            kind = Attribute.Kind.YES_NO if isinstance(kept[name], bool) else Attribute.Kind.TEXT
            self._project.attributes.get_or_create(label=label, name=name, defaults={"kind": kind})
            self._attributes.add((label, name))
        return Description(document_id=document_id, span_id=span_id, values=kept, settled=settled)

    @cached_property
    def _spans(self) -> dict[int, Span]:
        documents = {*self._proposed, *self._truths, *(own[0] for own in self._described.values())}
        return {span.id: span for span in Span.objects.filter(document__among=documents)}

    @cached_property
    def _places(self) -> dict[tuple[Any, ...], int]:
        live = (span for span in self._spans.values() if span.status not in GONE)
        return {(span.document_id, span.start, span.end, span.label): span.id for span in live}

    @cached_property
    def _kinds(self) -> dict[str, LinkType]:
        return {kind.name: kind for kind in self._project.link_types.all()}

    @cached_property
    def _attributes(self) -> set[tuple[str, str]]:
        return set(self._project.attributes.values_list("label", "name"))


def _state(link: Link) -> tuple[str, str, float | None, bool]:
    return link.status, link.settled, link.confidence, link.imported
