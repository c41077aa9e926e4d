"""Outlook's winmail.dat, as [MS-OXTNEF] lays it out: a row of attributes, some of which list properties."""

import struct
from collections.abc import Iterator
from itertools import count

from extraction.formats import limits
from extraction.formats.documents.mail import mapi
from extraction.formats.documents.mail.message import Mail, too_many_parts
from extraction.formats.registry import TNEF
from extraction.formats.source import Source

# The ids of attributes.
_NEW_ATTACHMENT, _MESSAGE_PROPERTIES, _RECIPIENTS, _ATTACHMENT_PROPERTIES = 0x9002, 0x9003, 0x9004, 0x9005
_CODE_PAGE = 0x9007
# These hold one property each.
_OF_MESSAGE = {
    0x8004: (mapi.SUBJECT, mapi.NARROW_TEXT),
    0x8008: (mapi.CLASS, mapi.NARROW_TEXT),
    0x800C: (mapi.BODY, mapi.NARROW_TEXT),
}
_OF_ATTACHMENT = {0x800F: (mapi.DATA, mapi.BINARY), 0x8010: (mapi.FILENAME, mapi.NARROW_TEXT)}

_SHORTEST_ATTRIBUTE = 11
_FIRST_NAMED, _SEVERAL = 0x8000, 0x1000
_GUID = 16
_SIZED = (mapi.OBJECT, mapi.NARROW_TEXT, mapi.WIDE_TEXT, mapi.BINARY)
_WIDTHS = {**dict.fromkeys((1, 2, 3, 4, 0xA, 0xB), 4), **dict.fromkeys((5, 6, 7, 0x14, 0x40), 8), 0x48: _GUID}


class _Stream:
    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise EOFError
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def sized(self) -> memoryview:
        """Bytes that follow their length, and are padded to a multiple of four."""
        taken = self.take(self.number())
        self.rest = self.rest[-len(taken) % 4 :]
        return taken


def parse(source: Source, data: bytes) -> Mail:
    """Of a damaged file, whatever comes before the damage."""
    message, is_whole = mapi.Properties(), True
    try:
        _read_message(source, memoryview(data), message, count(1))
    except (EOFError, KeyError, IndexError, struct.error):
        is_whole = False
    except RecursionError:
        raise too_many_parts(source) from None
    mail = mapi.to_mail(message)
    if not is_whole:
        mail.omissions.append("Its winmail.dat is damaged or was cut short, so some of it is missing.")
    return mail


def _read_message(source: Source, data: memoryview, message: mapi.Properties, parts: Iterator[int]) -> None:
    stream = _Stream(data[len(TNEF) + 2 :])
    while len(stream.rest) >= _SHORTEST_ATTRIBUTE:
        id, size = struct.unpack("<xH2xI", stream.take(9))
        value = _Stream(stream.take(size))
        stream.take(2)  # A checksum, which Outlook itself does not always get right.
        if id == _CODE_PAGE:
            message.numbers[mapi.TEXT_CODE_PAGE] = value.number()
        elif id == _NEW_ATTACHMENT:
            if next(parts) > limits.MAX_MAIL_PARTS:
                raise too_many_parts(source)
            message.attachments.append(mapi.Properties())
        elif id in _OF_MESSAGE:
            message.values[_OF_MESSAGE[id]] = bytes(value.rest)
        elif id in _OF_ATTACHMENT:
            message.attachments[-1].values[_OF_ATTACHMENT[id]] = bytes(value.rest)
        elif id == _MESSAGE_PROPERTIES:
            _read_properties(value, message)
        elif id == _RECIPIENTS:
            for _ in range(min(value.number(), limits.MAX_MAIL_PARTS)):
                message.recipients.append(mapi.Properties())
                _read_properties(value, message.recipients[-1])
        elif id == _ATTACHMENT_PROPERTIES:
            attachment = message.attachments[-1]
            embedded = _read_properties(value, attachment)
            if embedded[: len(TNEF)] == TNEF:
                attachment.message = mapi.Properties()
                _read_message(source, embedded, attachment.message, parts)


def _read_properties(stream: _Stream, found: mapi.Properties) -> memoryview:
    """Add a list of properties to `found`, and return the object that is embedded in it, if any."""
    embedded = memoryview(b"")
    for _ in range(stream.number()):
        kind, id = stream.number(2), stream.number(2)
        if id >= _FIRST_NAMED:
            stream.take(_GUID)
            if stream.number():  # Its name is a text.
                stream.sized()
            else:
                stream.number()
        is_counted = kind & _SEVERAL or kind in _SIZED
        kind &= ~_SEVERAL
        for _ in range(stream.number() if is_counted else 1):
            if kind == mapi.OBJECT:
                embedded = stream.sized()[_GUID:]
            elif kind in _SIZED:
                found.values[id, kind] = bytes(stream.sized())
            else:
                found.numbers[id] = stream.number(_WIDTHS[kind])
    return embedded
