"""Email as the internet carries it: one message in an .eml file, or many in an .mbox."""

import hashlib
import io
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from email import errors, policy
from email.message import EmailMessage, Message
from email.parser import BytesParser
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

from extraction.formats import limits
from extraction.formats.detection import extension
from extraction.formats.documents import mail
from extraction.formats.documents.mail import Attachment, Body, Mail
from extraction.formats.problems import UnusableFile
from extraction.formats.registry import BY_EXTENSION
from extraction.formats.source import Items, Source

_SEPARATOR = re.compile(rb"From \S* .*\d\d?:\d\d.*\d{4}")  # The line before each message of a mailbox.
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_LONGEST_HEADER = 10_000  # Parsing a header takes time that grows faster than its length.
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_SEALED = ("application/pkcs7-mime", "application/x-pkcs7-mime", "multipart/encrypted")
# Mail programs name the narrow character set, and write the wide one.
_WIDER = {"us-ascii": "utf-8", "iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}


def read(source: Source) -> Items:
    if not _SEPARATOR.match(source.head(1024)) or extension(source.name) == ".eml":
        mail.check_size(source, source.file.seek(0, io.SEEK_END))
        yield from mail.documents_of(source, _parsed(source, source.head(limits.MAX_MAIL_BYTES)))
        return
    for number, data in enumerate(_messages(source), 1):
        # Not its number: that changes from one export of a mailbox to the next.
        digest = hashlib.sha256(data.partition(b"\n")[2].rstrip()).hexdigest()
        message = copy(source)
        message.name, message.id = f"{source.name}/message {number}", f"{source.id}/{digest[:12]}"
        try:
            mail.check_size(message, len(data))
            yield from mail.documents_of(message, _parsed(message, _QUOTED_FROM.sub(rb"\1", data)))
        except UnusableFile as error:
            yield error.problem


def _messages(source: Source) -> Iterator[bytes]:
    """Each message of a mailbox. One that is too large comes cut short, just past the limit."""
    source.file.seek(0)
    data = bytearray()
    while line := source.file.readline(1 << 20):
        if data and line.startswith(b"From ") and _SEPARATOR.match(line[:200]):
            yield bytes(data)
            data.clear()
        if len(data) <= limits.MAX_MAIL_BYTES:
            data += line
    yield bytes(data)


def _parsed(source: Source, data: bytes) -> Mail:
    parts = count()

    def new_part(policy: Any) -> EmailMessage:
        if next(parts) > limits.MAX_MAIL_PARTS:
            raise mail.too_many_parts(source)
        return EmailMessage(policy)

    rules = policy.default.clone(message_factory=new_part, header_factory=_header)
    try:
        message = BytesParser(policy=rules).parsebytes(_as_sent(data))
        if not any(name in message for name in (*mail.HEADERS, "content-type")):
            raise source.unusable(
                "this is not an email: it has no headers. To read it as text, use --from text."
            )
        return _mail(message)
    except RecursionError:
        raise mail.too_many_parts(source) from None


def _as_sent(data: bytes) -> bytes:
    """Without what an editor adds when it saves an email: a byte order mark, UTF-16 or blank lines."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = data.decode("utf-16", "replace").encode()
    return data.removeprefix(b"\xef\xbb\xbf").lstrip()


def _header(name: str, value: str) -> Any:
    try:
        return policy.default.header_factory(name, value[:_LONGEST_HEADER])
    except Exception:  # The parsers of addresses and ids fail in many ways on a malformed one.
        return policy.default.header_factory("comments", value[:_LONGEST_HEADER])


def _mail(message: Message) -> Mail:
    headers = {name: ", ".join(map(str, message.get_all(name, ()))).strip() for name in mail.HEADERS}
    with suppress(ValueError, OverflowError):
        headers["date"] = parsedate_to_datetime(headers["date"]).isoformat()
    found = Mail({name: value for name, value in headers.items() if value})
    _gather(message, found)
    return found


def _gather(part: Any, found: Mail) -> None:
    """Add a part, and the parts in it, to the email's bodies or attachments."""
    kind = part.get_content_type()
    if kind in _SEALED:
        found.omissions.append(
            "It is encrypted or sealed. Open it in a mail program, and save it from there."
        )
    elif kind == "message/rfc822" and part.is_multipart():
        inner = _mail(part.get_payload(0))
        name = part.get_filename() or f"{inner.headers.get('subject', 'message').replace('/', ' ')}.eml"
        found.attachments.append(Attachment(name, inner))
    elif kind == "multipart/alternative" and part.is_multipart():
        forms = Mail({}, [], found.attachments, found.omissions)
        for inner_part in part.get_payload():
            _gather(inner_part, forms)
        plain = "\n\n".join(body.plain for body in forms.bodies if body.plain)
        found.bodies.append(Body(plain, "".join(body.html for body in forms.bodies)))
    elif part.is_multipart():
        if any(isinstance(defect, errors.CloseBoundaryNotFoundDefect) for defect in part.defects):
            found.omissions.append("The email was cut short, so its end is missing.")
        for inner_part in part.get_payload():
            _gather(inner_part, found)
    elif kind not in _SIGNATURES:
        _gather_leaf(part, found)


def _gather_leaf(part: Any, found: Mail) -> None:
    kind, name, data = part.get_content_type(), part.get_filename(), part.get_payload(decode=True) or b""
    attached = part.get_content_disposition() == "attachment"
    if kind == "text/html" and not (name or attached):
        found.bodies.append(Body(html=_text(part, data)))
    elif (kind == "text/plain" or kind.startswith("multipart/")) and not (name or attached):
        found.bodies.append(Body(_unwrapped(part, _text(part, data))))
    else:
        name = name or "attachment"
        if not extension(name)[1:].isalpha() and extension(name) not in BY_EXTENSION:
            name += mimetypes.guess_extension(kind) or ""
        if kind == "text/plain" and part.get_content_charset("us-ascii") != "us-ascii":
            data = _text(part, data).encode()  # Outside the email, nothing would name its character set.
        found.attachments.append(Attachment(name, data, "content-id" in part and not attached))


def _text(part: Message, data: bytes) -> str:
    charset = part.get_content_charset("us-ascii")
    try:
        return data.decode(_WIDER.get(charset, charset), "replace")
    except (LookupError, ValueError):
        return data.decode("utf-8", "replace")


def _unwrapped(part: Message, text: str) -> str:
    """Text in `format=flowed` (RFC 3676) has a space before each line end that only wraps a paragraph."""
    if str(part.get_param("format", "")).lower() != "flowed":
        return text
    text = re.sub(r"(?m)^ ", "", text.replace("\r\n", "\n"))
    space = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
    return re.sub(r"(?m)(?<!^--) \n(?=[^>\n])", space, text)
