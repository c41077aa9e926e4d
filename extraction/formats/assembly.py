"""From the shape of span JSON Lines to a checked `Document`. Every reader ends here."""

from collections.abc import Callable
from typing import Any

from extraction.einvoice import e_invoice_from_json, is_e_invoice_json
from extraction.errors import InputError
from extraction.formats import geometry, jsontypes, limits, quotations, references
from extraction.formats.jsontypes import Json, clean, needs_cleaning
from extraction.formats.offsets import UNIT_NAMES, ToCodePoints, from_unit, same_but_for_spaces
from extraction.formats.problems import FileProblem
from extraction.formats.source import ReadOptions, Source
from extraction.spans import (
    FAILED_CALL,
    LEFT_OUT,
    Alternative,
    Document,
    Doubt,
    Issue,
    Parts,
    Span,
    Status,
    quote,
)

KEYS = frozenset(
    (
        "id",
        "text",
        "meta",
        "spans",
        "output",
        "escalated",
        "issues",
        "rejected",
        "complete",
        "pages",
        "doubts",
        "layout",
        "relations",
        "fields",
        "former_labels",
        "record",
        "evidence",
        "e_invoice",
    )
)
_STATUSES = {status.value: status for status in Status}

Note = Callable[[str, int | None], None]


def build(
    source: Source, record: Json, line: int | None = None, unit: str | None = None
) -> Document | FileProblem:
    try:
        return to_document(record, source.options, source.note, source.name, line, unit)
    except InputError as error:
        return source.problem(line, str(error))


def to_document(
    record: Json, options: ReadOptions, note: Note, name: str, line: int | None, unit: str | None = None
) -> Document:
    replaced: list[str] = []
    if needs_cleaning(record):
        record = clean(record, replaced)
    shaped, evidence, others = _record_in(record)
    text = "" if is_for_a_known_text(record) else record.get("text")
    if not isinstance(text, str):
        raise InputError('"text" must be a string.')
    if len(text) > limits.MAX_DOCUMENT_CHARACTERS:
        raise InputError(
            f"the text has {len(text):,} characters, and the limit is {limits.MAX_DOCUMENT_CHARACTERS:,}. "
            "Split the document."
        )
    id = jsontypes.string(record.get("id"), "id") or None
    if id and len(id) > limits.MAX_ID_CHARACTERS:
        raise InputError(f"the id is longer than the limit of {limits.MAX_ID_CHARACTERS} characters.")
    meta = jsontypes.mapping(record.get("meta"), "meta")
    if not record.keys() <= KEYS:
        meta = {key: value for key, value in record.items() if key not in KEYS} | meta
    meta = others | meta
    doubts = record.get("doubts")
    if doubts is not None and not _are_doubts(
        doubts
    ):  # A plain document may use the name for something else.
        meta, doubts = {"doubts": doubts} | meta, None
    layout = record.get("layout")
    if layout is not None and not geometry.is_layout(layout):
        meta, layout = {"layout": layout} | meta, None
    e_invoice = record.get("e_invoice")
    if e_invoice is not None and not is_e_invoice_json(e_invoice):
        meta, e_invoice = {"e_invoice": e_invoice} | meta, None
    relations, fields = record.get("relations"), record.get("fields")
    if relations is not None and not references.are_links(relations, record.get("spans")):
        meta, relations = {"relations": relations} | meta, None
    if fields is not None and not references.are_fields(fields):
        meta, fields = {"fields": fields} | meta, None
    if options.ignore_spans:
        relations = fields = shaped = evidence = None
        record = {"pages": record.get("pages"), "issues": _omissions(record.get("issues"))}
    elif values := quotations.stated_values(record.get("spans") or record.get("output")):
        shaped = shaped or quotations.stated_record(record.get("spans") or record.get("output"))
        record = record | quotations.as_quotes(values)
        fields = record["fields"]
    elif shaped is None and _is_record(replied := quotations.stated_record(record.get("output"))):
        shaped, record = replied, record | {"output": None}
    given = record.get("spans")
    if isinstance(given, list) and len(given) <= limits.MAX_SPANS and any(map(quotations.is_quote, given)):
        record = quotations.grounded(record | {"relations": relations, "fields": fields}, text)
        relations, fields = record["relations"], record["fields"]
        if options.truth and len(record["spans"]) < len(given):
            raise InputError(f"ground truth must stand in its text. {record['issues'][-1]['message']}")
    spans, rejected = _spans(record, text, options, options.offsets or unit, lambda what: note(what, line))
    pages = _pages(record["pages"], text) if record.get("pages") else ()
    named = (*(spans or ()), *(rejected or ())) if relations or fields else ()
    document = Document(
        text=text,
        id=id,
        meta=clean(meta, replaced) if meta else {},
        spans=spans,
        output=jsontypes.string(record.get("output"), "output"),
        escalated=bool(jsontypes.boolean(record.get("escalated"), "escalated")),
        issues=tuple(_issue(issue, text) for issue in jsontypes.objects(record.get("issues"), "issues")),
        rejected=rejected,
        complete=jsontypes.boolean(record.get("complete"), "complete"),
        pages=pages,
        source=name,
        line=line,
        doubts=_doubts(doubts, text) if doubts else (),
        layout=geometry.layout_from_json(layout, pages, len(text)) if layout else (),
        relations=None if relations is None else references.links_from_json(relations, named),
        fields=None if fields is None else references.fields_from_json(fields, named),
        former_labels=_former_labels(record.get("former_labels")),
        record=shaped,
        evidence=evidence,
        e_invoice=e_invoice_from_json(e_invoice, text) if e_invoice and text else None,
    )
    if replaced:
        note("each NUL or lone surrogate, here and below, became U+FFFD. No offset moved.", line)
    return document


def is_for_a_known_text(line: Json) -> bool:
    """A record for a document that a project already has needs only its id."""
    has_a_record = isinstance(line.get("record"), dict) or _is_failed_call(line)
    return line.get("text") is None and has_a_record and line.get("id") is not None


def _is_failed_call(line: Json) -> bool:
    """Its `record` is null, and it says nothing else of its values."""
    others = ("evidence", "spans", "fields", "output")
    return line.get("record", {}) is None and all(line.get(key) is None for key in others)


def _record_in(line: Json) -> tuple[Json | None, Json | None, Json]:
    """Its `record` and `evidence`. A plain document may use those names for something else, which is given
    last, as metadata."""
    record, evidence = line.get("record"), line.get("evidence")
    if isinstance(record, dict):
        if not isinstance(evidence, dict | None) or not all(key[:1] in ("", "/") for key in evidence or ()):
            raise InputError('"evidence" is an object whose keys are JSON Pointers, such as "/total".')
        return record, evidence, {}
    if _is_failed_call(line):
        return {}, FAILED_CALL, {}
    if "record" in line and record is None and isinstance(evidence, dict):
        return None, None, {}  # An export of a record that was not finished.
    return None, None, {name: line[name] for name in ("record", "evidence") if line.get(name) is not None}


def _is_record(replied: Json | None) -> bool:
    """A reply that lists spans is read as such."""
    listed = (one for value in (replied or {}).values() if isinstance(value, list) for one in value)
    has_spans = any(isinstance(one, dict) and one.keys() & {"start", "label", "start_char"} for one in listed)
    return replied is not None and not has_spans and not replied.keys() & {"spans", "entities"}


def _pages(value: Any, text: str) -> tuple[int, ...]:
    pages = [jsontypes.whole_number(page, "pages") for page in jsontypes.array(value, "pages")]
    if pages != sorted(pages) or pages[0] < 0 or pages[-1] > len(text):
        raise InputError('"pages" must list, in order, the offset in the text at which each page starts.')
    return tuple(pages)


def _are_doubts(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(doubt, dict) and doubt.keys() >= {"start", "end", "reason"} for doubt in value
    )


def _doubts(given: list[Json], text: str) -> tuple[Doubt, ...]:
    if len(given) > limits.MAX_SPANS:
        raise InputError(f"the document has more than the limit of {limits.MAX_SPANS:,} doubts. Split it.")
    doubts = []
    for doubt in given:
        start, end = (jsontypes.whole_number(doubt[key], key) for key in ("start", "end"))
        if not 0 <= start <= end <= len(text):
            raise InputError(
                f"the doubt {start}-{end} must lie in the text, which has {len(text)} characters."
            )
        doubts.append(Doubt(start, end, jsontypes.string(doubt["reason"], "reason") or ""))
    return tuple(doubts)


def _omissions(issues: Any) -> list[Json]:
    """The issues that are about the file, and so still hold when its spans are ignored."""
    listed = issues if isinstance(issues, list) else ()
    return [issue for issue in listed if isinstance(issue, dict) and issue.get("kind") == LEFT_OUT]


def _issue(issue: Json, text: str) -> Issue:
    candidates = jsontypes.pairs(issue.get("candidates"), "candidates")
    if not all(0 <= start < end <= len(text) for start, end in candidates):
        raise InputError("an issue's candidates must lie inside the text.")
    line = None if issue.get("line") is None else jsontypes.whole_number(issue["line"], "line")
    return Issue(
        kind=jsontypes.string(issue.get("kind"), "kind") or "imported",
        message=jsontypes.string(issue.get("message"), "message") or "",
        line=line if line is not None and 0 <= line < 2**31 else None,
        raw=jsontypes.string(issue.get("raw"), "raw") or "",
        candidates=candidates,
        label=jsontypes.label(issue["label"]) if issue.get("label") else None,
    )


def _spans(
    record: Json, text: str, options: ReadOptions, unit: str | None, note: Callable[[str], None]
) -> tuple[tuple[Span, ...] | None, tuple[Span, ...] | None]:
    """The spans and the rejected ones. With no unit given, the spans' own text shows which it is."""
    kept, refused = (jsontypes.objects(record.get(key), key) for key in ("spans", "rejected"))
    if len(kept) + len(refused) > limits.MAX_SPANS:
        raise InputError(f"the document has more than the limit of {limits.MAX_SPANS:,} spans. Split it.")
    status = Status.VERIFIED if options.truth else Status.NEEDS_REVIEW

    def attempt(convert: ToCodePoints | None, exact: bool) -> list[Span]:
        spans = [_span(span, n, text, convert, exact, status, note) for n, span in enumerate(kept, 1)]
        return spans + [
            _span(span, n, text, convert, exact, Status.REJECTED, note) for n, span in enumerate(refused, 1)
        ]

    if unit:
        spans = attempt(from_unit(text, unit), False)
    else:
        try:
            spans = attempt(None, True)
        except InputError:
            spans = _recognise_unit(attempt, text, any(span.get("text") for span in kept + refused), note)
    accepted, rejected = spans[: len(kept)], spans[len(kept) :]
    if options.truth:
        rejected += [span for span in accepted if span.status is Status.REJECTED]
        accepted = [span for span in accepted if span.status is not Status.REJECTED]
    return (
        None if record.get("spans") is None else tuple(accepted),
        None if record.get("rejected") is None and not rejected else tuple(rejected),
    )


def _recognise_unit(
    attempt: Callable[[ToCodePoints | None, bool], list[Span]],
    text: str,
    quoted: bool,
    note: Callable[[str], None],
) -> list[Span]:
    others = [(unit, convert) for unit in ("utf16", "lf") if quoted and (convert := from_unit(text, unit))]
    trials: list[tuple[str, ToCodePoints | None, bool]] = [(unit, convert, True) for unit, convert in others]
    trials += [("", None, False), *((unit, convert, False) for unit, convert in others)]
    message = ""
    for unit, converter, exact in trials:
        try:
            spans = attempt(converter, exact)
        except InputError as error:
            message = message if unit else str(error)
            continue
        if unit:
            note(f"the spans' text shows that the offsets count {UNIT_NAMES[unit]}. They were converted.")
        return spans
    if "past the text" in message and not quoted and from_unit(text, "utf16"):
        message += " If the offsets count UTF-16 units, add --offsets utf16."
    raise InputError(message)


def _place(span: Json, text: str, convert: ToCodePoints | None, noun: str) -> tuple[int, int, Parts]:
    start, end = span.get("start"), span.get("end")
    parts = jsontypes.pairs(span["parts"], "parts") if span.get("parts") else ()
    if parts:
        start, end = parts[0][0] if start is None else start, parts[-1][1] if end is None else end
    if type(start) is not int or type(end) is not int:
        start, end = jsontypes.whole_number(start, "start"), jsontypes.whole_number(end, "end")
    given = start, end
    if convert:
        start, end, parts = convert(start), convert(end), tuple((convert(a), convert(b)) for a, b in parts)
    if end > len(text):
        raise _Placed(
            f"the {noun} {given[0]}-{given[1]} ends past the text, which has {len(text)} characters."
        )
    return start, end, () if parts == ((start, end),) else parts


class _Placed(InputError):
    """Its message already says which span is meant."""


def _span(
    span: Json,
    n: int,
    text: str,
    convert: ToCodePoints | None,
    exact: bool,
    status: Status,
    note: Callable[[str], None],
) -> Span:
    get = span.get
    try:
        start, end, parts = _place(span, text, convert, "span")
        if named := get("status"):
            status = _STATUSES.get(str(named).strip().lower(), status)
        built = Span(
            start,
            end,
            jsontypes.label(get("label")),
            parts,
            None if (field := get("value")) is None else jsontypes.string(field, "value"),
            None if (field := get("confidence")) is None else jsontypes.confidence(field, "confidence"),
            None
            if (field := get("start_confidence")) is None
            else jsontypes.confidence(field, "start_confidence"),
            None
            if (field := get("end_confidence")) is None
            else jsontypes.confidence(field, "end_confidence"),
            jsontypes.strings(span["flags"], "flags") if get("flags") else (),
            (jsontypes.string(field, "notes") or "") if (field := get("notes")) else "",
            _alternatives(span["alternatives"], text, convert) if get("alternatives") else (),
            jsontypes.strings(span["engines"], "engines") if get("engines") else (),
            quote(text, start, end, parts),
            status,
            boxes=geometry.boxes_from_json(field) if (field := get("boxes")) else (),
            id=None if (field := get("id")) is None else references.span_id(field),
            attributes=references.attributes_from_json(field, note) if (field := get("attributes")) else {},
        )
        quoted = jsontypes.string(get("text"), "text")
    except _Placed:
        raise
    except InputError as error:
        raise InputError(f"in span {n}, {error}") from None
    except ValueError as error:
        raise InputError(f"{error}.") from None
    differs = quoted != built.text and not (parts and quoted == text[start:end])
    if quoted and differs and (exact or not same_but_for_spaces(quoted, built.text)):
        raise InputError(_mismatch(text, quoted, start))
    return built


def _mismatch(text: str, quoted: str, start: int) -> str:
    found = text.find(quoted, max(0, start - 20), start + len(quoted) + 20)
    hint = f" It stands at {found}-{found + len(quoted)}, in code points." if found >= 0 else ""
    return (
        f"the text given for the span at {start} is not what the document has "
        f"there.{hint} Correct the offsets or the span's text."
    )


def _alternatives(value: Any, text: str, convert: ToCodePoints | None) -> tuple[Alternative, ...]:
    alternatives = []
    for other in jsontypes.objects(value, "alternatives"):
        start, end, parts = _place(other, text, convert, "alternative")
        alternatives.append(
            Alternative(
                start,
                end,
                jsontypes.confidence(other.get("confidence"), "confidence"),
                jsontypes.string(other.get("rationale"), "rationale") or "",
                quote(text, start, end, parts),
                jsontypes.label(other["label"]) if other.get("label") else None,
                parts,
            )
        )
    return tuple(alternatives)


def _former_labels(given: Any) -> dict[str, str]:
    names = jsontypes.mapping(given, "former_labels")
    return {old: jsontypes.string(new, f"former_labels.{old[:40]}") or "" for old, new in names.items()}
