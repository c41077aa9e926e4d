"""The links and attributes that a run or a file names, by the ids of the stored spans.

An import defines the kinds of link and the attributes that the project lacks.
"""

from collections.abc import Iterator, Mapping, Sequence

from extraction import spans as values
from reviewapp.db.tables import storable
from reviewapp.documents.models import Document
from reviewapp.projects.link_kinds import MOST, is_name
from reviewapp.projects.models import Attribute, LinkType
from reviewapp.projects.trust import IMPORT
from reviewapp.review.models import Answer
from reviewapp.review.verdicts import MAX_VALUE
from reviewapp.review.writer import Writer
from reviewapp.runs.issue_lists import IssueLists
from reviewapp.runs.predictions import Proposal

_LEFT_OUT = "A link of the kind {kind} was left out: the project does not let it join those labels."


class Connections:
    def __init__(self, writer: Writer, issues: IssueLists, *, imported: bool) -> None:
        self._writer, self._issues, self._imported = writer, issues, imported
        self._project, self._definitions = writer.project, writer.definitions
        self._refused: set[tuple[int, str]] = set()

    def proposed(
        self, document: Document, spans: Sequence[tuple[values.Span, Answer]], links: Sequence[values.Link]
    ) -> Iterator[Proposal]:
        """`spans` are those that the run found, each with the answer to which it belongs."""
        named = {found.id: answer for found, answer in spans if found.id}
        described = [pair for pair in spans if pair[0].attributes]
        if not (links or described):
            return
        answers = {answer.id: answer for answer in self._writer.everything(document.id)}
        for found, answer in described:
            for span in _heirs(answer, answers):
                # Only a file's confidence speaks for its attributes too, and only for a span that it routed.
                confidence = (
                    found.confidence if self._imported and span is answer and not span.settled else None
                )
                for name, value in self.attributes(span, found.attributes).items():
                    yield Proposal(name, value, confidence, found.engines, found.flags, span.id)
        for link in links:
            if link.status is not values.Status.REJECTED and {link.source, link.target} <= named.keys():
                yield from self._links(document, link, named[link.source], named[link.target], answers)

    def attributes(self, span: Answer, given: values.Attributes) -> dict[str, str]:
        """As their cells hold them."""
        kept = {name: value for name, value in given.items() if is_name(name) and value != ""}
        for name, value in kept.items():
            if self._imported and (span.label, name) not in self._definitions.attributes:
                kind = Attribute.Kind.YES_NO if isinstance(value, bool) else Attribute.Kind.TEXT
                made, _ = self._project.attributes.get_or_create(
                    label=span.label, name=name, defaults={"kind": kind}
                )
                self._definitions.attributes[span.label, name] = made
        return {name: storable(Attribute.stored(value))[:MAX_VALUE] for name, value in kept.items()}

    def may_join(self, document: Document, name: str, source: Answer, target: Answer) -> bool:
        """A kind that only imports have named grows to fit them. A file is told of any other link."""
        kinds = self._definitions.link_types
        if self._imported and name not in kinds and is_name(name) and len(kinds) < MOST:
            kinds[name] = self._project.link_types.get_or_create(name=name, defaults={"found": True})[0]
        kind = kinds.get(name)
        if kind and kind.found and self._imported and not kind.joins(source.label, target.label):
            kind = kinds[name] = LinkType.objects.select_for_update().get(id=kind.id)
            kind.sources, kind.targets = (
                sorted({*kind.sources, source.label}),
                sorted({*kind.targets, target.label}),
            )
            kind.save()
        if kind and source is not target and kind.joins(source.label, target.label):
            return True
        if self._imported and (document.id, name) not in self._refused:
            self._refused.add((document.id, name))
            self._issues.add(document.id, [values.Issue("invalid_link", _LEFT_OUT.format(kind=name))])
        return False

    def _links(
        self,
        document: Document,
        link: values.Link,
        source: Answer,
        target: Answer,
        answers: Mapping[int, Answer],
    ) -> Iterator[Proposal]:
        """A file's own link has no status. One that an engine left for review is a guess."""
        engines = (IMPORT,) if self._imported else ("learned",)
        for first in _heirs(source, answers):
            for second in _heirs(target, answers):
                is_guess = link.status is values.Status.NEEDS_REVIEW or (first, second) != (source, target)
                if self.may_join(document, link.label, first, second):
                    flags = (values.GUESSED,) if is_guess else ()
                    yield Proposal(link.label, None, link.confidence, engines, flags, first.id, second.id)


def _heirs(span: Answer, answers: Mapping[int, Answer]) -> Iterator[Answer]:
    """Itself, or the spans that it was split or merged into. A cell that lost its place has no heir."""
    waiting, seen = [span], {span.id}
    while waiting:
        span = waiting.pop()
        if span.status == Answer.Status.RETIRED:
            waiting += [answers[id] for id in span.successors if id not in seen]
            seen.update(span.successors)
        elif span.start is not None:
            yield span
