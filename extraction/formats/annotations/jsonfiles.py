"""Any JSON file. Each object's shape shows which tool wrote it."""

from collections.abc import Iterator
from typing import Any

from extraction.errors import InputError
from extraction.formats import jsontypes
from extraction.formats.annotations import jsonl, labelstudio, langextract, prodigy
from extraction.formats.annotations.jsonstream import values
from extraction.formats.assembly import KEYS, to_document
from extraction.formats.jsontypes import too_deep
from extraction.formats.problems import FileProblem
from extraction.formats.registry import FORMATS, load
from extraction.formats.source import Source
from extraction.spans import Document

TOOLS = {format.name: load(format.dialect) for format in FORMATS.values() if format.dialect}
_STARTS = ("start", "start_offset", "startOffset", "start_char", "start_pos", "begin")


def read(source: Source) -> Iterator[Document | FileProblem]:
    for entry in values(source, lambda outline: _wrapped(outline, source)):
        if isinstance(entry, FileProblem):
            yield entry
            continue
        line, position, value = entry
        listed = _listed(value, source)
        for number, record in enumerate(listed, 1) if listed else [(position, value)]:
            try:
                if document := _document(record, source, line):
                    yield document
            except (InputError, RecursionError) as error:
                message = str(error) if isinstance(error, InputError) else too_deep()
                yield source.problem(line, f"document {number}: {message}" if number else message)


def _are_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _are_spans(value: Any) -> bool:
    return _are_objects(value) and any(type(value[0].get(key)) is int for key in _STARTS)


def _wrapped(record: dict[str, Any], source: Source) -> str | None:
    """The key of the documents in a wrapper such as {"documents": [...]}.

    A document whose text has another key is no wrapper, though its spans and tokens each have a text.
    """
    if jsontypes.key_like(record, source.options.text_column or "text"):
        return None
    if any(tool.recognises(record) for tool in (labelstudio, langextract, prodigy)) or "spans" in record:
        return None
    keys = [key for key, item in record.items() if _are_objects(item) and key.lower() not in KEYS]
    if len(keys) != 1 or _are_spans(record[keys[0]]):
        return None
    if len(record) > 1:
        source.note(
            "the documents were taken from a list inside an object, and the object's other keys were left "
            "out. If one of those holds the text, name it (--text-column)."
        )
    return keys[0]


def _listed(value: Any, source: Source) -> list[Any]:
    """The documents of an array on one line, or of a small wrapper."""
    if isinstance(value, dict):
        return [] if (key := _wrapped(value, source)) is None else list(value[key])
    return value if _are_objects(value) else []


def _document(record: Any, source: Source, line: int) -> Document | None:
    if not isinstance(record, dict):
        raise InputError('a document must be an object, such as {"text": "..."}.')
    options = source.options
    tool = TOOLS.get(options.format or "")
    if not tool and not record.keys() <= KEYS:
        tool = next((tool for tool in TOOLS.values() if tool.recognises(record)), None)
    if not tool:
        plain = jsonl.translate(record, options)
        others = (record[key] for key in record.keys() - KEYS)
        if "spans" not in plain and not options.ignore_spans and any(map(_are_spans, others)):
            source.note(
                "a list that looks like spans was kept as metadata. To read it as spans, give it the key "
                '"spans", and each span a start, an end and a label.',
                line,
            )
        return to_document(plain, options, source.note, source.name, line)
    if (translated := tool.translate(record, source, line)) is None:
        return None
    unit = translated.pop("offset_unit", None)
    return to_document(translated, options, source.note, source.name, line, unit)
