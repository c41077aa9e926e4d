"""`spanreview evaluate`: scores a file of predictions against a gold file."""

import argparse
import json
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from extraction.errors import InputError
from extraction.fields.known import read_known
from extraction.fields.sheet import row_of
from extraction.formats import FileProblem, ReadOptions, read_path
from extraction.scoring.metrics import gates
from extraction.scoring.metrics.comparison import compare
from extraction.scoring.metrics.fields import score_fields
from extraction.scoring.metrics.links import score_links
from extraction.scoring.metrics.scores import SCORES, Marked, example, look_up, mark, score
from extraction.selection import relabelled
from extraction.spans import Candidate, Document, FieldValue, Span

_TABLES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")
Paired = dict[int, Document]  # Predictions, by the place of their document in the gold file.


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="the true spans, in any format that can be imported")
    parser.add_argument("predicted", metavar="PREDICTED", help="the spans to score; - for standard input")
    parser.add_argument("--labels", metavar="A,B", help="score only these labels")
    parser.add_argument(
        "--fields",
        action="store_true",
        help="score the values of fields; GOLD may be a table of known values",
    )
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
        help=f"exit 1 if a score (by default exact.f1) is under N, from 0 to 1. Scores: {', '.join(SCORES)}",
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
    floors = [gates.Gate.parse(text, "--fail-under") for text in arguments.fail_under]
    limits = [gates.Gate.parse(text, "--max-drop") for text in arguments.max_drop]
    if limits and not arguments.baseline:
        raise InputError("--max-drop needs --baseline FILE: the earlier predictions to compare with.")
    if arguments.min_complete < 0:
        raise InputError("--min-complete takes a number of documents, from 0.")
    if arguments.fields and Path(arguments.gold).suffix.lower() in _TABLES:
        return _run_on_table(arguments, floors)
    marked, earlier, others = _marked(arguments)
    report = score(marked) | others
    failures = [*gates.under_floor(report, floors), *gates.too_few_complete(report, arguments.min_complete)]
    if arguments.errors:
        report["examples"] = [example(d.document, m) for d in marked for m in d.matches if m.kind != "exact"]
    if arguments.baseline:
        report["comparison"] = _comparison(earlier, marked)
        failures += gates.dropped(report, score(earlier), limits)
    if report["partly_read"]:
        _say(
            f"{report['partly_read']} gold documents were not read in full, so recall is too high, and "
            f"{report['unjudged']} predictions on unread text were left out."
        )
    print(json.dumps(report, indent=2) if arguments.json else "\n".join(_lines(report)))
    for message in (*gates.unsupported(report, floors + limits), *failures):
        _say(message)
    return 1 if failures else 0


def _run_on_table(arguments: argparse.Namespace, floors: list[gates.Gate]) -> int:
    """Known values have no offsets, so only fields are scored, and a gate is on their scores."""
    if arguments.baseline or arguments.errors:
        raise InputError("--baseline and --errors compare spans, and a table of known values has none.")
    with Path(arguments.gold).open("rb") as file:
        table = read_known(file, arguments.gold)
    predicted = {document.id or "": document for document in _read(arguments.predicted, truth=False)}
    found = {row: predicted[id] for id, row in table.match(predicted).items()}
    if not found:
        raise InputError(f"{arguments.predicted} has no document with an id of {arguments.gold}.")
    if lacking := len(table.rows) - len(found):
        fate = "They were left out." if arguments.shared_only else "Their values count as missed."
        _say(f"{arguments.predicted} lacks {lacking} of the table's documents. {fate}")
    given = {name for document in found.values() for name in row_of(document).cells}
    names = {column: column for column in table.columns} | {
        table.column_of(x) or "": x for x in sorted(given)
    }
    pairs = [
        (
            Document("", fields={names[k]: tuple(map(FieldValue, v)) for k, v in row.items()}),
            found.get(id, Document("")),
        )
        for id, row in table.rows.items()
        if id in found or not arguments.shared_only
    ]
    scores = score_fields(pairs, arguments.labels and [name.strip() for name in arguments.labels.split(",")])
    print(
        json.dumps({"documents": len(pairs), "fields": scores}, indent=2)
        if arguments.json
        else "\n".join(_field_lines(scores))
    )
    failures = list(gates.fields_under_floor(scores, floors))
    for message in failures:
        _say(message)
    return 1 if failures else 0


def _field_lines(scores: dict[str, Any]) -> Iterator[str]:
    width = max(map(len, ["field", *scores["labels"]]))
    yield f"{'field':<{width}}   known   found  precision  recall     F1"
    for name, row in [*scores["labels"].items(), ("all", scores)]:
        precision, recall, f1 = (_number(row[x]) for x in ("precision", "recall", "f1"))
        counts = f"{row['gold']:>6}  {row['predicted']:>6}"
        yield f"{name:<{width}}  {counts}  {precision:>9}  {recall:>6}  {f1:>5}"


def _marked(arguments: argparse.Namespace) -> tuple[list[Marked], list[Marked], dict[str, Any]]:
    """The gold documents marked with the predictions and with the baseline's, and the scores of links."""
    gold = list(_read(arguments.gold, truth=True))
    if all(document.spans is None for document in gold):
        raise InputError(f"{arguments.gold} holds no annotated documents. Give the gold file first.")
    predicted = _pair(gold, arguments.predicted)
    earlier = _pair(gold, arguments.baseline) if arguments.baseline else {}
    files = (predicted.values(), gold, earlier.values())
    if former := max((document.former_labels for file in files for document in file), key=len, default={}):
        gold = [relabelled(document, former) for document in gold]
        predicted = {index: relabelled(document, former) for index, document in predicted.items()}
        earlier = {index: relabelled(document, former) for index, document in earlier.items()}
    labels = _labels(arguments.labels, [*gold, *predicted.values()])
    wanted = {i for i, d in enumerate(gold) if not arguments.complete_only or d.complete is not False}
    for path, found in ((arguments.predicted, predicted), (arguments.baseline, earlier)):
        if path and (lacking := wanted - found.keys()):
            fate = "They were left out." if arguments.shared_only else "Their spans count as missed."
            _say(f"{path} lacks {len(lacking)} of the gold documents. {fate}")
            if arguments.shared_only:
                wanted -= lacking

    def pairs(found: Paired) -> list[tuple[Document, Document]]:
        return [(gold[index], found.get(index, Document(""))) for index in sorted(wanted)]

    def marks(found: Paired) -> list[Marked]:
        return [mark(true, said.spans or (), labels) for true, said in pairs(found)]

    others = {}
    if any(document.relations is not None for document in (*gold, *predicted.values())):
        others["relations"] = score_links(pairs(predicted), labels)
    if arguments.fields:
        others["fields"] = score_fields(pairs(predicted), labels)
    return marks(predicted), marks(earlier) if arguments.baseline else [], others


def _say(message: str) -> None:
    print(f"spanreview: {message}", file=sys.stderr)


def _labels(text: str | None, documents: Iterable[Document]) -> set[str] | None:
    if text is None:
        return None
    labels = {name.strip() for name in text.split(",")} - {""}
    present = {span.label for document in documents for span in document.spans or ()}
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
        elif document.text != gold[index].text:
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


def _number(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def _describe(found: dict[str, Any]) -> str:
    sides = [
        f"{side} {span['label']} {span['start']}-{span['end']} {span['text']!r}"
        for side in ("gold", "predicted")
        if (span := found[side])
    ]
    return f"{found['document']}: {', '.join(sides)}"


def _lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"{report['documents']} documents, {report['gold']} gold spans, {report['predicted']} predicted\n"
    yield f"{'':18} score  95% interval"
    for name in SCORES:
        interval = " to ".join(map(_number, report["intervals"][name] or ())) or "too few documents"
        yield f"{name:18} {_number(look_up(report, name)):>5}  {interval}"
    width = max(map(len, ["label", *report["labels"]]))
    headings = ["gold", "predicted", "exact F1", "overlap F1", *report["errors"]]
    yield "\n" + "  ".join(["label".ljust(width), *(heading.rjust(6) for heading in headings)])
    for label, row in [*report["labels"].items(), ("all", report)]:
        cells = [row["gold"], row["predicted"], _number(row["exact"]["f1"]), _number(row["overlap"]["f1"])]
        cells += row["errors"].values()
        padded = (
            str(cell).rjust(max(6, len(heading))) for cell, heading in zip(cells, headings, strict=True)
        )
        yield "  ".join([label.ljust(width), *padded])
    if links := report.get("relations"):
        scores = ", ".join(f"{name} {_number(links[name])}" for name in ("precision", "recall", "f1"))
        yield f"\n{links['gold']} gold links, {links['predicted']} predicted: {scores}"
    if "fields" in report:
        yield from ("", *_field_lines(report["fields"]))
    if report.get("examples"):
        yield ""
        yield from (f"{found['kind']:9} {_describe(found)}" for found in report["examples"])
    if comparison := report.get("comparison"):
        gain = comparison["exact_f1_gain"]
        interval = f"{_number(gain['low'])} to {_number(gain['high'])}"
        yield f"\nGain in exact F1 over the baseline: {_number(gain['value'])} ({interval})"
        for name in ("better", "worse"):
            yield f"{len(comparison[name])} {name}"
            for change in comparison[name]:
                kinds = " -> ".join(m["kind"] if m else "nothing" for m in change.values())
                yield f"  {kinds:20} {_describe(change['after'] or change['before'])}"
