"""Documents and annotations, in and out. Readers and writers stream, and drop nothing silently."""

from extraction.formats.annotations.cells import safe_cell
from extraction.formats.annotations.jsonl import document_from_json, document_to_json, span_to_json
from extraction.formats.documents.tables import Table
from extraction.formats.inputs import preview, read, read_path
from extraction.formats.offsets import OFFSET_UNITS
from extraction.formats.problems import FileProblem
from extraction.formats.registry import READERS, WRITERS, Format, write
from extraction.formats.source import ReadOptions

__all__ = [
    "OFFSET_UNITS",
    "READERS",
    "WRITERS",
    "FileProblem",
    "Format",
    "ReadOptions",
    "Table",
    "document_from_json",
    "document_to_json",
    "preview",
    "read",
    "read_path",
    "safe_cell",
    "span_to_json",
    "write",
]
