"""Outlook's .msg files, as [MS-OXMSG] lays them out: a folder of properties in a compound file."""

import struct
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from io import SEEK_END

import olefile

from extraction.formats import limits
from extraction.formats.documents import mail
from extraction.formats.documents.mail import Attachment, Body, Mail
from extraction.formats.problems import UnusableFile
from extraction.formats.source import Items, Source

# Property ids, from [MS-OXPROPS].
_SUBJECT, _SENT, _DELIVERED, _MESSAGE_ID, _IN_REPLY_TO = 0x37, 0x39, 0xE06, 0x1035, 0x1042
_BODY, _RTF, _HTML, _TEXT_CODE_PAGE, _HTML_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FFD, 0x3FDE
_SENDER, _SENDER_SMTP, _SENDER_ADDRESS = 0xC1A, 0x5D01, 0xC1F
_NAME, _SMTP, _ADDRESS, _RECIPIENT_TYPE = 0x3001, 0x39FE, 0x3003, 0xC15
_DATA, _LONG_FILENAME, _FILENAME, _CONTENT_ID = 0x3701, 0x3707, 0x3704, 0x3712
_SHOWN_RECIPIENTS = {"to": 0xE04, "cc": 0xE03, "bcc": 0xE02}  # In the order of their recipient types, from 1.

_NUMBERS = "__properties_version1.0"
_ATTACHED_MESSAGE = "__substg1.0_3701000D"
# The bytes before the first property: of the file's message, an attached one, and any other folder.
_TOP_HEADER, _INNER_HEADER, _PART_HEADER = 32, 24, 8
_CODE_PAGES = {20127: "ascii", 28591: "cp1252", 28592: "iso8859-2", 28605: "iso8859-15", 50220: "iso2022-jp"}

Path = tuple[str, ...]


class _Compound:
    """The file's streams by folder. It gives out no more bytes than the file has, however they are linked."""

    def __init__(self, source: Source, size: int) -> None:
        self._file, self._left = olefile.OleFileIO(source.file), size
        self.streams: dict[Path, set[str]] = defaultdict(set)
        self.folders: dict[Path, set[str]] = defaultdict(set)
        for *folder, name in self._file.listdir():
            self.streams[tuple(folder)].add(name)
            if folder:
                self.folders[tuple(folder[:-1])].add(folder[-1])

    def read(self, folder: Path, name: str) -> bytes:
        if name not in self.streams[folder]:
            return b""
        self._left -= self._file.get_size([*folder, name])
        if self._left < 0:
            raise OSError("Its streams overlap.")
        data: bytes = self._file.openstream([*folder, name]).read()
        return data


class _Properties:
    """Those of one message, recipient or attachment."""

    def __init__(self, file: _Compound, folder: Path, header: int, code_page: int = 1252) -> None:
        self.file, self.folder = file, folder
        table = file.read(folder, _NUMBERS)[header:]
        rows = struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16])
        self.numbers = {id: value & 0xFFFFFFFF if kind == 3 else value for kind, id, value in rows}
        self.code_page = self.numbers.get(_TEXT_CODE_PAGE, code_page)

    def binary(self, id: int, kind: int = 0x102) -> bytes:
        return self.file.read(self.folder, f"__substg1.0_{id:04X}{kind:04X}")

    def text(self, *ids: int) -> str:
        """The first of these that has a value."""
        for id in ids:
            wide = self.binary(id, 0x1F).decode("utf-16-le", "replace")
            if value := (wide or _decoded(self.binary(id, 0x1E), self.code_page)).rstrip("\0"):
                return value
        return ""

    def parts(self, prefix: str) -> list["_Properties"]:
        names = sorted(name for name in self.file.folders[self.folder] if name.startswith(prefix))
        return [_Properties(self.file, (*self.folder, name), _PART_HEADER, self.code_page) for name in names]


def read(source: Source) -> Items:
    size = source.file.seek(0, SEEK_END)
    mail.check_size(source, size)
    source.file.seek(0)
    try:
        file = _Compound(source, size)
        if not any(name.startswith("__substg1.0_") for name in file.streams[()]):
            raise source.unusable("this is not an Outlook message. Check its name, or save it again.")
        if sum("__attach_" in folder[-1] for folder in file.streams if folder) > limits.MAX_MAIL_PARTS:
            raise mail.too_many_parts(source)
        found = _mail(_Properties(file, (), _TOP_HEADER))
    except UnusableFile:
        raise
    except Exception:  # The library fails in many ways on a damaged file.
        raise source.unusable(
            "the message is damaged or was cut short. Save it from Outlook again."
        ) from None
    yield from mail.documents_of(source, found)


def _mail(message: _Properties) -> Mail:
    html = _decoded(message.binary(_HTML), message.numbers.get(_HTML_CODE_PAGE, 65001)) or message.text(_HTML)
    body = Body(message.text(_BODY), html)
    found = Mail(_headers(message), [body])
    if not (body.plain.strip() or body.html) and message.binary(_RTF):
        found.omissions.append("Any text that it has is in RTF, which is not read. Save the email as .eml.")
    for part in message.parts("__attach_"):
        name = part.text(_LONG_FILENAME, _FILENAME, _NAME)
        inner = (*part.folder, _ATTACHED_MESSAGE)
        if _NUMBERS in part.file.streams[inner]:
            attached = _mail(_Properties(part.file, inner, _INNER_HEADER, message.code_page))
            name = (name or attached.headers.get("subject", "message")).removesuffix(".msg")
            found.attachments.append(Attachment(f"{name.replace('/', ' ')}.msg", attached))
        else:
            found.attachments.append(Attachment(name, part.binary(_DATA), bool(part.text(_CONTENT_ID))))
    return found


def _headers(message: _Properties) -> dict[str, str]:
    headers = {"from": _address(message.text(_SENDER), message.text(_SENDER_SMTP, _SENDER_ADDRESS))}
    recipients = message.parts("__recip_")
    for kind, (name, shown) in enumerate(_SHOWN_RECIPIENTS.items(), 1):
        people = (one for one in recipients if one.numbers.get(_RECIPIENT_TYPE, 1) & 0xF == kind)
        listed = ", ".join(_address(one.text(_NAME), one.text(_SMTP, _ADDRESS)) for one in people)
        headers[name] = listed or message.text(shown)
    if ticks := message.numbers.get(_SENT) or message.numbers.get(_DELIVERED):
        with suppress(OverflowError):
            headers["date"] = (
                datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7)
            ).isoformat()
    for name, id in (("subject", _SUBJECT), ("message-id", _MESSAGE_ID), ("in-reply-to", _IN_REPLY_TO)):
        headers[name] = message.text(id)
    return {name: value for name, value in headers.items() if value}


def _address(name: str, address: str) -> str:
    """Inside one organisation, Exchange gives a directory path for an address. It is left out."""
    if "@" not in address:
        return name
    return f"{name} <{address}>" if name and name != address else address


def _decoded(data: bytes, code_page: int) -> str:
    try:
        return data.decode(_CODE_PAGES.get(code_page, f"cp{code_page}"), "replace")
    except LookupError:
        return data.decode("utf-8", "replace")
