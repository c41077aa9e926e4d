"""The frozen values that every part of Spanreview passes around.

Offsets are code points into the unchanged text, end exclusive.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from typing import Any, BinaryIO

from extraction.einvoice import EInvoice
from extraction.layout import Box, PageLayout, boxes_of

Parts = tuple[tuple[int, int], ...]
Attributes = Mapping[str, bool | str]

UNPROVEN = "UNPROVEN"  # The flag of a span whose source has not shown that its confidence can be trusted.
GUESSED = "GUESSED"  # The flag of a field's value that only its type and its neighbours speak for.
RIVAL_VALUE = "RIVAL_VALUE"  # The flag of a field's value with which another competes.
NOT_IN_TEXT = "NOT_IN_TEXT"  # The flag of a field's value that should stand in the text, and does not.
FROM_XML = "FROM_XML"  # The flag of an e-invoice's value that its printed page does not bear out.
FROM_PAGE = "FROM_PAGE"  # The flag of a printed value that the page's e-invoice does not bear out.
MISSING_FIELD = "missing_field"  # The kind of an issue about a required field that nothing could fill.
LEFT_OUT = "left_out"  # The kind of an issue about something in a file that is not in its text.


class Status(StrEnum):
    AUTO_ACCEPTED = "auto_accepted"
    NEEDS_REVIEW = "needs_review"
    VERIFIED = "verified"
    REJECTED = "rejected"


class Flag(StrEnum):
    """A cause for doubt. Any flag, also one that an imported file made up, sends a span to review."""

    FUZZY_START = "FUZZY_START"
    FUZZY_END = "FUZZY_END"
    OVERLAPPING_CANDIDATE = "OVERLAPPING_CANDIDATE"
    NEAR_MISS = "NEAR_MISS"
    TRIMMED = "TRIMMED"
    RIVAL_OCCURRENCE = "RIVAL_OCCURRENCE"
    INEXACT_MATCH = "INEXACT_MATCH"
    CHECK_FAILED = "CHECK_FAILED"
    AMBIGUOUS_VALUE = "AMBIGUOUS_VALUE"
    ENGINES_DISAGREE = "ENGINES_DISAGREE"
    SALVAGED = "SALVAGED"
    DOUBTFUL_TEXT = "DOUBTFUL_TEXT"


def check_offsets(start: int, end: int, parts: Parts = ()) -> None:
    """Raise ValueError unless the offsets make a span: not empty, with any parts in order and apart."""
    if not 0 <= start < end:
        raise ValueError(f"the span {start}-{end} must start at 0 or later and end after its start")
    if not parts:
        return
    if parts[0][0] != start or parts[-1][1] != end:
        raise ValueError(f"the parts of the span {start}-{end} must begin and end where it does")
    if any(a >= b for a, b in parts) or any(left[1] > right[0] for left, right in pairwise(parts)):
        raise ValueError(f"the parts of the span {start}-{end} must be in order, not empty, and not overlap")


def check_confidences(*confidences: float | None) -> None:
    for confidence in confidences:
        if confidence is not None and not 0 <= confidence <= 1:
            raise ValueError(f"a confidence must be from 0 to 1, not {confidence}")


def quote(text: str, start: int, end: int, parts: Parts = ()) -> str:
    """A span's text: its slice, or its parts joined by one space."""
    return " ".join(text[a:b] for a, b in parts) if parts else text[start:end]


def page_at(pages: Sequence[int], offset: int) -> int:
    """The page that holds an offset, from 1. `pages` are the offsets at which they start."""
    return max(1, bisect_right(pages, offset))


@dataclass(frozen=True, slots=True)
class Alternative:
    """Other edges that a span might have. The pipeline fills in `text`."""

    start: int
    end: int
    confidence: float | None = None
    rationale: str = ""
    text: str = ""
    label: str | None = None  # Only where it differs from the span's.
    parts: Parts = ()

    def __post_init__(self) -> None:
        check_offsets(self.start, self.end, self.parts)
        check_confidences(self.confidence)


@dataclass(frozen=True, slots=True)
class Candidate:
    """What an engine or an imported file proposes, before it is checked and routed."""

    start: int
    end: int
    label: str
    parts: Parts = ()  # Two or more for a discontinuous span, else empty.
    value: str | None = None
    confidence: float | None = None  # That the label and both edges are exactly right. None is unknown.
    start_confidence: float | None = None
    end_confidence: float | None = None
    flags: tuple[str, ...] = ()
    notes: str = ""
    alternatives: tuple[Alternative, ...] = ()
    # Each engine that proposed exactly this, first the one that vouches for it.
    engines: tuple[str, ...] = ()
    # How a model saw the span, for the learned confidence alone: see extraction.scoring.confidence.sketches.
    sketch: bytes = field(default=b"", kw_only=True, repr=False, compare=False)
    id: str | None = field(default=None, kw_only=True)  # By which its document's links and fields name it.
    attributes: Attributes = field(default_factory=dict, kw_only=True, hash=False)

    def __post_init__(self) -> None:
        check_offsets(self.start, self.end, self.parts)
        check_confidences(self.confidence, self.start_confidence, self.end_confidence)


@dataclass(frozen=True, slots=True)
class Span(Candidate):
    """A candidate with its text and its status."""

    text: str = ""
    status: Status = Status.NEEDS_REVIEW
    boxes: tuple[Box, ...] = field(default=(), kw_only=True, repr=False, compare=False)  # One for each line.
    inspection: int | None = field(default=None, kw_only=True)  # The passed one that covers it, in an export.


@dataclass(frozen=True, slots=True)
class Link:
    """Joins two spans of a document, by their ids. Files call it a relation."""

    source: str
    target: str
    label: str
    confidence: float | None = None
    status: Status | None = None

    def __post_init__(self) -> None:
        check_confidences(self.confidence)


@dataclass(frozen=True, slots=True)
class FieldValue:
    """A value that a document has for a field."""

    value: str  # The typed value, or else the text.
    span: str | None = None  # The id of the span that states it. None: it has no place in the text.
    confidence: float | None = None  # That it is the right choice.
    status: Status | None = None
    # For one with no place, what its span would say.
    flags: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    notes: str = field(default="", kw_only=True, compare=False)
    engines: tuple[str, ...] = field(default=(), kw_only=True, compare=False)

    def __post_init__(self) -> None:
        check_confidences(self.confidence)


Fields = Mapping[str, tuple[FieldValue, ...]]  # A field with no values is one that the document lacks.


@dataclass(frozen=True, slots=True)
class Issue:
    """Something that could not be grounded, or was changed on the way, kept for a person to see."""

    kind: str
    message: str
    line: int | None = None  # In a model's reply, from 1.
    raw: str = ""  # That line.
    candidates: Parts = ()  # The places that were considered.
    label: str | None = None  # The label those places would get.


@dataclass(frozen=True, slots=True)
class Doubt:
    """A range of text that may not be what a person sees in the file. A span that touches it is reviewed.

    An empty range marks the place of something that was left out.
    """

    start: int
    end: int
    reason: str  # A sentence for a reviewer.

    def __post_init__(self) -> None:
        if not 0 <= self.start <= self.end:
            raise ValueError(
                f"the range {self.start}-{self.end} must start at 0 or later, and not after its end"
            )


@dataclass(frozen=True, slots=True)
class Original:
    """The file that a document was read from. It stays open only until the next document is asked for."""

    file: BinaryIO
    format: str
    unread: tuple[
        int, ...
    ] = ()  # The pages that wait for OCR, from 1. With any, the document has no text yet.


@dataclass(frozen=True, slots=True)
class Document:
    """One line of span JSON Lines: what readers yield, writers take, and the pipeline takes and returns."""

    text: str
    id: str | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)
    spans: tuple[Span, ...] | None = None  # None: it brought none, so engines run. (): there are none.
    output: str | None = None  # A model's raw reply.
    escalated: bool = False
    issues: tuple[Issue, ...] = ()
    rejected: tuple[Span, ...] | None = None  # In an eval set: what people refused.
    complete: bool | None = None  # In an eval set: whether a person read all of it.
    pages: tuple[int, ...] = ()  # The offset at which each page starts.
    source: str = ""  # The file it was read from, with the path inside a folder or zip.
    line: int | None = None  # Its line, row or position there, from 1.
    doubts: tuple[Doubt, ...] = ()
    reader: str = field(default="", compare=False)  # Its file's format and that reader's revision: "pdf/2".
    layout: tuple[PageLayout, ...] = field(default=(), repr=False, compare=False)  # One for each of `pages`.
    original: Original | None = field(default=None, repr=False, compare=False)  # See ReadOptions.originals.
    relations: tuple[Link, ...] | None = None  # None: it says nothing of links.
    fields: Fields | None = None
    # What labels that are gone are called now, or nothing if they were removed. Older files may have them.
    former_labels: Mapping[str, str] = field(default_factory=dict)
    record: Mapping[str, Any] | None = None  # Its fields in the shape of a schema: see extraction.records.
    evidence: Mapping[str, Any] | None = None  # For the record's values, by JSON Pointer.
    e_invoice: EInvoice | None = None  # What the XML says, if its file is an e-invoice or holds one.

    def boxed(self, spans: Sequence[Span]) -> tuple[Span, ...]:
        """The spans with their boxes: from the layout, or else from the span that stood in that place."""
        if self.layout:
            places = (span.parts or ((span.start, span.end),) for span in spans)
            found = [boxes_of(self.text, self.pages, self.layout, parts) for parts in places]
        elif self.pages and (
            own := {(s.start, s.end, s.parts): s.boxes for s in self.spans or () if s.boxes}
        ):
            found = [own.get((span.start, span.end, span.parts), span.boxes) for span in spans]
        else:
            return tuple(spans)
        return tuple(replace(span, boxes=boxes) for span, boxes in zip(spans, found, strict=True))


FAILED_CALL = {"": {"status": Status.NEEDS_REVIEW.value}}  # The evidence of an empty record: all of it waits.


def is_failed_call(record: Any, evidence: Any) -> bool:
    """Whether a model was asked for the record and gave none."""
    return bool(record == {} and evidence == FAILED_CALL)
