"""Email. Each kind of file is parsed into a `message.Mail`, which `attachments` turns into documents."""

import io
import re

from extraction.formats.detection import COMPOUND_FILE
from extraction.formats.documents.mail import charsets, mailbox, mime, outlook, tnef
from extraction.formats.documents.mail.attachments import documents_of
from extraction.formats.documents.mail.message import check_size
from extraction.formats.problems import UnusableFile
from extraction.formats.registry import TNEF
from extraction.formats.source import Items, Source

# Apple Mail's .emlx has the email's length in bytes, then the email, then the program's own notes.
_APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")


def read(source: Source) -> Items:
    head = source.head(8)
    if head.startswith(COMPOUND_FILE):
        yield from documents_of(source, outlook.parse(source))
        return
    if head.startswith(TNEF):
        yield from documents_of(source, tnef.parse(source, _whole(source)))
        return
    if length := _APPLE_LENGTH.match(source.head(32)):
        size = int(length[1])
        data = _whole(source)[length.end() :][:size]
        yield from documents_of(source, mime.parse(source, data, is_cut=len(data) < size))
        return
    if b"\0" in head:  # An editor saved it as UTF-16.
        source.file = io.BytesIO(charsets.from_wide(_whole(source)).encode())
    if b"\r" in source.head(1024) and b"\n" not in source.head(4096):  # Old Macs end a line so.
        source.file = io.BytesIO(_whole(source).replace(b"\r", b"\n"))
    if not mailbox.is_mailbox(source):
        yield from documents_of(source, mime.parse(source, _whole(source)))
        return
    for message, data in mailbox.messages(source):
        try:
            check_size(message, len(data))
            yield from documents_of(message, mime.parse(message, mailbox.unquoted(data)))
        except UnusableFile as error:
            yield error.problem


def _whole(source: Source) -> bytes:
    size = source.file.seek(0, io.SEEK_END)
    check_size(source, size)
    return source.head(size)
