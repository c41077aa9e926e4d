"""`spanreview convert`: read any format and write another, saying what was lost."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from itertools import chain, islice
from pathlib import Path

from extraction.errors import InputError
from extraction.formats import OFFSET_UNITS, READERS, WRITERS, FileProblem, ReadOptions, read_path, write
from extraction.formats.annotations import brat
from extraction.formats.diskmap import DiskMap
from extraction.selection import labels_in, only_labels, relabelled
from extraction.spans import Document
from reviewapp.commands.output_files import write_file, write_folder
from reviewapp.commands.scan_progress import show_page


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a file, a folder, a zip, or - for standard input")
    add("--from", dest="source", choices=READERS, metavar="F", help=f"{', '.join(READERS)} (default: detect)")
    add("--to", choices=WRITERS, default="jsonl", metavar="F", help=f"{', '.join(WRITERS)} (default: jsonl)")
    add("--offsets", choices=OFFSET_UNITS, help="what the input's offsets count")
    add("--layout", action="store_true", help="also write where each word of a PDF or an image stands")
    add("--encoding", help="the input's encoding (default: detect)")
    add("--text-column", metavar="NAME", help="the column or key that holds the text (default: text)")
    add("--id-column", metavar="NAME", help="the column or key that holds the id (default: id)")
    add("--truth", action="store_true", help="take the human annotations, not the predictions")
    add("--ignore-spans", action="store_true", help="take the documents only")
    add("--map", action="append", default=[], metavar="OLD=NEW", help="rename a label; may be repeated")
    add("--labels", metavar="A,B", help="write only these labels, by their names after --map")
    add("-o", "--output", type=Path, metavar="PATH", help="write to this file; for brat, a .zip or a folder")


def run(arguments: argparse.Namespace) -> int:
    options = ReadOptions(
        format=arguments.source,
        offsets=arguments.offsets,
        encoding=arguments.encoding,
        text_column=arguments.text_column,
        id_column=arguments.id_column,
        truth=arguments.truth,
        ignore_spans=arguments.ignore_spans,
        on_page=show_page,
    )
    names = _label_names(arguments.map)
    labels = {name.strip() for name in (arguments.labels or "").split(",")} - {""}
    met: set[str] = set()
    refused = 0

    def documents() -> Iterator[Document]:
        nonlocal refused
        for item in without_clashes(read_path(arguments.file, options)):
            if isinstance(item, FileProblem):
                refused += item.refused
                print(item, file=sys.stderr)
                continue
            if not arguments.layout and item.reader.startswith(("pdf/", "image/")):
                item = replace(item, layout=())
            item = relabelled(item, names) if names else item
            met.update(labels_in(item) if labels else ())
            yield only_labels(item, labels) if labels else item

    stream = documents()
    first = list(islice(stream, 1))  # An unusable file fails here, before any output is begun.
    losses: Counter[str] = Counter()
    if first or not refused:
        _save(chain(first, stream), arguments, losses)
    for phrase, number in losses.most_common():
        print(f"{WRITERS[arguments.to].title}: {number:,} {phrase}.", file=sys.stderr)
    if absent := labels - met:
        print(f"The file has no span with the label {', '.join(sorted(absent))}.", file=sys.stderr)
    return 2 if refused else 0


def without_clashes(items: Iterable[Document | FileProblem]) -> Iterator[Document | FileProblem]:
    """As in an import, an id belongs to the first text that has it."""
    with DiskMap() as digests:
        for item in items:
            if isinstance(item, Document) and item.id is not None:
                digest = blake2b(item.text.encode(), digest_size=16).digest()
                if not digests.add(item.id, digest) and digests[item.id] != digest:
                    message = (
                        f"another text already has the id {item.id!r}, and was kept. Give this one a new id."
                    )
                    yield FileProblem(item.source or "", item.line, message)
                    continue
            yield item


def _label_names(pairs: list[str]) -> dict[str, str]:
    names = {old: new for old, _, new in (pair.partition("=") for pair in pairs)}
    if not all(old and new for old, new in names.items()):
        raise InputError("--map takes a label and its new name, such as --map PERSON=PER.")
    return names


def _save(documents: Iterable[Document], arguments: argparse.Namespace, losses: Counter[str]) -> None:
    output: Path | None = arguments.output
    if output is None:
        if arguments.to == "brat" and sys.stdout.isatty():
            raise InputError("brat is written as a zip. Redirect it to a file, or add --output FOLDER.")
        if arguments.to in ("spacy", "xlsx") and sys.stdout.isatty():
            raise InputError(f"That is not text. Redirect it to a file, or add --output FILE.{arguments.to}.")
        sys.stdout.buffer.writelines(write(documents, arguments.to, losses))
    elif output.resolve().is_relative_to(Path(arguments.file).resolve()):
        raise InputError(f"{output} would be written over or into the input. Choose another path.")
    elif arguments.to == "brat" and output.suffix != ".zip":
        write_folder(output, brat.files(documents, losses))
    else:
        write_file(output, write(documents, arguments.to, losses))
