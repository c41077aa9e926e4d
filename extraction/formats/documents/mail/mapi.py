"""An Outlook message as its properties ([MS-OXPROPS]), which both .msg files and winmail.dat hold."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from extraction.formats.documents.mail import charsets, rtf
from extraction.formats.documents.mail.message import Alternatives, Attachment, Body, Mail, Text

# The types of a value.
INTEGER, OBJECT, NARROW_TEXT, WIDE_TEXT, BINARY = 0x3, 0xD, 0x1E, 0x1F, 0x102

# The ids of properties.
CLASS, SUBJECT, BODY, DATA, FILENAME, TEXT_CODE_PAGE = 0x1A, 0x37, 0x1000, 0x3701, 0x3704, 0x3FFD
_SENT, _DELIVERED, _MESSAGE_ID, _IN_REPLY_TO = 0x39, 0xE06, 0x1035, 0x1042
_RTF, _HTML, _INTERNET_CODE_PAGE, _LOCALE = 0x1009, 0x1013, 0x3FDE, 0x3FF1
_SENDER, _SENDER_SMTP, _SENDER_ADDRESS = 0xC1A, 0x5D01, 0xC1F
_NAME, _SMTP, _ADDRESS, _RECIPIENT_TYPE = 0x3001, 0x39FE, 0x3003, 0xC15
_LONG_FILENAME, _MEDIA_TYPE, _CONTENT_ID = 0x3707, 0x370E, 0x3712
_SHOWN_RECIPIENTS = {"to": 0xE04, "cc": 0xE03, "bcc": 0xE02}  # In the order of their recipient types, from 1.

# Windows keeps narrow text in the code page of its script. For each: the code pages in which that script is
# sent, and the languages that use it. Any other uses 1252.
_SCRIPTS = {
    874: ((), (0x1E,)),
    932: ((20932, 50220, 50221, 50222, 51932), (0x11,)),
    936: ((51936, 52936, 54936), (0x804, 0x1004)),
    949: ((50225, 51949), (0x12,)),
    950: ((), (0x404, 0xC04, 0x1404)),
    1250: ((28592,), (0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24)),
    1251: ((20866, 21866, 28595), (0x02, 0x19, 0x22, 0x23, 0x2F, 0x3F, 0xC1A, 0x1C1A, 0x281A)),
    1253: ((28597,), (0x08,)),
    1254: ((28599,), (0x1F,)),
    1255: ((28598, 38598), (0x0D,)),
    1256: ((28596,), (0x01, 0x20, 0x29)),
    1257: ((28594, 28603), (0x25, 0x26, 0x27)),
    1258: ((), (0x2A,)),
}
_BY_INTERNET_CODE_PAGE = {sent: page for page, (pages, _) in _SCRIPTS.items() for sent in (page, *pages)}
_BY_LANGUAGE = {language: page for page, (_, languages) in _SCRIPTS.items() for language in languages}
_OTHER_ITEMS = ("ipm.appointment", "ipm.schedule", "ipm.contact", "ipm.distlist", "ipm.task", "ipm.activity")


@dataclass(slots=True)
class Properties:
    """Those of one message, recipient or attachment."""

    numbers: dict[int, int] = field(default_factory=dict)
    values: dict[tuple[int, int], bytes] = field(default_factory=dict)  # By id and type.
    recipients: "list[Properties]" = field(default_factory=list)
    attachments: "list[Properties]" = field(default_factory=list)
    message: "Properties | None" = None  # Of an attachment that is a message.

    def binary(self, id: int) -> bytes:
        return self.values.get((id, BINARY), b"")

    def text(self, charset: str, *ids: int) -> str:
        """The first of these that has a value."""
        for id in ids:
            if wide := self.values.get((id, WIDE_TEXT), b"").decode("utf-16-le", "replace").rstrip("\0"):
                return wide
            if narrow := self.values.get((id, NARROW_TEXT), b"").rstrip(b"\0"):
                return charsets.decode(narrow, charset)
        return ""


def to_mail(message: Properties, outer_code_page: int = 1252) -> Mail:
    code_page = _code_page(message) or outer_code_page
    charset = charsets.code_page(code_page)
    mail = Mail(_headers(message, charset))
    mail.body = [Alternatives(_forms(message, charset, mail))]
    if message.text(charset, CLASS).lower().startswith(_OTHER_ITEMS):
        mail.notes.append(
            "The fields of this appointment, contact or task were left out. Its notes were read."
        )
    for part in message.attachments:
        name = part.text(charset, _LONG_FILENAME, FILENAME, _NAME)
        if part.message:
            attached = to_mail(part.message, code_page)
            name = (name or attached.headers.get("subject", "message")).removesuffix(".msg")
            mail.attachments.append(Attachment(f"{name.replace('/', ' ')}.msg", attached))
        else:
            media_type = part.text(charset, _MEDIA_TYPE).partition(";")[0].strip().lower()
            inline = bool(part.text(charset, _CONTENT_ID))
            mail.attachments.append(Attachment(name, part.binary(DATA), media_type, inline=inline))
    return mail


def _code_page(message: Properties) -> int | None:
    """That of its narrow text. Older programs name only the code page it was sent in, or its language."""
    locale = message.numbers.get(_LOCALE, 0)
    return (
        message.numbers.get(TEXT_CODE_PAGE)
        or _BY_INTERNET_CODE_PAGE.get(message.numbers.get(_INTERNET_CODE_PAGE, 0))
        or _BY_LANGUAGE.get(locale)
        or _BY_LANGUAGE.get(locale & 0x3FF)
    )


def _forms(message: Properties, charset: str, mail: Mail) -> list[Body]:
    """The plain body, and the one that Outlook shows. It often keeps an HTML body only inside the RTF."""
    plain = message.text(charset, BODY)
    if html_bytes := message.binary(_HTML):
        sent_in = message.numbers.get(_INTERNET_CODE_PAGE)
        html = charsets.decode(html_bytes.rstrip(b"\0"), charsets.code_page(sent_in) if sent_in else charset)
    else:
        html = message.text(charset, _HTML)
    if not html and message.binary(_RTF):
        try:
            html = rtf.to_html(rtf.decompress(message.binary(_RTF)))
        except ValueError:
            mail.omissions.append("Its formatted body is damaged or too large, and could not be read.")
    return [[Text(plain)], [Text(html, is_html=True)]]


def _headers(message: Properties, charset: str) -> dict[str, str]:
    sender = message.text(charset, _SENDER), message.text(charset, _SENDER_SMTP, _SENDER_ADDRESS)
    headers = {"from": _address(*sender)}
    for kind, (name, shown) in enumerate(_SHOWN_RECIPIENTS.items(), 1):
        people = (one for one in message.recipients if one.numbers.get(_RECIPIENT_TYPE, 1) & 0xF == kind)
        addresses = (_address(one.text(charset, _NAME), one.text(charset, _SMTP, _ADDRESS)) for one in people)
        headers[name] = ", ".join(addresses) or message.text(charset, shown)
    if ticks := message.numbers.get(_SENT) or message.numbers.get(_DELIVERED):
        with suppress(OverflowError):
            sent = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7)
            headers["date"] = sent.isoformat()
    for name, id in (("subject", SUBJECT), ("message-id", _MESSAGE_ID), ("in-reply-to", _IN_REPLY_TO)):
        headers[name] = message.text(charset, id)
    return {name: value for name, value in headers.items() if value}


def _address(name: str, address: str) -> str:
    """Inside one organisation, Exchange gives a directory path for an address. It is left out."""
    if "@" not in address:
        return name
    return f"{name} <{address}>" if name and name != address else address
