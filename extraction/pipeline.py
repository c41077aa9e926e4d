"""The way of a document: find, trim, merge, check, route."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from extraction.checks.bounds import check_bounds, quoted_alternatives
from extraction.checks.brackets import trim_candidate
from extraction.checks.doubts import DoubtIndex
from extraction.checks.routing import route
from extraction.checks.structure import check_structure
from extraction.engines import engine_class
from extraction.engines.base import Call, Engine, Findings, ReplyStore, Setup
from extraction.errors import InputError
from extraction.labels import Conventions, Label, default_value_type
from extraction.merge import merge
from extraction.selection import following
from extraction.spans import Candidate, Document, Fields, Flag, Issue, Link, Span, quote

if TYPE_CHECKING:
    from extraction.engines.llm.server import ServerSettings

_IMPORT = "import"
_CONVENTIONS = Conventions()

Engines = Sequence[str] | Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True, slots=True)
class Extraction:
    spans: tuple[Span, ...] = ()
    issues: tuple[Issue, ...] = ()
    calls: tuple[Call, ...] = ()
    escalated: bool = False  # The spans are not the whole answer: a person must read the document.
    relations: tuple[Link, ...] | None = None
    fields: Fields | None = None


@dataclass(frozen=True, slots=True)
class Pipeline:
    """Set up once with `of`, then run on any number of documents."""

    engines: tuple[Engine, ...]
    setup: Setup = field(default_factory=Setup)
    value_types: Mapping[str, str] | None = None  # By label. None: any label goes, typed by its name.

    @classmethod
    def of(
        cls,
        engines: Engines,
        labels: Sequence[Label] | None = None,
        conventions: Conventions = _CONVENTIONS,
        threshold: float = 0.9,
        examples: Sequence[Document] = (),
        *,
        server: "ServerSettings | None" = None,
    ) -> "Pipeline":
        """`engines` are names, or names with their options. Raises InputError for a bad setup."""
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold is from 0 to 1, not {threshold}.")
        wanted = None if labels is None else tuple(labels)
        setup = Setup(wanted, conventions, threshold, examples=tuple(examples), server=server)
        options = engines if isinstance(engines, Mapping) else {name: {} for name in engines}
        made = [engine_class(name)(replace(setup, options=options[name] or {})) for name in options]
        if any(label.patterns or label.terms for label in labels or ()):
            from extraction.engines.patterns import PatternEngine

            made.append(PatternEngine(setup))
        return cls(tuple(made), setup, None if labels is None else {x.name: x.value_type for x in labels})

    def run(self, document: Document, replies: ReplyStore | None = None) -> Extraction:
        """Raises EngineError where an engine cannot run at all."""
        text = document.text
        findings = self._find(document, replies)
        issues = [*document.issues, *(issue for found in findings.values() for issue in found.issues)]
        trimmed = {source: _trim(text, found.candidates, issues) for source, found in findings.items()}
        merged = _merge(trimmed)
        if document.doubts:
            doubts = DoubtIndex(document.doubts)
            merged = [(doubts.checked(candidate), engines) for candidate, engines in merged]
        spans = [self._route(text, candidate, engines) for candidate, engines in merged]
        spans.sort(key=lambda span: (span.start, span.end, span.label))
        if document.relations or document.fields:
            document = following(document, trimmed.get(_IMPORT, ()), spans)
        return Extraction(
            document.boxed(spans),
            tuple(issues),
            tuple(call for found in findings.values() for call in found.calls),
            document.escalated or any(found.escalated for found in findings.values()),
            document.relations,
            document.fields,
        )

    def _find(self, document: Document, replies: ReplyStore | None) -> dict[str, Findings]:
        if document.output is not None and not document.spans:
            from extraction.replies import ground_reply

            labels = None if self.value_types is None else list(self.value_types)
            return {_IMPORT: ground_reply(document.output, document.text, labels)}
        if document.spans is not None:
            return {_IMPORT: Findings(document.spans)}
        return {engine.name: engine.run(document.text, replies) for engine in self.engines}

    def _route(self, text: str, c: Candidate, engines: tuple[str, ...]) -> Span:
        quoted = quote(text, c.start, c.end, c.parts)
        value, flags, notes = c.value, c.flags, c.notes
        value_type = (
            default_value_type(c.label) if self.value_types is None else self.value_types.get(c.label)
        )
        if value_type:
            value, flags, notes = check_structure(c, quoted, value_type, self.setup.conventions)
        elif value_type is None and Flag.CHECK_FAILED not in flags:
            flags = (*flags, Flag.CHECK_FAILED)
            notes = f"{notes} The label {c.label} is not one of those asked for.".lstrip()
        return Span(
            c.start,
            c.end,
            c.label,
            parts=c.parts,
            value=value,
            confidence=c.confidence,
            start_confidence=c.start_confidence,
            end_confidence=c.end_confidence,
            flags=flags,
            notes=notes,
            alternatives=quoted_alternatives(text, c) if c.alternatives else (),
            engines=engines,
            sketch=c.sketch,
            id=c.id,
            attributes=c.attributes,
            text=quoted,
            status=route(c.confidence, flags, self.setup.threshold),
        )


def extract(
    text: str,
    engines: Engines = ("rules",),
    labels: Sequence[Label | str] | None = None,
    threshold: float = 0.9,
    conventions: Conventions = _CONVENTIONS,
    examples: Sequence[Document] = (),
) -> Extraction:
    """Find, check and route the spans of one text. Without `labels`, each engine finds all that it knows."""
    if isinstance(engines, str) or isinstance(labels, str):
        raise InputError('Give engines and labels as lists, such as engines=["rules"], labels=["DATE"].')
    known = None if labels is None else [Label.named(x) if isinstance(x, str) else x for x in labels]
    return Pipeline.of(engines, known, conventions, threshold, examples).run(Document(text))


def _trim(text: str, candidates: Iterable[Candidate], issues: list[Issue]) -> list[Candidate]:
    kept = []
    for candidate in candidates:
        inside, fault = check_bounds(text, candidate)
        trimmed, change = trim_candidate(text, inside) if inside else (None, None)
        if fault or change:
            issues += filter(None, (fault, change))
        if trimmed:
            kept.append(trimmed)
    return kept


def _merge(proposals: Mapping[str, list[Candidate]]) -> list[tuple[Candidate, tuple[str, ...]]]:
    """Each merged candidate with its engines. One source with no repeats, as in an import, is not copied."""
    if len(proposals) == 1:
        [(source, candidates)] = proposals.items()
        if len({(c.start, c.end, c.label) for c in candidates}) == len(candidates):
            return [(candidate, (source,)) for candidate in candidates]
    return [(candidate, candidate.engines) for candidate in merge(proposals)]
