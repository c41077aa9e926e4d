"""Mailboxes: messages one after another, each after a line that begins with "From "."""

import codecs
import hashlib
import re
from collections.abc import Iterator
from copy import copy
from itertools import chain, islice, pairwise

from extraction.formats import limits
from extraction.formats.detection import extension
from extraction.formats.source import Source

# Programs write a sender and a date, either of them, or neither.
_SEPARATOR = re.compile(rb"From (\S*\s*$|(-|\S+@\S+|MAILER-DAEMON) |.*\d\d?:\d\d.*\d{4})")
_HEADER = re.compile(rb">?[A-Za-z][\w-]*:|>From ")
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_LONGEST_LINE = 1 << 20


def is_mailbox(source: Source) -> bool:
    """An .eml file may begin with a separator too. It is a mailbox only if it has a second."""
    if not source.head(1024).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"From "):
        return extension(source.name) == ".mbox" and _has_several(source)
    return extension(source.name) != ".eml" or _has_several(source)


def messages(source: Source) -> Iterator[tuple[Source, bytes]]:
    """Each message, as a source of its own and its bytes."""
    for number, data in enumerate(_split(source), 1):
        # Not its number: that changes from one export of a mailbox to the next.
        digest = hashlib.sha256(data.partition(b"\n")[2].rstrip()).hexdigest()
        message = copy(source)
        message.name, message.id = f"{source.name}/message {number}", f"{source.id}/{digest[:12]}"
        yield message, data


def unquoted(data: bytes) -> bytes:
    """Without the ">" that a mailbox puts before a line which would look like a separator."""
    return _QUOTED_FROM.sub(rb"\1", data)


def _has_several(source: Source) -> bool:
    return len(list(islice(_split(source), 2))) > 1


def _split(source: Source) -> Iterator[bytes]:
    """A message that is too large comes cut short, just past the limit."""
    source.file.seek(len(codecs.BOM_UTF8) if source.head(3) == codecs.BOM_UTF8 else 0)
    lines = iter(lambda: source.file.readline(_LONGEST_LINE), b"")
    data = bytearray()
    for line, following in pairwise(chain(lines, [b""])):
        if data and line.startswith(b"From ") and _SEPARATOR.match(line[:200]) and _HEADER.match(following):
            yield bytes(data)
            data.clear()
        if len(data) <= limits.MAX_MAIL_BYTES and (data or line.strip()):
            data += line
    yield bytes(data)
