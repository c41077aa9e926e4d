"""`spanreview extract`: the pipeline on files, with no server."""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from extraction.checks.routing import DEFAULT_THRESHOLD, is_proven
from extraction.engines import engine_class
from extraction.engines.learned import LearnedEngine
from extraction.errors import InputError
from extraction.fields.templates import TEMPLATES
from extraction.formats import OFFSET_UNITS, READERS, FileProblem, ReadOptions, read_path, write
from extraction.labels import Conventions, Label
from extraction.pipeline import Pipeline
from extraction.records.answers import admitted
from extraction.records.cells import Cells, cells_in, with_record
from extraction.records.checking import failures, held_back
from extraction.records.schema import Schema
from extraction.spans import UNPROVEN, Document, Span
from reviewapp.commands.scan_progress import show_page

CURRENCY_HELP = "the currency where a document does not settle it ('' also reviews a bare $)"
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a file, a folder, or - for standard input")
    add(
        "--engine",
        action="append",
        metavar="NAME",
        help="rules (the default), invoices, learned, ner or llm; may be repeated",
    )
    add("--labels", metavar="A,B", help="what to find (default: all that the engines know)")
    add("--schema", metavar="FILE", help="a JSON Schema: each line then has a record and its evidence")
    add("--template", choices=TEMPLATES, help="a ready-made set of fields, in place of --schema")
    add(
        "--threshold",
        type=float,
        metavar="T",
        help="accept any source's spans from this confidence on (default: only proven sources', from 0.9)",
    )
    add("--ignore-spans", action="store_true", help="run the engines also on documents that bring spans")
    add(
        "--date-order",
        choices=("dmy", "mdy"),
        default="",
        help="how to read 03/04/2027 where the document does not settle it (default: review it)",
    )
    add("--currency", metavar="CODE", help=CURRENCY_HELP)
    add("--option", action="append", default=[], metavar="ENGINE.NAME=VALUE", help="may be repeated")
    add(
        "--from",
        dest="format",
        choices=READERS,
        metavar="FORMAT",
        help="the input's format (default: detect)",
    )
    add("--offsets", choices=OFFSET_UNITS, help="what the input's offsets count")
    add("--layout", action="store_true", help="also write where each word of a PDF or an image stands")
    add("--encoding", help="the input's encoding (default: detect)")
    add("--text-column", metavar="NAME", help="in a table, the column that holds the text")
    add("--id-column", metavar="NAME", help="in a table, the column that holds the id")


def run(arguments: argparse.Namespace) -> int:
    pipeline = _pipeline(arguments, Conventions())
    trained = (engine.conventions for engine in pipeline.engines if isinstance(engine, LearnedEngine))
    if conventions := next(filter(None, trained), None):
        pipeline = _pipeline(arguments, conventions)
    tally: Counter[str] = Counter()
    documents = _extract(pipeline, _read(arguments), tally)
    if not arguments.layout:
        documents = (replace(document, layout=()) for document in documents)
    for chunk in write(documents, "jsonl"):
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()  # A model is slow, so a reader gets each document when it is ready.
    if tally["brought"] and arguments.engine:
        _tell(
            f"No engine ran on {tally['brought']} of the documents, since they brought spans or a reply. "
            "Add --ignore-spans to run the engines on them."
        )
    if tally["ran"] and (unknown := _labels_without_engine(pipeline)):
        known = ", ".join(pipeline.engines[0].default_labels)
        _tell(f"The rules engine does not find {', '.join(unknown)}. Its labels are {known}.")
    if tally["unproven"]:
        _tell(
            f"{tally['unproven']} of the spans wait only because their source has not shown that its "
            "confidence can be trusted. To take it at its word, add --threshold 0.9."
        )
    if tally["escalated"]:
        _tell(
            f"A person must read {tally['escalated']} of the documents: see their `escalated` and `issues`."
        )
    return 2 if tally["refused"] else 0


def _pipeline(arguments: argparse.Namespace, usual: Conventions) -> Pipeline:
    """A model of fields reads dates and amounts as it was trained to, unless the command says otherwise."""
    currency = currency_of(arguments.currency)
    labels, template = _labels(arguments.labels), TEMPLATES.get(arguments.template or "")
    if template and arguments.schema:
        raise InputError("Give --schema or --template, not both.")
    engines = [name for name in template.engines if name != "learned"] if template else ["rules"]
    schema = read_schema(arguments.schema) if arguments.schema else None
    if template and template.schema:
        schema = Schema.from_json(template.schema)
    return Pipeline.of(
        _engines(arguments.engine or engines, arguments.option),
        [*template.labels, *(labels or ())] if template else labels,
        Conventions(
            arguments.date_order or usual.date_order, usual.currency if currency is None else currency
        ),
        arguments.threshold,
        link_types=template.links if template else (),
        schema=schema,
    )


def read_schema(path: str) -> Schema:
    try:
        return Schema.from_json(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None


def _read(arguments: argparse.Namespace) -> Iterator[Document | FileProblem | InputError]:
    options = ReadOptions(
        format=arguments.format,
        offsets=arguments.offsets,
        encoding=arguments.encoding,
        text_column=arguments.text_column,
        id_column=arguments.id_column,
        ignore_spans=arguments.ignore_spans,
        on_page=show_page,
    )
    for path in arguments.files:
        try:
            yield from read_path(path, options)
        except InputError as error:
            yield error
        except OSError as error:
            yield FileProblem(path, None, f"{error.strerror or error}.")


def _extract(
    pipeline: Pipeline, entries: Iterator[Document | FileProblem | InputError], tally: Counter[str]
) -> Iterator[Document]:
    models = [engine.model for engine in pipeline.engines if isinstance(engine, LearnedEngine)]
    former = {old: new for model in models if model for old, new in model.former_labels.items()}
    for entry in entries:
        if not isinstance(entry, Document):
            _tell(str(entry))
            tally["refused"] += isinstance(entry, InputError) or entry.refused
            continue
        try:
            entry = _admitted(entry, pipeline.setup.schema)
        except InputError as error:
            _tell(str(FileProblem(entry.source, entry.line, str(error))))
            tally["refused"] += 1
            continue
        tally["ran" if entry.spans is None and entry.output is None else "brought"] += 1
        result = pipeline.run(entry)
        tally["escalated"] += result.escalated
        tally["unproven"] += sum(map(_waits_for_trust, result.spans))
        # These spans are predictions, so what an eval set said about people's reading no longer holds.
        found = replace(
            entry,
            spans=result.spans,
            relations=result.relations,
            fields=result.fields,
            issues=result.issues,
            escalated=result.escalated,
            output=None,
            rejected=None,
            complete=None,
            former_labels={**former, **entry.former_labels},
        )
        yield _with_record(found, schema, result.unsure) if (schema := pipeline.setup.schema) else found


def _admitted(document: Document, schema: Schema | None) -> Document:
    if document.record is not None and not document.text:
        raise InputError('it has no "text". Only a project can take a record by its id alone.')
    return admitted(document, schema)


def _with_record(document: Document, schema: Schema, unsure: Collection[str]) -> Document:
    """Values that wait for review are in the record, and their evidence says so."""

    def cells() -> Cells:
        return {name: own for name, own in cells_in(document).items() if name not in unsure or len(own) > 1}

    document = held_back(document, failures(schema, cells()))
    return with_record(document, schema, cells())


def _waits_for_trust(span: Span) -> bool:
    is_confident = (span.confidence or 0) >= DEFAULT_THRESHOLD
    return is_confident and span.flags == (UNPROVEN,) and not is_proven(span.engines)


def _tell(message: str) -> None:
    print(f"spanreview: {message}", file=sys.stderr)


def _engines(names: list[str], settings: list[str]) -> dict[str, dict[str, Any]]:
    engines: dict[str, dict[str, Any]] = {name: {} for name in names}
    for setting in settings:
        match = re.fullmatch(r"([^=]+)\.([^.=]+)=(.*)", setting, re.DOTALL)
        if not match:
            raise InputError(
                f"Write an option as ENGINE.NAME=VALUE, such as ner.near_miss=0.2, not {setting!r}."
            )
        engine, name, value = match.groups()
        defaults = {option.name: option.default for option in engine_class(engine).options}
        if engine not in engines:
            raise InputError(
                f"The option {engine}.{name} is for an engine that is not used. Add --engine {engine}."
            )
        engines[engine][name] = _typed(value, defaults.get(name, ""))
    return engines


def _typed(value: str, default: str | bool | int | float) -> object:
    """The value in its option's type. One that does not fit stays text, for the engine to refuse."""
    if isinstance(default, bool):
        return _SWITCHES.get(value.lower(), value)
    try:
        return type(default)(value)
    except ValueError:
        return value


def _labels(setting: str | None) -> list[Label] | None:
    if setting is None:
        return None
    names = [name.strip() for name in setting.split(",") if name.strip()]
    if not names:
        raise InputError("--labels needs at least one label, such as --labels DATE,MONEY.")
    return [Label.named(name) for name in dict.fromkeys(names)]


def currency_of(setting: str | None) -> str | None:
    if setting is None:
        return None
    if not re.fullmatch(r"(?:[A-Za-z]{3})?", setting):
        raise InputError(f"--currency takes a three-letter code such as USD or CAD, not {setting!r}.")
    return setting.upper()


def _labels_without_engine(pipeline: Pipeline) -> list[str]:
    """Only the rules' labels are known in advance: a model may find any."""
    if [engine.name for engine in pipeline.engines] != ["rules"]:
        return []
    return [label.name for label in pipeline.setup.labels or () if not (label.value_type or label.field)]
