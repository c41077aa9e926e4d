"""An email as documents: one for its body, and one for each attachment, which names its parent."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from extraction.formats import limits
from extraction.formats.assembly import build
from extraction.formats.detection import extension
from extraction.formats.members import unknown_kind
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.registry import BY_EXTENSION
from extraction.formats.source import Items, Source
from extraction.spans import LEFT_OUT, Document, Doubt, Issue

HEADERS = ("from", "to", "cc", "bcc", "reply-to", "date", "subject", "message-id", "in-reply-to")

_LOGO_PIXELS = 100_000  # A smaller picture inside a body is taken for a logo.
_LISTS = ("csv", "tsv", "json")  # Uploaded, each row is a document. Attached, the file is one.
_UNDECODED = "Some bytes here are not in the character set that the email names."


@dataclass(frozen=True, slots=True)
class Body:
    """A part of what the sender wrote, in either form or both."""

    plain: str = ""
    html: str = ""


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    content: "bytes | Mail"
    inline: bool = False  # It is shown inside the body.


@dataclass(slots=True)
class Mail:
    headers: dict[str, str]  # Those of HEADERS that it has.
    bodies: list[Body] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)  # What could not be read, in sentences.


def too_many_parts(source: Source) -> UnusableFile:
    return source.unusable(f"the email has more than the limit of {limits.MAX_MAIL_PARTS:,} parts.")


def check_size(source: Source, size: int) -> None:
    if size > limits.MAX_MAIL_BYTES:
        limit = f"{limits.MAX_MAIL_BYTES:,}"
        raise source.unusable(f"the email is larger than the limit of {limit} bytes. Save its attachments.")


def documents_of(source: Source, mail: Mail) -> Items:
    yield _letter(source, mail)
    taken: set[str] = set()
    for attachment in mail.attachments:
        name = _unique(attachment.name, taken)
        content = io.BytesIO(attachment.content if isinstance(attachment.content, bytes) else b"")
        inner = source.attached(content, name)
        try:
            for item in _attached(inner, attachment):
                yield _as_child(item, source, inner) if isinstance(item, Document) else item
        except UnusableFile as error:
            yield error.problem


def _letter(source: Source, mail: Mail) -> Document | FileProblem:
    """The body. An email with none has its subject for a text, so that its attachments have a parent."""
    text, doubts = "", []
    issues = [Issue(LEFT_OUT, omission) for omission in mail.omissions]
    for part in (_shown(source, body) for body in mail.bodies):
        if part.text:
            text += "\n\n" * bool(text)
            doubts += [Doubt(len(text) + d.start, len(text) + d.end, d.reason) for d in part.doubts]
            text += part.text
            issues += part.issues
    text = text or mail.headers.get("subject", "")
    if not text:
        cause = " ".join(["the email has no text of its own.", *mail.omissions])
        return FileProblem(source.name, None, cause, refused=bool(mail.omissions or not mail.attachments))
    doubts += [Doubt(*run.span(), _UNDECODED) for run in re.finditer("\ufffd+", text)][: limits.MAX_SPANS]
    meta = {name.replace("-", "_"): value for name, value in mail.headers.items()}
    document = build(source, {"id": source.id, "text": text, "meta": meta})
    if isinstance(document, FileProblem):
        return document
    return replace(document, doubts=tuple(doubts), issues=tuple(issues), escalated=bool(mail.omissions))


def _shown(source: Source, body: Body) -> Document:
    """The plain form, unless it is missing or only points to the HTML one."""
    plain = Document(body.plain.replace("\r\n", "\n").strip())
    if not body.html:
        return plain
    page = source.attached(io.BytesIO(body.html.encode(errors="replace")), "body.html")
    page.options = replace(page.options, format="html", encoding="utf-8")
    try:
        rich = next((item for item in source.read_inner(page) if isinstance(item, Document)), plain)
    except UnusableFile:
        if plain.text or len(body.html) < limits.MAX_DOCUMENT_CHARACTERS:  # It shows no text.
            return plain
        raise
    return rich if len(rich.text.split()) > 2 * len(plain.text.split()) else plain


def _attached(source: Source, attachment: Attachment) -> Iterator[Document | FileProblem]:
    if source.attachment_depth > limits.MAX_ATTACHMENT_DEPTH:
        depth = limits.MAX_ATTACHMENT_DEPTH
        raise source.unusable(f"attachments are nested more than {depth} deep. Save this one by itself.")
    kind = BY_EXTENSION.get(extension(source.name))
    if isinstance(attachment.content, Mail):
        yield from documents_of(source, attachment.content)
    elif kind is None:
        yield unknown_kind(source.name)
    elif kind == "image" and attachment.inline and _is_logo(source):
        yield FileProblem(source.name, None, "this small picture in the body was not read.", refused=False)
    else:
        source.options = replace(source.options, format="text" if kind in _LISTS else None)
        yield from source.read_inner(source)


def _is_logo(source: Source) -> bool:
    from extraction.formats.documents.images import typed_pages

    size = typed_pages(source)[0].layout
    return size.width * size.height < _LOGO_PIXELS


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
