"""Emails for tests, and what the readers make of them."""

import io
import struct
from email.message import EmailMessage

from extraction.formats import FileProblem, read

SUBJECT, BODY, RTF, HTML, FILENAME, MEDIA_TYPE = 0x37, 0x1000, 0x1009, 0x1013, 0x3707, 0x370E


def load(data, name="a.eml"):
    items = list(read(io.BytesIO(bytes(data)), name))
    problems = [item for item in items if isinstance(item, FileProblem)]
    return {item.id: item for item in items if not isinstance(item, FileProblem)}, problems


def texts(data, name="a.eml"):
    return {id: document.text for id, document in load(data, name)[0].items()}


def email(body="Pay €5.", subject="Fee for Zoë", **options):
    message = EmailMessage()
    message["From"], message["To"] = "Büro <office@example.com>", "buyer@example.com"
    message["Subject"], message["Date"] = subject, "Thu, 04 Mar 2027 09:30:00 +0100"
    message.set_content(body, **options)
    return message


def attach(message, name, data, media_type="application/octet-stream", **options):
    message.add_attachment(data, *media_type.split("/"), filename=name, **options)


def winmail(properties, *attachments):
    """A winmail.dat. A property is a number, a text, bytes, or a pair of its type and its bytes."""
    data = b"\x78\x9f\x3e\x22\0\0" + _attribute(1, 0x9003, _listed(properties))
    for own, content in attachments:
        data += _attribute(2, 0x9002, bytes(14)) + _attribute(2, 0x800F, content)
        data += _attribute(2, 0x9005, _listed(own))
    return data


def _attribute(level, id, data):
    return struct.pack("<BHHI", level, id, 6, len(data)) + data + struct.pack("<H", sum(data) % 0x10000)


def _listed(properties):
    data = struct.pack("<I", len(properties))
    for id, value in properties.items():
        if isinstance(value, int):
            data += struct.pack("<HHI", 3, id, value)
            continue
        if isinstance(value, str):
            value = 0x1F, f"{value}\0".encode("utf-16-le")
        kind, content = value if isinstance(value, tuple) else (0x102, value)
        data += struct.pack("<HHII", kind, id, 1, len(content)) + content + bytes(-len(content) % 4)
    return data
