"""`spanreview evaluate`: scores a file of predictions against a gold file."""

import argparse
import json
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from extraction.errors import InputError
from extraction.formats import FileProblem, ReadOptions, read_path
from extraction.known.files import KnownTable, fields_of
from extraction.known.found_fields import fields_in
from extraction.known.names import match
from extraction.labels import Label
from extraction.records.names import field_of
from extraction.scoring.metrics import gates
from extraction.scoring.metrics.comparison import compare
from extraction.scoring.metrics.field_comparison import compare_fields
from extraction.scoring.metrics.fields import mark_document, score_marked
from extraction.scoring.metrics.gates import FIELD_SCORES, Report
from extraction.scoring.metrics.links import score_links
from extraction.scoring.metrics.record_values import values_in
from extraction.scoring.metrics.report_text import report_lines
from extraction.scoring.metrics.scores import SCORES, Marked, example, mark, score
from extraction.selection import relabelled
from extraction.spans import Candidate, Document, Span

_TABLES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")
Documents = list[Document]
Labels = set[str] | None
Paired = dict[int, Document]  # Predictions, by the place of their document in the gold file.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", metavar="GOLD", help="the true spans or records, in any format that can be imported"
    )
    parser.add_argument("predicted", metavar="PREDICTED", help="those to score; - for standard input")
    parser.add_argument("--labels", metavar="A,B", help="score only these labels")
    parser.add_argument(
        "--fields",
        action="store_true",
        help="score records and fields by value; GOLD may be a table of known values",
    )
    parser.add_argument(
        "--date-order", choices=("dmy", "mdy"), default="", help="how to read 03/04/2027 in such a table"
    )
    parser.add_argument("--encoding", help="such a table's encoding (default: detect)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument("--errors", action="store_true", help="list every error")
    parser.add_argument(
        "--baseline", metavar="FILE", help="earlier predictions: list what got better or worse"
    )
    parser.add_argument(
        "--fail-under",
        metavar="[LABEL:][SCORE=]N",
        action="append",
        default=[],
        help="exit 1 if a score (by default exact.f1, or fields.f1 with --fields) is under N, from 0 to 1. "
        f"Scores: {', '.join(SCORES + FIELD_SCORES)}",
    )
    parser.add_argument(
        "--max-drop",
        metavar="[LABEL:][SCORE=]D",
        action="append",
        default=[],
        help="exit 1 if a score is more than D under that of --baseline",
    )
    parser.add_argument(
        "--min-complete",
        metavar="N",
        type=int,
        default=0,
        help="exit 1 if fewer than N gold documents were read in full",
    )
    parser.add_argument(
        "--complete-only", action="store_true", help="score only the gold documents that were read in full"
    )
    parser.add_argument(
        "--shared-only",
        action="store_true",
        help="leave out the gold documents that the predictions lack, as a project's evaluation page does",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.max_drop and not arguments.baseline:
        raise InputError("--max-drop needs --baseline FILE: the earlier predictions to compare with.")
    if arguments.min_complete < 0:
        raise InputError("--min-complete takes a number of documents, from 0.")
    _gates(arguments, "exact.f1")  # A gate that is malformed is refused before any file is read.
    is_table = arguments.fields and Path(arguments.gold).suffix.lower() in _TABLES
    gold, predicted, earlier = _from_table(arguments) if is_table else _from_documents(arguments)
    labels = _labels(arguments.labels, [*gold, *predicted], with_fields=arguments.fields)
    has_spans = any(document.spans is not None for document in gold)
    report, baseline = _span_reports(arguments, gold, predicted, earlier, labels)
    if arguments.fields:
        report["fields"], baseline["fields"] = _field_reports(arguments, gold, predicted, earlier, labels)
    by_value = arguments.fields and bool(report["fields"]["labels"])
    floors, limits = _gates(arguments, "fields.f1" if by_value else "exact.f1")
    if not has_spans:
        floors, limits = ([gate.on_fields() for gate in own] for own in (floors, limits))
    failures = [
        *gates.under_floor(report, floors),
        *gates.too_few_complete(report, arguments.min_complete),
        *gates.dropped(report, baseline, limits),
    ]
    shows_spans = not arguments.fields or (has_spans and (not by_value or report["predicted"]))
    if report["partly_read"] and shows_spans:
        _say(
            f"{report['partly_read']} gold documents were not read in full, so recall is too high, "
            f"and {report['unjudged']} predictions on unread text were left out."
        )
    if arguments.json:
        shown = {key: report[key] for key in ("documents", "fields")} if is_table else report
        print(json.dumps(shown, indent=2))
    else:
        print("\n".join(report_lines(report, with_spans=bool(shows_spans))))
    for message in (*gates.unsupported(report, floors + limits), *failures):
        _say(message)
    return 1 if failures else 0


def _gates(arguments: argparse.Namespace, default: str) -> tuple[list[gates.Gate], list[gates.Gate]]:
    floors = [gates.Gate.parse(text, "--fail-under", default) for text in arguments.fail_under]
    limits = [gates.Gate.parse(text, "--max-drop", default) for text in arguments.max_drop]
    if not arguments.fields and (gate := next((x for x in floors + limits if x.is_on_fields), None)):
        raise InputError(f"A gate on {gate} needs --fields.")
    return floors, limits


def _span_reports(
    arguments: argparse.Namespace, gold: Documents, predicted: Documents, earlier: Documents, labels: Labels
) -> tuple[Report, Report]:
    """The predictions' report, and the baseline's."""
    has_spans = any(document.spans is not None for document in gold)

    def marks(found: Documents) -> list[Marked]:
        pairs = zip(gold, found, strict=False)  # With no baseline, there are none.
        return [
            mark(true, (said.spans or ()) if has_spans and true.text == said.text else (), labels)
            for true, said in pairs
        ]

    before, after = marks(earlier), marks(predicted)
    report = score(after)
    if any(document.relations is not None for document in (*gold, *predicted)):
        report["relations"] = score_links(zip(gold, predicted, strict=True), labels)
    if arguments.errors:
        report["examples"] = [example(d.document, m) for d in after for m in d.matches if m.kind != "exact"]
    if arguments.baseline:
        report["comparison"] = _comparison(before, after)
    return report, score(before)


def _field_reports(
    arguments: argparse.Namespace, gold: Documents, predicted: Documents, earlier: Documents, labels: Labels
) -> tuple[Report, Report]:
    """The predictions' scores by value, and the baseline's."""
    before, after = (
        [mark_document(true, said, labels) for true, said in zip(gold, found, strict=False)]
        for found in (earlier, predicted)
    )
    if not arguments.baseline:
        report, baseline = score_marked(after), {}
    else:
        report = compare_fields(before, after)
        baseline = report["baseline"] | {
            "labels": {x: own["baseline"] for x, own in report["labels"].items()}
        }
    if arguments.errors:
        report["examples"] = [plain for marked in after for _, plain in marked.errors()]
    return report, baseline


def _from_table(arguments: argparse.Namespace) -> tuple[Documents, Documents, Documents]:
    """A table's rows as gold documents, with the predictions for each and the baseline's."""
    paths = [path for path in (arguments.predicted, arguments.baseline) if path]
    files = [{document.id or "": document for document in _read(path, truth=False)} for path in paths]
    found = fields_in(document for file in files for document in file.values())
    with Path(arguments.gold).open("rb") as opened:
        table = KnownTable(opened, arguments.gold, found, encoding=arguments.encoding, tell=_say)
    rows = table.rows([*found, *_unpredicted(arguments, table.other_columns(found))], arguments.date_order)
    places = {id: index for index, id in enumerate(rows)}
    paired = [{places[row]: file[id] for id, row in match(rows, file).items()} for file in files]
    for path in (path for path, own in zip(paths, paired, strict=True) if not own):
        raise InputError(f"{path} has no document with an id of {arguments.gold}.")
    gold = [Document("", id, fields=fields_of(row)) for id, row in rows.items()]
    predicted, earlier = paired[0], paired[1] if arguments.baseline else {}
    return _side_by_side(arguments, gold, predicted, earlier, "the table's documents")


def _unpredicted(arguments: argparse.Namespace, columns: list[str]) -> list[Label]:
    """The columns that no prediction has, as far as they are scored. No gate may pass by a missing field."""
    if columns and not (arguments.labels or arguments.fail_under):
        _say(f"No prediction has these columns, which were left out: {', '.join(columns[:20])}.")
        return []
    if columns and not arguments.labels:
        _say(f"No prediction has these columns, so their values count as missed: {', '.join(columns[:20])}.")
    return [Label(column, field="one") for column in columns]


def _from_documents(arguments: argparse.Namespace) -> tuple[Documents, Documents, Documents]:
    """The gold documents, with the predictions for each and the baseline's."""
    gold = list(_read(arguments.gold, truth=True))
    if all(document.spans is None for document in gold):
        if not any(document.record is not None or document.fields for document in gold):
            raise InputError(f"{arguments.gold} holds no annotated documents. Give the gold file first.")
        if not arguments.fields:
            raise InputError(f"{arguments.gold} holds values and no spans. Add --fields to score them.")
    predicted = _pair(gold, arguments.predicted)
    earlier = _pair(gold, arguments.baseline) if arguments.baseline else {}
    files = (predicted.values(), gold, earlier.values())
    if former := max((document.former_labels for file in files for document in file), key=len, default={}):
        gold = [_renamed(document, former) for document in gold]
        predicted = {index: _renamed(document, former) for index, document in predicted.items()}
        earlier = {index: _renamed(document, former) for index, document in earlier.items()}
    return _side_by_side(arguments, gold, predicted, earlier, "the gold documents")


def _renamed(document: Document, former: Mapping[str, str]) -> Document:
    """A record that has a former name gives way to its fields, which take the present one."""
    is_outdated = not former.keys().isdisjoint(document.fields or ())
    return relabelled(replace(document, record=None) if is_outdated else document, former)


def _side_by_side(
    arguments: argparse.Namespace, gold: Documents, predicted: Paired, earlier: Paired, what: str
) -> tuple[Documents, Documents, Documents]:
    """The documents that are scored, in one order. With no baseline, the last list is empty."""
    wanted = {i for i, d in enumerate(gold) if not arguments.complete_only or d.complete is not False}
    for path, found in ((arguments.predicted, predicted), (arguments.baseline, earlier)):
        if path and (lacking := wanted - found.keys()):
            missed = f"Their {'values' if arguments.fields else 'spans'} count as missed."
            fate = "They were left out." if arguments.shared_only else missed
            _say(f"{path} lacks {len(lacking)} of {what}. {fate}")
            if arguments.shared_only:
                wanted -= lacking
    places, nothing = sorted(wanted), Document("")
    return (
        [gold[index] for index in places],
        [predicted.get(index, nothing) for index in places],
        [earlier.get(index, nothing) for index in places if arguments.baseline],
    )


def _field_names(documents: Iterable[Document]) -> set[str]:
    return {name for document in documents for name, _ in values_in(document).columns()}


def _say(message: str) -> None:
    print(f"spanreview: {message}", file=sys.stderr)


def _labels(text: str | None, documents: Documents, *, with_fields: bool) -> Labels:
    if text is None:
        return None
    labels = {name.strip() for name in text.split(",")} - {""}
    present = {field_of(span.label) for document in documents for span in document.spans or ()}
    for name in _field_names(documents) if with_fields else ():
        present |= {
            name,
            *(name[: step.start()] for step in re.finditer(r"\.|\[\]", name)),
        }  # Its groups too.
    if present and not labels & present:
        raise InputError(
            f"Neither file has a label of --labels {text}. They have: {', '.join(sorted(present))}."
        )
    if absent := labels - present:
        _say(f"Neither file has the label {', '.join(sorted(absent))}.")
    return labels


def _read(path: str, *, truth: bool) -> Iterator[Document]:
    """A score over part of a file would mislead, so any line that cannot be read stops the command."""
    ids = set()
    for entry in read_path(path, ReadOptions(truth=truth)):
        if isinstance(entry, FileProblem):
            if entry.refused:
                raise InputError(str(entry))
            _say(str(entry))
            continue
        if entry.id is not None and entry.id in ids:
            raise InputError(f"{path}: the id {entry.id!r} is used twice. Give each document its own.")
        ids.add(entry.id)
        yield entry


def _pair(gold: list[Document], path: str) -> Paired:
    """Each gold document's predictions. Documents pair by id, or by their text where one has no id."""
    by_id = {document.id: index for index, document in enumerate(gold) if document.id is not None}
    found: Paired = {}
    others = []
    for document in _read(path, truth=False):
        index = by_id.get(document.id or "")
        if index is None:
            others.append(document)
        elif _has_other_offsets(gold[index], document):
            raise InputError(
                f"{path}: the text of {document.id!r} differs from the gold one, so their offsets cannot be "
                "compared. Predict on the gold file's text."
            )
        else:
            found[index] = replace(document, spans=_spans(document))
    by_text: dict[tuple[str, bool], deque[int]] = defaultdict(deque)
    for index, document in enumerate(gold):
        if index not in found:
            by_text[document.text, document.id is None].append(index)
    strangers = 0
    for document in others:
        places = by_text[document.text, True] or (document.id is None and by_text[document.text, False])
        if places:
            found[places.popleft()] = replace(document, spans=_spans(document))
        else:
            strangers += 1
    if strangers and not found:
        raise InputError(f"{path} has no document with the id of a gold one. Give both files the same ids.")
    if strangers:
        _say(f"{path}: {strangers} documents are not in the gold file, and were left out.")
    return found


def _has_other_offsets(gold: Document, found: Document) -> bool:
    """A record's values need no text, and may come without it."""
    has_only_values = any(one.record is not None and one.spans is None for one in (gold, found))
    return gold.text != found.text and not has_only_values


def _spans(document: Document) -> tuple[Span, ...]:
    if document.spans is not None or document.output is None:
        return document.spans or ()
    from extraction.replies import ground_reply

    candidates = ground_reply(document.output, document.text, None).candidates
    return tuple(Span(**{f.name: getattr(c, f.name) for f in fields(Candidate)}) for c in candidates)


def _comparison(before: list[Marked], after: list[Marked]) -> dict[str, Any]:
    comparison = compare(before, after)
    return {"exact_f1_gain": asdict(comparison.gain)} | {
        name: [
            {side: m and example(c.document, m) for side, m in (("before", c.before), ("after", c.after))}
            for c in changes
        ]
        for name, changes in (("better", comparison.better), ("worse", comparison.worse))
    }
