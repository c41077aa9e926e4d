"""An email as documents: one for its body, and one for each attachment, which names its parent."""

import io
import mimetypes
import re
from dataclasses import replace

from extraction.errors import EngineError
from extraction.formats import limits
from extraction.formats.detection import detect_by_content, extension
from extraction.formats.documents.mail import charsets, damage, mime
from extraction.formats.documents.mail.body import document_of
from extraction.formats.documents.mail.message import Attachment, Mail
from extraction.formats.documents.mail.wrappers import unwrapped
from extraction.formats.members import unknown_kind
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.registry import BY_EXTENSION, SIGNATURES
from extraction.formats.source import Items, Source
from extraction.spans import Document

_LARGEST_INLINE_LOGO, _LARGEST_ATTACHED_LOGO = 4_000_000, 1_100_000  # In pixels.
# The format of an attachment whose name does not say.
_BY_MEDIA_TYPE = {
    "message/rfc822": "email",
    "message/global": "email",
    "application/vnd.ms-outlook": "msg",
    "text/html": "html",
    **dict.fromkeys((*mime.PLAIN_TYPES, "text/csv"), "text"),
}


def documents_of(source: Source, mail: Mail) -> Items:
    mail = unwrapped(source, mail)
    yield document_of(source, mail)
    taken: set[str] = set()
    for attachment in mail.attachments:
        inner = source.attached(io.BytesIO(_bytes(attachment)), _unique(_name(attachment), taken))
        try:
            for item in _attached(inner, attachment):
                if isinstance(item, Document):
                    yield _as_child(_with_doubts(item, attachment), source, inner)
                else:
                    yield item
        except UnusableFile as error:
            yield error.problem


def _name(attachment: Attachment) -> str:
    name, kind = attachment.name, attachment.media_type
    if _BY_MEDIA_TYPE.get(kind) == "email" and isinstance(attachment.content, bytes):
        return name or f"{mime.subject(attachment.content).replace('/', ' ') or 'message'}.eml"
    name = name or "attachment"
    if not extension(name)[1:].isalpha() and extension(name) not in BY_EXTENSION:
        name += mimetypes.guess_extension(kind) or ""
    return name


def _bytes(attachment: Attachment) -> bytes:
    """Text comes as UTF-8, since outside the email nothing would name its character set."""
    if isinstance(attachment.content, Mail):
        return b""
    if attachment.media_type == "text/html" and attachment.charset == "us-ascii":
        return attachment.content  # The label is only a default, and the page names its own.
    if attachment.media_type.startswith("text/") and attachment.charset:
        text = charsets.decode(attachment.content, attachment.charset)
        # A file that is not what its label says is left as it is, for its reader to judge.
        if "\ufffd" not in text and not attachment.content.startswith(SIGNATURES):
            return text.encode(errors="replace")
    return attachment.content


def _attached(source: Source, attachment: Attachment) -> Items:
    if source.attachment_depth > limits.MAX_ATTACHMENT_DEPTH:
        depth = limits.MAX_ATTACHMENT_DEPTH
        raise source.unusable(f"attachments are nested more than {depth} deep. Save this one by itself.")
    if isinstance(attachment.content, Mail):
        yield from documents_of(source, attachment.content)
    elif not attachment.content:
        message = "the email holds no file for this attachment. It is empty, a link or an embedded object."
        yield FileProblem(source.name, None, message, refused=False, skipped=True)
    elif (format := _format(source, attachment)) is None:
        yield unknown_kind(source.name)
    elif format == "image" and _is_logo(source, attachment):
        message = "this picture has no figures and no more words than a logo, so it was left out."
        yield FileProblem(source.name, None, message, refused=False)
    else:
        if format != BY_EXTENSION.get(extension(source.name)):
            source.options = replace(source.options, format=format)
        yield from source.read_inner(source)


def _format(source: Source, attachment: Attachment) -> str | None:
    """By its first bytes, then its name, then the type that the email gives it."""
    named, declared = BY_EXTENSION.get(extension(source.name)), _BY_MEDIA_TYPE.get(attachment.media_type)
    if declared == "email":  # Its name is its subject, which may end in anything.
        named = None
    found = detect_by_content(source)
    if found == "email" and declared == "text":  # A report on an email quotes its headers.
        return declared
    return found or named or declared


def _is_logo(source: Source, attachment: Attachment) -> bool:
    from extraction.formats.documents import logos

    largest = _LARGEST_INLINE_LOGO if attachment.inline else _LARGEST_ATTACHED_LOGO
    try:
        return logos.is_within(source, largest) and logos.unless_a_logo(source) is None
    except EngineError as error:  # There is no OCR on this machine, and the rest of the email needs none.
        raise source.unusable(str(error)) from None


def _with_doubts(document: Document, attachment: Attachment) -> Document:
    """Add what only the email knows: that the file was cut short, or was decoded by its label."""
    if attachment.is_cut:
        document = damage.doubt_last_line(document)
    if attachment.media_type.startswith("text/") and attachment.charset:
        document = damage.doubt_garbled_lines(document)
    return document


def _as_child(document: Document, parent: Source, attachment: Source) -> Document:
    if document.id and document.id != attachment.id and not document.id.startswith(f"{attachment.id}/"):
        document = replace(document, id=f"{attachment.id}/{document.id}")  # It comes from a zip or a table.
        if "parent" in document.meta:
            return replace(
                document, meta={**document.meta, "parent": f"{attachment.id}/{document.meta['parent']}"}
            )
    return replace(document, meta={"parent": parent.id, **document.meta})


def _unique(name: str, taken: set[str]) -> str:
    """A short name with no folder in it, which no earlier attachment of the email has."""
    name = " ".join(re.split(r"[/\\]", name)[-1].split()) or "attachment"
    end = extension(name)[:10]
    stem = name[: len(name) - len(end)][:80]
    end, count = name[len(name) - len(end) :], 1
    while (name := f"{stem} ({count}){end}" if count > 1 else stem + end) in taken:
        count += 1
    taken.add(name)
    return name
