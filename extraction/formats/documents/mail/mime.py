"""Email as the internet carries it: headers, and a tree of MIME parts."""

import binascii
import codecs
import re
from contextlib import suppress
from email import errors, policy
from email.message import EmailMessage
from email.parser import BytesParser
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

from extraction.formats import limits
from extraction.formats.documents import html
from extraction.formats.documents.mail import charsets, damage
from extraction.formats.documents.mail.message import (
    ENCRYPTED,
    HEADERS,
    Alternatives,
    Attachment,
    Body,
    Mail,
    Text,
    too_many_parts,
)
from extraction.formats.source import Source

_LONGEST_HEADER = 10_000  # Parsing a header takes time that grows faster than its length.
# These hold nothing that the sender wrote: signatures, and a Mac's notes about a file.
_NO_CONTENT = (
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
    "application/pgp-signature",
    "application/applefile",
)
PLAIN_TYPES = (
    "text/plain",
    "text/rfc822-headers",
    "message/delivery-status",
    "message/disposition-notification",
    "message/feedback-report",
)
_ELSEWHERE = ("message/partial", "message/external-body")
# Programs leave out the quotes that these need, and Python's parser then stops at a space or an equals sign.
_UNQUOTED = re.compile(
    r'(;\s*(?:boundary|name|filename)=)([^";\s](?:[^";]*[^";\s])?)(?=\s*(?:;|$))', re.IGNORECASE
)
_LATER_HEADER = re.compile("^content-(type|transfer-encoding):", re.IGNORECASE | re.MULTILINE)
_WORD_CHARSET = re.compile(r"(?<==\?)[\w-]+(?=\?[BbQq]\?)")  # As in "=?iso-8859-1?Q?".
_QUOTE_MARKS = re.compile(r">++(?: >++(?= |$))*")
_NOT_BASE64 = re.compile(rb"^(?![ \t]*+[A-Za-z0-9+/=]*+[ \t\r]*+$|[A-Za-z0-9+/]{20})", re.MULTILINE)
_HALF_AN_ESCAPE = re.compile(rb"=[0-9A-F]")
_OUTSIDE_BASE64 = bytes(byte for byte in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([byte])))

_CUT_SHORT = "The email was cut short, so its end is missing."
_DAMAGED_PART = "A part of it is damaged or was cut short, so some of that part is missing."


class _Part(EmailMessage):
    """The parser would take an attached message apart before it is decoded, so it is shown as plain bytes."""

    @property
    def media_type(self) -> str:
        return super().get_content_type().split()[0]  # Some programs forget the semicolon after it.

    def get_content_type(self) -> str:
        return "application/octet-stream" if self.media_type.startswith("message/") else self.media_type


def parse(source: Source, data: bytes, is_cut: bool = False) -> Mail:
    """`is_cut` says that the file which held the email is known to be too short."""
    parts = count()

    def new_part(policy: Any) -> _Part:
        if next(parts) > limits.MAX_MAIL_PARTS:
            raise too_many_parts(source)
        return _Part(policy)

    rules = policy.default.clone(message_factory=new_part, header_factory=_header)
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    try:
        message = BytesParser(policy=rules).parsebytes(data)
        if not (source.attachment_depth or any(name in message for name in (*HEADERS, "content-type"))):
            raise source.unusable(
                "this is not an email: it has no headers. To read it as text, use --from text."
            )
        mail = Mail(_headers(message))
        mail.body = _body(message, mail, is_cut)
        match mail.body:
            # With no closing boundary to miss, only the markup can show that the end is missing.
            case [Text(page, is_html=True)] if not message.is_multipart() and damage.is_unfinished(page):
                mail.body = [Text(page, is_html=True, is_cut=True)]
                is_cut = True
        if is_cut:
            mail.omissions.append(_CUT_SHORT)
    except RecursionError:
        raise too_many_parts(source) from None
    return mail


def subject(data: bytes) -> str:
    """That of an email which is not parsed yet."""
    parser = BytesParser(policy=policy.default.clone(header_factory=_header))
    return str(parser.parsebytes(data[: 1 << 18].lstrip(), headersonly=True).get("subject", "")).strip()


def _header(name: str, value: str) -> Any:
    value = value[:_LONGEST_HEADER].strip()
    if name.lower() != "content-type" and not value.isascii():  # A boundary has to keep its bytes.
        value = charsets.decode(value.encode("utf-8", "surrogateescape"), "us-ascii")
    value = _WORD_CHARSET.sub(lambda label: charsets.codec(label[0]), value)
    if name.lower() in ("content-type", "content-disposition"):
        value = _UNQUOTED.sub(r'\1"\2"', value)
    try:
        return policy.default.header_factory(name, value)
    except Exception:  # The parsers of addresses and ids fail in many ways on a malformed one.
        return policy.default.header_factory("comments", value)


def _headers(message: EmailMessage) -> dict[str, str]:
    headers = {name: ", ".join(map(str, message.get_all(name, ()))).strip() for name in HEADERS}
    with suppress(ValueError, OverflowError):
        headers["date"] = parsedate_to_datetime(headers["date"]).isoformat()
    return {name: value for name, value in headers.items() if value}


def _body(part: Any, mail: Mail, is_cut: bool) -> Body:
    """Return what a part adds to the body. Its attachments, and what could not be read, go to `mail`."""
    kind = part.media_type
    if _has_defect(part, errors.MissingHeaderBodySeparatorDefect) and _LATER_HEADER.search(
        str(part.get_payload())
    ):
        mail.omissions.append("Its headers are damaged, so some of it may not have been decoded.")
    if kind == "multipart/encrypted":
        mail.omissions.append(ENCRYPTED)
    elif kind in _ELSEWHERE:
        mail.omissions.append("A part of it was sent in other emails, or is kept on a server.")
    elif part.is_multipart():
        return _multipart(part, mail)
    elif kind not in _NO_CONTENT:
        return _leaf(part, mail, is_cut)
    return []


def _has_defect(part: Any, kind: type[errors.MessageDefect]) -> bool:
    return any(isinstance(defect, kind) for defect in part.defects)


def _multipart(part: Any, mail: Mail) -> Body:
    is_cut = _has_defect(part, errors.CloseBoundaryNotFoundDefect)
    if is_cut:
        mail.omissions.append(_CUT_SHORT)
    # Nearly every preamble is a word to programs that know no MIME, and has no figure.
    if re.search(r"\d", part.preamble or "") or re.search(r"\w", part.epilogue or ""):
        mail.notes.append("Text before or after its parts, which mail programs do not show, was left out.")
    parts = part.get_payload()
    bodies = [_body(inner, mail, is_cut and inner is parts[-1]) for inner in parts]
    if part.media_type == "multipart/alternative":
        return [Alternatives(bodies)]
    return [piece for body in bodies for piece in body]


def _leaf(part: Any, mail: Mail, is_cut: bool) -> Body:
    kind, name, charset = part.media_type, part.get_filename() or "", part.get_content_charset("")
    named = re.search(r"[\w-]+", str(part.get("content-transfer-encoding", "")))
    encoding = named[0].lower() if named else ""
    data, is_whole = _content(part, encoding, mail)
    if not is_whole:
        mail.omissions.append(_DAMAGED_PART)
        is_cut = True
    if charsets.codec(charset).startswith("utf-16") and encoding != "base64" and b"\0" not in data:
        charset = "utf-8"  # The label is that of the whole file, which is no longer in UTF-16.
    is_attached = part.get_content_disposition() == "attachment"
    if kind.startswith("multipart/"):
        mail.omissions.append("Its parts could not be told apart, so they were read as one plain text.")
    elif name or is_attached or kind not in (*PLAIN_TYPES, "text/html"):
        inline = not is_attached and ("content-id" in part or "content-location" in part)
        mail.attachments.append(Attachment(name, data, kind, charset, inline, is_cut))
        return []
    if kind == "text/html" and charset in ("", "us-ascii"):
        charset = html.named_charset(data).lower().replace("utf-16", "utf-8")  # It was legible as ASCII.
    text = charsets.decode(data, charset or "us-ascii")
    if kind == "text/html":
        return [Text(text, is_html=True, is_cut=is_cut)]
    if str(part.get_param("format", "")).lower() == "flowed":
        text = _unflowed(text, str(part.get_param("delsp", "")).lower() == "yes")
    return [Text(text, is_cut=is_cut)]


def _content(part: Any, encoding: str, mail: Mail) -> tuple[bytes, bool]:
    """A part's bytes, and whether they are whole. Python's own decoding stops at base64's first padding."""
    if "uue" not in encoding:
        del part["content-transfer-encoding"]
    data: bytes = part.get_payload(decode=True) or b""
    if encoding == "base64":
        return _from_base64(data)
    if encoding == "quoted-printable":  # A server may add spaces after the sign that joins two lines.
        joined = re.sub(rb"=[ \t]++(?=\r?\n)", b"=", data)
        return binascii.a2b_qp(joined), not _HALF_AN_ESCAPE.fullmatch(joined[-2:])
    if encoding.startswith("x-") and "uue" not in encoding:
        mail.omissions.append("A part of it is in an unknown transfer encoding, and was read as it stands.")
    return data, True


def _from_base64(encoded: bytes) -> tuple[bytes, bool]:
    """Some programs encode a part in pieces, each with its own padding. A list may add a plain footer."""
    if stray := _NOT_BASE64.search(encoded):
        encoded = encoded[: stray.start()]
    data, is_whole = bytearray(), stray is None
    for piece in re.finditer(rb"([^=]+)(=?)", encoded.translate(None, _OUTSIDE_BASE64)):
        digits, padding = piece.groups()
        if len(digits) % 4 == 1:  # One digit is less than a byte.
            digits, is_whole = digits[:-1], False
        elif len(digits) % 4 and not padding:
            is_whole = False
        data += binascii.a2b_base64(digits + b"==")
    return bytes(data), is_whole


def _unflowed(text: str, deletes_space: bool) -> str:
    """In `format=flowed` (RFC 3676), a line that ends in a space goes on in the next, if quoted alike."""
    pieces: list[str] = []
    open_depth = None  # How deep the last line was quoted, if its paragraph goes on.
    for line in text.replace("\r\n", "\n").split("\n"):
        marks = quoted[0] if (quoted := _QUOTE_MARKS.match(line)) else ""
        depth, words = marks.count(">"), line[len(marks) :].removeprefix(" ")
        is_signature = words == "-- "
        if depth != open_depth or is_signature:
            pieces.append("\n" + (f"{marks} " if marks else ""))
        flows = words.endswith(" ") and not is_signature
        pieces.append(words[:-1] if flows and deletes_space else words)
        open_depth = depth if flows else None
    return "".join(pieces)[1:]
