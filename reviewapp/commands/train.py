"""`spanreview train`: learns a model from annotated files, with no server."""

import argparse
import json
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from extraction.engines.learned.bundle import check_target
from extraction.engines.learned.encodings import EncodingCache
from extraction.engines.learned.known_records import (
    as_choice_if_judged,
    with_record_as_fields,
    with_yes_and_no,
)
from extraction.engines.learned.span_trainer import TrainingResult
from extraction.engines.learned.trainer import train
from extraction.errors import InputError
from extraction.fields.specs import parse_field
from extraction.formats import OFFSET_UNITS, READERS, FileProblem, ReadOptions, read_path
from extraction.known.files import KnownTable
from extraction.labels import Conventions, Label
from extraction.records.answers import admitted
from extraction.records.names import field_of
from extraction.records.schema import Schema
from extraction.spans import Document
from reviewapp.commands.extract import CURRENCY_HELP, currency_of, read_schema
from reviewapp.commands.scan_progress import show_page


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "gold",
        nargs="+",
        metavar="GOLD",
        help="annotated files or folders, in any format that can be imported",
    )
    add(
        "-o", "--output", required=True, type=Path, metavar="MODEL", help="a folder, or a name ending in .zip"
    )
    add("--labels", metavar="A,B", help="what to learn (default: every label in the files)")
    add(
        "--schema", metavar="FILE", help="a JSON Schema of the fields (default: what the files' records show)"
    )
    add("--known", type=Path, metavar="TABLE", help="a CSV or XLSX of known values, with an id column")
    add(
        "--field",
        action="append",
        default=[],
        metavar="NAME[:TYPE][:many]",
        help="a field to learn; may be repeated (default: those of the schema, or each column as text)",
    )
    add("--date-order", choices=("dmy", "mdy"), default="", help="how to read 03/04/2027 in a field of dates")
    add("--currency", metavar="CODE", help=CURRENCY_HELP)
    add("--seed", type=int, default=0, metavar="N", help="the same files and seed give the same model")
    add(
        "--encoder",
        default="",
        metavar="NAME",
        help="english, multilingual, none, a hub name or a folder (default: by the texts' language)",
    )
    add(
        "--held-out",
        action="append",
        default=[],
        metavar="FILE",
        help="score on this file and never learn from it (default: cross-validate)",
    )
    add("--cache", type=Path, metavar="FOLDER", help="keep encoded texts here, to train faster next time")
    add("--json", action="store_true", help="print the held-out scores as JSON instead of a table")
    add(
        "--from",
        dest="format",
        choices=READERS,
        metavar="FORMAT",
        help="the input's format (default: detect)",
    )
    add("--offsets", choices=OFFSET_UNITS, help="what the input's offsets count")
    add("--encoding", help="the input's encoding (default: detect)")


def run(arguments: argparse.Namespace) -> int:
    check_target(arguments.output)
    conventions = Conventions(arguments.date_order, currency_of(arguments.currency))
    documents, fields = _documents_and_fields(arguments, conventions)
    result = train(
        documents,
        fields=fields,
        conventions=conventions,
        held_out=list(_read(arguments.held_out, arguments)),
        labels=_labels(arguments.labels),
        encoder=arguments.encoder.strip(),
        seed=arguments.seed,
        cache=EncodingCache(arguments.cache) if arguments.cache else None,
        progress=_Meter(),
    )
    result.model.save(arguments.output)
    for note in result.notes:
        _tell(note)
    if arguments.json:
        print(json.dumps(result.scores | {"supported": result.model.supported}, ensure_ascii=False))
    else:
        print(*_summary(result, arguments.output), sep="\n")
    return 0


def _documents_and_fields(
    arguments: argparse.Namespace, conventions: Conventions
) -> tuple[list[Document], list[Label]]:
    schema = read_schema(arguments.schema) if arguments.schema else None
    fields = list({field.name: field for field in map(parse_field, arguments.field)}.values())
    if schema and fields:
        raise InputError("Give --schema or --field, not both.")
    if arguments.known is None:
        documents, fields = _from_files(arguments, schema, fields, conventions)
    else:
        documents, fields = _from_table(arguments, schema, fields, conventions)
    return [with_yes_and_no(document, fields) for document in documents], fields


def _from_files(
    arguments: argparse.Namespace, declared: Schema | None, named: list[Label], conventions: Conventions
) -> tuple[list[Document], list[Label]]:
    """Where nobody names the fields, they are those of the documents' records, or else of their `fields`."""
    documents = list(_read(arguments.gold, arguments))
    records = [dict(document.record) for document in documents if document.record]
    schema = declared or (Schema.from_example(*records) if records else None)
    if schema is None:
        return documents, named or _fields_in(documents)
    for number, document in enumerate(documents):
        try:
            if declared:
                admitted(document, declared)
            documents[number] = with_record_as_fields(document, schema, conventions)
        except InputError as error:
            raise InputError(str(FileProblem(document.source, document.line, str(error)))) from None
    fields = list(schema.labels.values())
    if named:
        # The quotes of the other fields are no spans to learn.
        unwanted = schema.labels.keys() - {field.name for field in named}
        return [_without_spans(document, unwanted) for document in documents], named
    return documents, fields if declared else [as_choice_if_judged(x, documents, conventions) for x in fields]


def _without_spans(document: Document, fields: Collection[str]) -> Document:
    if document.record is None:
        return document
    return replace(document, spans=tuple(x for x in document.spans or () if field_of(x.label) not in fields))


def _from_table(
    arguments: argparse.Namespace, schema: Schema | None, fields: list[Label], conventions: Conventions
) -> tuple[list[Document], list[Label]]:
    """The table is read first, since scans take long and a fault in it should not wait for them."""
    fields = list(schema.labels.values()) if schema else fields
    with arguments.known.open("rb") as file:
        table = KnownTable(file, str(arguments.known), fields, encoding=arguments.encoding, tell=_tell)
    if schema:
        columns = table.columns_of(fields)
        fields = [field for field in fields if field.name in columns] or fields
    fields = fields or [Label(column, field="one") for column in table.other_columns()]
    table.require(fields)
    documents = list(table.onto(list(_read(arguments.gold, arguments)), fields, conventions))
    for field in (field for field in fields if field.field == "one"):
        if several := sum(len((document.fields or {}).get(field.name, ())) > 1 for document in documents):
            _tell(f"{several:,} rows have several values. To get them all, add --field {field.name}:many.")
    return documents, fields


def _fields_in(documents: list[Document]) -> list[Label]:
    """Those of a project's export, say. A field has many values if any document gives it several."""
    most: dict[str, int] = {}
    for name, values in (pair for document in documents for pair in (document.fields or {}).items()):
        most[name] = max(most.get(name, 0), len(values))
    return [Label(name, field="many" if count > 1 else "one") for name, count in most.items()]


def _read(paths: list[str], arguments: argparse.Namespace) -> Iterator[Document]:
    """A line that cannot be read stops the command, since its spans would silently go unlearned."""
    options = ReadOptions(
        format=arguments.format,
        offsets=arguments.offsets,
        encoding=arguments.encoding,
        truth=True,
        on_page=show_page,
    )
    for path in paths:
        for entry in read_path(path, options):
            if isinstance(entry, Document):
                yield entry
            elif entry.refused:
                raise InputError(str(entry))
            else:
                _tell(str(entry))


def _labels(setting: str | None) -> list[str] | None:
    if setting is None:
        return None
    names = [name.strip() for name in setting.split(",") if name.strip()]
    if not names:
        raise InputError("--labels needs at least one label, such as --labels Drug,Effect.")
    return names


def _summary(result: TrainingResult, output: Path) -> Iterator[str]:
    model, scores = result.model, result.scores
    yield f"Wrote {output}. Documents learned from: {result.documents:,}."
    if scores["documents"]:
        width = max(map(len, ["All labels", *model.labels]))
        yield f"\nExact matches in documents that were held out ({scores['documents']:,}):"
        yield f"{'':<{width}}  {'Spans':>7}  Precision  Recall     F1"
        for label, row in [*scores["labels"].items(), ("All labels", scores)]:
            yield f"{label:<{width}}  {row['gold']:>7,}  {_shares(row['exact'])}"
    elif model.labels:
        yield "It has no scores: too few of the documents were read in full to hold any out."
    if fields := scores.get("fields"):
        width = max(map(len, ["All fields", *fields["labels"]]))
        yield f"\nCross-validated:\n{'':<{width}}  {'Values':>7}  Precision  Recall     F1"
        for name, row in [*fields["labels"].items(), ("All fields", fields)]:
            yield f"{name:<{width}}  {row['gold']:>7,}  {_shares(row)}"
    learned = [*model.labels, *(field.name for field in model.fields)]
    if unproven := [label for label in learned if label not in model.supported]:
        yield (
            f"\nEvery answer for {', '.join(unproven)} will go to review, because held-out documents do "
            "not yet show that its confidence can be trusted. Annotate more and train again."
        )


def _shares(scores: dict[str, Any]) -> str:
    precision, recall, f1 = (
        "-" if scores[x] is None else f"{scores[x]:.3f}" for x in ("precision", "recall", "f1")
    )
    return f"{precision:>9}  {recall:>6}  {f1:>5}"


class _Meter:
    """Shows the share that is done, on a terminal only."""

    def __init__(self) -> None:
        self._shown = -1

    def __call__(self, share: float) -> None:
        percent = int(100 * share)
        if percent != self._shown and sys.stderr.isatty():
            self._shown = percent
            print(
                f"\rTraining: {percent}%" if percent < 100 else "\r\033[K",
                end="",
                file=sys.stderr,
                flush=True,
            )


def _tell(message: str) -> None:
    print(f"spanreview: {message}", file=sys.stderr)
