"""Every format that can be read or written. A new format is one module and one entry here.

A reader's module has `read(source)`, which yields each `Document` and `FileProblem` of a `Source`, and raises
`source.unusable(...)` where nothing more can be read. It reads a file inside its own, such as an attachment,
with `source.read_inner`. A reader of tables also has `preview(source)`.

A writer's module has `write(documents, losses)`, which yields bytes and counts what the format cannot hold.

A dialect of JSON has `recognises(record)` and `translate(record, source, line)`, which gives the same
document in the shape of span JSON Lines. An object belongs to the first dialect that recognises it.

Modules are imported on first use, so a command pays only for the formats that it meets.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from importlib import import_module
from types import ModuleType

from extraction.errors import InputError
from extraction.spans import Document


@dataclass(frozen=True, slots=True)
class Format:
    name: str  # As in `--from` and `--to`.
    title: str
    extensions: tuple[str, ...]  # The first is written. One that several share is read by the first of them.
    _: KW_ONLY
    reader: str = ""  # This and the next two are modules in this package.
    dialect: str = ""
    writer: str = ""
    media_type: str = ""  # Of what is written.
    signatures: tuple[bytes, ...] = ()  # How a file that is not text begins.
    whole: bool = False  # A file is one document, and shows more than its text, so it is worth keeping.
    revision: int = 1  # Raise it when the reader starts to give another text for the same file.

    @property
    def extension(self) -> str:
        return self.extensions[0]


_JSON, _LINES = "annotations.jsonfiles", "application/x-ndjson"
# A HEIF file begins with the length of its first box, which depends on how many brands it lists.
_HEIF = tuple(n.to_bytes(4) + b"ftyp" + brand for n in range(16, 68, 4) for brand in (b"hei", b"mif1"))
TNEF = b"\x78\x9f\x3e\x22"  # How Outlook's winmail.dat begins.

_ALL = (
    Format("text", "Text", (".txt", ".text"), reader="documents.plaintext"),
    Format("markdown", "Markdown", (".md", ".markdown"), reader="documents.plaintext"),
    Format("html", "HTML", (".html", ".htm", ".xhtml"), reader="documents.html", whole=True, revision=3),
    Format("docx", "Word", (".docx",), reader="documents.docx", whole=True, revision=4),
    Format("pdf", "PDF", (".pdf",), reader="documents.pdf", whole=True, signatures=(b"%PDF-",), revision=4),
    Format(
        "image",
        "Image",
        (".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".heic", ".heif", ".webp", ".gif", ".bmp"),
        reader="documents.images",
        whole=True,
        signatures=(b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF87a", b"GIF89a", *_HEIF),
        revision=3,
    ),
    Format("einvoice", "E-invoice", (".xml",), reader="documents.einvoice", whole=True),
    Format("email", "Email", (".eml", ".emlx", ".mbox"), reader="documents.mail", revision=3),
    Format("msg", "Outlook message", (".msg",), reader="documents.mail", signatures=(TNEF,), revision=3),
    Format("tsv", "TSV", (".tsv", ".tab"), reader="documents.tables", revision=2),
    Format(
        "xlsx",
        "Excel",
        (".xlsx",),
        reader="documents.xlsx",
        revision=3,
        writer="annotations.workbook",
        media_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ),
    Format("zip", "Zip", (".zip",), reader="documents.zips", signatures=(b"PK\x03\x04", b"PK\x05\x06")),
    Format("json", "JSON", (".json", ".jsonl", ".ndjson"), reader=_JSON),
    Format(
        "jsonl", "Span JSON Lines", (".jsonl",), reader=_JSON, writer="annotations.jsonl", media_type=_LINES
    ),
    Format(
        "csv",
        "CSV",
        (".csv",),
        reader="documents.tables",
        revision=2,
        writer="annotations.spancsv",
        media_type="text/csv; charset=utf-8",
    ),
    Format("langextract", "LangExtract", (".jsonl",), reader=_JSON, dialect="annotations.langextract"),
    Format(
        "prodigy",
        "Prodigy",
        (".jsonl",),
        reader=_JSON,
        dialect="annotations.prodigy",
        writer="annotations.prodigy",
        media_type=_LINES,
    ),
    Format(
        "labelstudio",
        "Label Studio",
        (".json",),
        reader=_JSON,
        dialect="annotations.labelstudio",
        writer="annotations.labelstudio",
        media_type="application/json",
    ),
    Format(
        "doccano",
        "doccano",
        (".jsonl",),
        reader=_JSON,
        dialect="annotations.doccano",
        writer="annotations.doccano",
        media_type=_LINES,
    ),
    Format(
        "brat",
        "brat",
        (".zip", ".ann"),
        reader="annotations.brat",
        writer="annotations.brat",
        media_type="application/zip",
    ),
    Format(
        "conll",
        "CoNLL",
        (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes"),
        reader="annotations.conll",
        writer="annotations.conll",
        media_type="text/plain; charset=utf-8",
    ),
    Format(
        "spacy",
        "spaCy DocBin",
        (".spacy",),
        writer="annotations.docbin",
        media_type="application/octet-stream",
    ),
    Format(
        "sheet",
        "Sheet as CSV",
        (".csv",),
        writer="annotations.sheetcsv",
        media_type="text/csv; charset=utf-8",
    ),
    Format("tokens", "Tokens with tags", (".jsonl",), writer="annotations.tagged", media_type=_LINES),
    Format(
        "w3c", "W3C Web Annotation", (".jsonld",), writer="annotations.w3c", media_type="application/ld+json"
    ),
)

FORMATS = {format.name: format for format in _ALL}
READERS = tuple(format.name for format in _ALL if format.reader)
_SHEETS_LAST = sorted(_ALL, key=lambda format: format.name in ("xlsx", "sheet"))
WRITERS = {format.name: format for format in _SHEETS_LAST if format.writer}
SIGNATURES = tuple(signature for format in _ALL for signature in format.signatures)
BY_EXTENSION = {end: format.name for format in reversed(_ALL) if format.reader for end in format.extensions}


def load(module: str) -> ModuleType:
    return import_module(f"extraction.formats.{module}")


def write(documents: Iterable[Document], format: str, losses: Counter[str] | None = None) -> Iterator[bytes]:
    """Stream a file. Once it has ended, `losses` counts whatever the format could not hold."""
    if format not in WRITERS:
        raise InputError(f"{format!r} is not a format that can be written. Use {', '.join(WRITERS)}.")
    chunks: Iterator[bytes] = load(WRITERS[format].writer).write(
        documents, Counter() if losses is None else losses
    )
    return chunks
