"""The way of a document: find, trim, merge, answer its fields, check, route, link."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from extraction.checks.bounds import check_bounds, quoted_alternatives
from extraction.checks.brackets import trim_candidate
from extraction.checks.doubts import DoubtIndex
from extraction.checks.routing import DEFAULT_THRESHOLD, as_unproven, is_proven, route
from extraction.checks.structure import check_structure
from extraction.engines import engine_class
from extraction.engines.base import Call, Engine, Findings, ReplyStore, Setup
from extraction.errors import InputError
from extraction.fields.answers import Ranking, answer
from extraction.fields.mentions import Mentions
from extraction.fields.places import placed_values, with_claimed_values
from extraction.labels import Conventions, Label, default_value_type
from extraction.links import AttributeType, LinkType, Pairing, nearest_partners
from extraction.merge import merge
from extraction.page.grid import Grid
from extraction.page.ticks import ticked
from extraction.records import answers as of_records
from extraction.records.answers import NOT_FOUND
from extraction.records.cells import Cells
from extraction.records.leading import among_engines, beside_spans
from extraction.records.making import FieldMaker, Joiner, Reviser, link_of, values_of, with_ids
from extraction.records.names import ByField, is_column
from extraction.records.schema import Schema
from extraction.selection import following
from extraction.spans import (
    MISSING_FIELD,
    NOT_IN_TEXT,
    UNPROVEN,
    Candidate,
    Document,
    Fields,
    Flag,
    Issue,
    Link,
    Span,
    Status,
    quote,
)
from extraction.tables.filling import listed_in_tables
from extraction.values.reader import ValueReader

if TYPE_CHECKING:
    from extraction.engines.llm.server import ServerSettings

_IMPORT = "import"
_CONVENTIONS = Conventions()

Engines = Sequence[str] | Mapping[str, Mapping[str, Any]]
Proposals = list[tuple[Candidate, tuple[str, ...]]]  # Each with its engines.


@dataclass(frozen=True, slots=True)
class Extraction:
    spans: tuple[Span, ...] = ()
    issues: tuple[Issue, ...] = ()
    calls: tuple[Call, ...] = ()
    escalated: bool = False  # The spans are not the whole answer: a person must read the document.
    relations: tuple[Link, ...] | None = None
    fields: Fields | None = None
    unsure: frozenset[str] = frozenset()  # The fields of which it cannot say that they have no other value.
    is_record: bool = False  # The document brought its record, which says all there is to say of its fields.


@dataclass(frozen=True, slots=True)
class Pipeline:
    """Set up once with `of`, then run on any number of documents."""

    engines: tuple[Engine, ...]
    setup: Setup = field(default_factory=Setup)
    value_types: Mapping[str, str] | None = None  # By label. None: any label goes, typed by its name.
    fields: tuple[Label, ...] = ()
    trusts_all: bool = False  # Someone set the threshold, so every source's confidence counts.

    @classmethod
    def of(
        cls,
        engines: Engines,
        labels: Sequence[Label] | None = None,
        conventions: Conventions = _CONVENTIONS,
        threshold: float | None = None,
        examples: Sequence[Document] = (),
        *,
        server: "ServerSettings | None" = None,
        link_types: Sequence[LinkType] = (),
        attributes: Sequence[AttributeType] = (),
        schema: Schema | None = None,
    ) -> "Pipeline":
        """`engines` are names, or names with their options. Raises InputError for a bad setup.

        Without a `threshold`, only the rules, patterns, terms and a proven learned model are accepted unseen.
        A `schema` adds its fields to the labels.
        """
        if schema:
            given = {label.name: label for label in labels or ()}
            labels = [*given.values(), *(own for name, own in schema.labels.items() if name not in given)]
        elif any(label.field for label in labels or ()):
            schema = Schema.from_labels(labels or ())
        trusts_all = threshold is not None
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold is from 0 to 1, not {threshold}.")
        wanted = None if labels is None else tuple(labels)
        setup = Setup(wanted, conventions, threshold, examples=tuple(examples), server=server)
        setup = replace(setup, link_types=tuple(link_types), attributes=tuple(attributes), schema=schema)
        options = engines if isinstance(engines, Mapping) else {name: {} for name in engines}
        made = [engine_class(name)(replace(setup, options=options[name] or {})) for name in options]
        if any(label.patterns or label.terms for label in labels or ()):
            from extraction.engines.patterns import PatternEngine

            made.append(PatternEngine(setup))
        learned = {x.name: x for engine in made if isinstance(engine, FieldMaker) for x in engine.fields}
        asked = [x for x in learned.values() if labels is None or Label.named(x.name) in labels]
        if not (schema or all(x.is_read for x in asked)):  # A model's classes are cells, which need a schema.
            setup = replace(setup, schema=Schema.from_labels(asked))
        if labels is None:
            return cls(tuple(made), setup, fields=tuple(learned.values()), trusts_all=trusts_all)
        labels = [learned.get(x.name, x) if x == Label.named(x.name) else x for x in labels]
        value_types = ByField((x.name, x.reads_as) for x in labels)
        return cls(tuple(made), setup, value_types, tuple(x for x in labels if x.field), trusts_all)

    def run(self, document: Document, replies: ReplyStore | None = None) -> Extraction:
        """Raises EngineError where an engine cannot run at all."""
        schema, grid = self.setup.schema, Grid(document)
        if schema and (cells := of_records.brought(document, schema)) is not None:
            others = tuple(span for span in document.spans or () if span.label not in schema.labels)
            rest = replace(document, spans=others, fields=None, output=None, record=None)
            issues = tuple(of_records.left_out(document, schema))
            findings = {_IMPORT: Findings(others, issues, cells=cells)}
            return self._with_record(rest, grid, findings, {}, replies)
        placed, unplaced = placed_values(
            document, self._read_fields if document.spans is not None else (), self.setup.conventions
        )
        return self._with_record(document, grid, self._find(grid, placed, replies), unplaced, replies)

    def _with_record(
        self,
        document: Document,
        grid: Grid,
        findings: dict[str, Findings],
        unplaced: Fields,
        replies: ReplyStore | None,
    ) -> Extraction:
        """What a source says of a record's cells stands. The other fields are chosen among spans."""
        schema, mentions = self.setup.schema, Mentions(document.text, self.setup.conventions, grid)
        said = {source: found.cells for source, found in findings.items() if found.cells is not None}
        rankings: dict[str, Ranking] = {}
        if _IMPORT not in findings:
            rankings = {name: own for maker in self._makers for name, own in maker.rank(mentions).items()}
            said = self._what_counts(said, findings, rankings, mentions)
            for reviser in (engine for engine in self.engines if isinstance(engine, Reviser)):
                proposed = (one for found in findings.values() for one in found.candidates)
                said = reviser.revise(said, mentions, rankings, proposed)
        answers = of_records.Answers()
        if schema and any(said.values()):
            answers = of_records.answers_of(said, schema, document, mentions, self._route_stated)
        is_imported = said.get(_IMPORT) is not None
        left = [] if is_imported else [own for own in self._read_fields if own.name not in answers.fields]
        taken = {own.name for own in self.fields} - {own.name for own in left}
        if taken:
            findings = {
                source: replace(found, candidates=tuple(c for c in found.candidates if c.label not in taken))
                for source, found in findings.items()
            }
        result = self._among_spans(document, findings, left, unplaced, mentions, rankings, replies)
        if not taken:
            return result
        return replace(
            result,
            spans=(*result.spans, *document.boxed(answers.spans)),
            issues=(*result.issues, *answers.issues),
            fields={**(result.fields or {}), **answers.fields},
            unsure=result.unsure | answers.unsure | (taken - answers.fields.keys()),
            is_record=is_imported,
        )

    def _what_counts(
        self,
        said: dict[str, Cells],
        findings: Mapping[str, Findings],
        rankings: Mapping[str, Ranking],
        mentions: Mentions,
    ) -> dict[str, Cells]:
        """Of the engines' words on cells, with what the page itself shows of those that none speaks of."""
        if (schema := self.setup.schema) is None:
            return said
        spoken = {name: own for cells in said.values() for name, own in cells.items()}
        shown = {
            **of_records.listed_in_text(schema, mentions, spoken),
            **listed_in_tables(schema, mentions, spoken),
            **ticked(schema, mentions.grid),
        }
        said = among_engines(
            {**said, "rules": {**said.get("rules", {}), **shown}}, schema, self.setup.threshold
        )
        others = (found for source, found in findings.items() if source != "learned")
        proposed = {one.label for found in others for one in found.candidates}
        beside = (self._read_fields, rankings, proposed, mentions, self.setup.threshold)
        return {source: beside_spans(cells, *beside) for source, cells in said.items()}

    def _among_spans(
        self,
        document: Document,
        findings: dict[str, Findings],
        wanted: Sequence[Label],
        unplaced: Fields,
        mentions: Mentions,
        rankings: Mapping[str, Ranking],
        replies: ReplyStore | None,
    ) -> Extraction:
        text = document.text
        issues = [*document.issues, *(issue for found in findings.values() for issue in found.issues)]
        trimmed = {source: _trim(text, found.candidates, issues) for source, found in findings.items()}
        merged = _merge(trimmed)
        stated = (document.fields or {}) if _IMPORT in findings else {}
        asked = [x for x in wanted if stated.get(x.name) != () or x.required]
        # No guess of ours takes the place of a value that was given, even if it is nowhere in the text.
        lost = {issue.label for issue in issues if issue.kind == NOT_FOUND and _IMPORT in findings}
        lost = {*lost, *unplaced} - {candidate.label for candidate, _ in merged}
        if asked := [x for x in asked if x.name not in lost]:
            merged = self._answer(mentions, asked, merged, rankings)
        if document.doubts:
            doubts = DoubtIndex(document.doubts)
            merged = [(doubts.checked(candidate), engines) for candidate, engines in merged]
        spans = [self._route(text, mentions.reader, candidate, engines) for candidate, engines in merged]
        spans.sort(key=lambda span: (span.start, span.end, span.label))
        if document.relations or document.fields:
            given = len(document.relations or ())
            document = following(document, trimmed.get(_IMPORT, ()), spans)
            if gone := given - len(document.relations or ()):
                issues.append(
                    Issue("invalid_link", f"Links that went with a span that was left out: {gone}.")
                )
        fields, links = document.fields, document.relations
        calls = [call for found in findings.values() for call in found.calls]
        if asked:
            names = [x.name for x in asked]
            spans = with_ids(spans, (n for n, span in enumerate(spans) if span.label in names))
            fields = {**(fields or {}), **values_of(names, spans)}
        for name, own in unplaced.items():
            found = tuple(one for one in (fields or {}).get(name, ()) if one.span)
            flagged = (replace(one, flags=(NOT_IN_TEXT,), engines=(_IMPORT,)) for one in own)
            fields = {**(fields or {}), name: (*found, *flagged)}
            issues += [
                Issue(NOT_FOUND, f"The value “{one.value[:200]}” is not in the text.", label=name)
                for one in own
            ]
        if links is None or _IMPORT not in findings:
            spans, links = self._join(text, spans, replies, issues, calls)
        missing = [
            x
            for x in wanted
            if x.required and x.name not in unplaced and not any(s.label == x.name for s in spans)
        ]
        issues += [
            Issue(MISSING_FIELD, f"Nothing was found for {x.name}, which is required.", label=x.name)
            for x in missing
        ]
        return Extraction(
            document.boxed(spans),
            tuple(issues),
            tuple(calls),
            document.escalated or bool(missing) or any(found.escalated for found in findings.values()),
            links,
            fields,
            frozenset(x.name for x in wanted if x.name in lost and x.name not in unplaced),
        )

    @property
    def _read_fields(self) -> list[Label]:
        """Those that rules and spans can fill."""
        return [own for own in self.fields if own.is_read and not is_column(own.name)]

    def _route_stated(
        self, confidence: float | None, flags: tuple[str, ...], engine: str
    ) -> tuple[tuple[str, ...], Status]:
        flags = flags if self.trusts_all or is_proven([engine]) else as_unproven(flags)
        return flags, route(confidence, flags, self.setup.threshold)

    @property
    def _makers(self) -> list[FieldMaker]:
        return [engine for engine in self.engines if isinstance(engine, FieldMaker)]

    def _answer(
        self, mentions: Mentions, fields: Sequence[Label], merged: Proposals, rankings: Mapping[str, Ranking]
    ) -> Proposals:
        """In place of all that was proposed for each field, its answer."""
        text, names = mentions.text, {x.name for x in fields}
        kept = [pair for pair in merged if pair[0].label not in names]
        for own in fields:
            proposed = [replace(c, engines=engines) for c, engines in merged if c.label == own.name]
            answers = answer(own, mentions, proposed, rankings.get(own.name), self.setup.threshold)
            kept += [(c, c.engines) for c in _trim(text, answers, [])]
        return kept

    def _join(
        self, text: str, spans: list[Span], replies: ReplyStore | None, issues: list[Issue], calls: list[Call]
    ) -> tuple[list[Span], tuple[Link, ...] | None]:
        """The spans with their attributes, and their links. It adds to `issues` and `calls`."""
        joiners = [engine for engine in self.engines if isinstance(engine, Joiner)]
        if not (joiners or self.setup.link_types):
            return spans, None
        found = [span for span in spans if Flag.NEAR_MISS not in span.flags]
        misses = [span for span in spans if Flag.NEAR_MISS in span.flags]
        by_kind: dict[str, Sequence[Pairing]] = {}
        for joiner in joiners:
            joins = joiner.join(text, found, replies)
            issues += joins.issues
            calls += joins.calls
            found, by_kind = list(joins.spans), by_kind | dict(joins.pairings)
        by_kind |= {
            x.name: nearest_partners(text, x, found) for x in self.setup.link_types if x.name not in by_kind
        }
        pairings = [pairing for own in by_kind.values() for pairing in own]
        spans = with_ids(found + misses, (end for x in pairings for end in (x.source, x.target)))
        links = tuple(link_of(pairing, spans, self.setup.threshold) for pairing in pairings)
        return sorted(spans, key=lambda span: (span.start, span.end, span.label)), links if by_kind else None

    def _find(
        self, grid: Grid, placed: Sequence[Candidate], replies: ReplyStore | None
    ) -> dict[str, Findings]:
        document = grid.document
        if document.output is not None and not document.spans:
            from extraction.replies import ground_reply

            labels = None if self.value_types is None else list(self.value_types)
            return {_IMPORT: ground_reply(document.output, document.text, labels)}
        if document.spans is not None:
            spans = map(_as_brought, with_claimed_values(document))
            return {_IMPORT: Findings((*spans, *placed))}
        return {engine.name: engine.run_on_grid(grid, replies) for engine in self.engines}

    def _route(self, text: str, reader: ValueReader, c: Candidate, engines: tuple[str, ...]) -> Span:
        quoted = quote(text, c.start, c.end, c.parts)
        value, flags, notes = c.value, c.flags, c.notes
        if self.value_types is None:
            own = (x.reads_as for x in self.fields if x.name == c.label)
            value_type: str | None = next(own, default_value_type(c.label))
        else:
            value_type = self.value_types.get(c.label)
        if value_type or (value_type is not None and value is not None):
            claimed = "rules" not in engines
            value, flags, notes = check_structure(c, quoted, value_type, reader, claimed=claimed)
        elif value_type is None and Flag.CHECK_FAILED not in flags:
            flags = (*flags, Flag.CHECK_FAILED)
            notes = f"{notes} The label {c.label} is not one of those asked for.".lstrip()
        if not (self.trusts_all or is_proven(engines)):
            flags = as_unproven(flags)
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
    threshold: float | None = None,
    conventions: Conventions = _CONVENTIONS,
    examples: Sequence[Document] = (),
) -> Extraction:
    """Find, check and route the spans of one text. Without `labels`, each engine finds all that it knows."""
    if isinstance(engines, str) or isinstance(labels, str):
        raise InputError('Give engines and labels as lists, such as engines=["rules"], labels=["DATE"].')
    known = None if labels is None else [Label.named(x) if isinstance(x, str) else x for x in labels]
    return Pipeline.of(engines, known, conventions, threshold, examples).run(Document(text))


def _as_brought(span: Span) -> Span:
    """Whether a source is trusted is decided here, and not by the run that wrote the file."""
    if UNPROVEN in span.flags and span.engines and not is_proven(span.engines):
        return replace(span, flags=tuple(flag for flag in span.flags if flag != UNPROVEN))
    return span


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


def _merge(proposals: Mapping[str, list[Candidate]]) -> Proposals:
    """Each merged candidate with its engines. One source with no repeats, as in an import, is not copied."""
    if len(proposals) == 1:
        [(source, candidates)] = proposals.items()
        if len({(c.start, c.end, c.label) for c in candidates}) == len(candidates):
            return [(candidate, (source,)) for candidate in candidates]
    return [(candidate, candidate.engines) for candidate in merge(proposals)]
