"""Which format a file has: by its first bytes, then its name, then its first lines."""

import re
from pathlib import PurePosixPath

from extraction.formats.annotations import conll
from extraction.formats.documents import tables
from extraction.formats.problems import UnusableFile
from extraction.formats.registry import BY_EXTENSION, FORMATS
from extraction.formats.source import Source

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # How an Outlook message begins, and an old Office file.

# What may stand before the root of an XML file, but for a DOCTYPE.
XML_PROLOG = r"(?s:[\s\ufeff]|<\?.*?\?>|<!--.*?-->)*+"

_E_INVOICE = re.compile(
    rf"{XML_PROLOG}<(?:!DOCTYPE\s+)?(?:[\w.-]+:)?"
    r"(?:CrossIndustry(?:Invoice|Document)|Invoice|CreditNote|StandardBusinessDocument)[\s>\[]"
)
_HTML = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)
_SAYS_NOTHING = ("", ".bin", ".dat", ".tmp")
_TABLES = ("csv", "tsv", "json", "jsonl", "conll")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*\]\s*$')
_MAIL_HEADER = re.compile(
    rb"^(mime-version: 1|message-id: <|received: (from|by) )", re.IGNORECASE | re.MULTILINE
)
_W3C = re.compile(rb'\s*\{\s*"@context"\s*:\s*"https?://www\.w3\.org/ns/anno')


def extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _packed(source: Source) -> str:
    names = [name.replace("\\", "/") for name in source.archive.namelist()]
    if "[Content_Types].xml" in names and any(name.startswith("word/document") for name in names):
        return "docx"
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise source.unusable("this kind of office file cannot be read. Save it as DOCX, XLSX or PDF.")
    return "zip"


def _is_email(head: bytes) -> bool:
    head = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")  # An editor may have saved it as UTF-16.
    return bool(re.match(rb"From |[\w-]+: ", head) and _MAIL_HEADER.search(re.split(rb"\r?\n\r?\n", head)[0]))


def _markup(source: Source) -> str:
    """The beginning of a file, with its tags legible whatever its encoding."""
    return source.head(1 << 18).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").decode("latin-1")


def may_be_e_invoice(source: Source) -> bool:
    """By the name of its root. Only its reader looks at the namespace."""
    return bool(_E_INVOICE.match(_markup(source)))


def _is_unnamed_e_invoice(source: Source) -> bool:
    return may_be_e_invoice(source) and bool(re.search("urn:(oasis|un:unece|ferd):", _markup(source)))


def _signed(head: bytes) -> str | None:
    return next((format.name for format in FORMATS.values() if head.startswith(format.signatures)), None)


def detect_by_content(source: Source) -> str | None:
    """For an attachment, whose name may say nothing. None unless its first bytes show what it is."""
    head, end = source.head(1024), extension(source.name)
    signed = _signed(head)
    if end not in BY_EXTENSION and _is_unnamed_e_invoice(source):
        return "einvoice"
    if signed != "zip" or end in BY_EXTENSION:
        return signed or ("email" if _is_email(head) and end in _SAYS_NOTHING else None)
    try:
        packed = _packed(source)
    except UnusableFile:
        return None
    # Many programs save their own files as zips.
    return packed if packed != "zip" or end in _SAYS_NOTHING else None


def detect(source: Source) -> str:
    """Uploaded, each row of a table is a document. Attached to an email, the file is one text."""
    format = _detect(source)
    return "text" if source.attachment_depth and format in _TABLES else format


def _detect(source: Source) -> str:
    head, named = source.head(1024), BY_EXTENSION.get(extension(source.name))
    if signed := _signed(head):
        return _packed(source) if signed == "zip" else signed
    if head.startswith(COMPOUND_FILE):
        if "msg" in (named, source.options.format):
            return "msg"
        raise source.unusable(
            "this is an encrypted or old Office file. Save it as DOCX or XLSX, with no password."
        )
    if head.startswith((b"{\\rtf", b"\x1f\x8b")):
        raise source.unusable("RTF and gzip cannot be read. Save it as DOCX or text, or unpack it.")
    chosen = source.options.format if source.options.format != "zip" else None
    if (chosen or named) in ("docx", "xlsx", "zip"):
        raise source.unusable(
            f"the content is not {(chosen or named or '').upper()}. Check its name, or save it again."
        )
    if not chosen and _W3C.match(head):
        raise source.unusable("W3C Web Annotation does not hold the documents' text, so it cannot be read.")
    if (chosen or named) in ("email", "msg") or (not (chosen or named) and _is_email(head)):
        return "email"  # Other programs than Outlook also name their messages .msg.
    if not chosen and named == "einvoice" and _HTML.match(_markup(source)) and not source.is_member:
        return "html"
    if (chosen or named) == "einvoice" or (not (chosen or named) and _is_unnamed_e_invoice(source)):
        return "einvoice"
    if not ((expected := chosen or named) and FORMATS[expected].signatures):
        source.check_is_text()
    if expected and (chosen or named not in ("text", "csv", "tsv")):
        return expected
    sample = source.sample()
    if _JSON.match(sample) and (named != "text" or re.search(r'"text"\s*:', sample)):
        return "json"
    if named in ("csv", "tsv"):
        return (
            "conll" if not tables.recognises(sample, source.options) and conll.recognises(sample) else named
        )
    if conll.recognises(sample):
        return "conll"
    if named is None and _HTML.match(sample):
        return "html"
    if (named is None or source.options.text_column) and tables.recognises(sample, source.options):
        return "csv"
    if not source.attachment_depth and tables.is_tabbed(sample, source.options):
        source.note("the file was read as a table. To read it as one document, use --from text.")
        return "tsv"
    return "text"
