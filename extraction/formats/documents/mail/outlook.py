"""Outlook's .msg files, as [MS-OXMSG] lays them out: a folder of properties in a compound file."""

import re
import struct
from collections import defaultdict
from io import SEEK_END

import olefile

from extraction.formats import limits
from extraction.formats.documents.mail import mapi
from extraction.formats.documents.mail.message import Mail, check_size, too_many_parts
from extraction.formats.problems import UnusableFile
from extraction.formats.source import Source

_NUMBERS = "__properties_version1.0"
_VALUE = re.compile(r"__substg1\.0_([0-7][0-9A-F]{3})(001E|001F|0102)", re.IGNORECASE)
_ATTACHED_MESSAGE = "__substg1.0_3701000D"
# The bytes before the first property: of the file's message, an attached one, and any other folder.
_TOP_HEADER, _INNER_HEADER, _PART_HEADER = 32, 24, 8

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
        size = self._file.get_size([*folder, name])
        self._left -= size
        if self._left < 0:
            raise OSError("Its streams overlap.")
        data: bytes = self._file.openstream([*folder, name]).read()
        if len(data) < size:
            raise OSError("A stream is cut short.")
        return data


def parse(source: Source) -> Mail:
    size = source.file.seek(0, SEEK_END)
    check_size(source, size)
    source.file.seek(0)
    try:
        file = _Compound(source, size)
        if not any(name.startswith("__substg1.0_") for name in file.streams[()]):
            raise source.unusable("this is not an Outlook message. Check its name, or save it again.")
        if sum("__attach_" in folder[-1] for folder in file.streams if folder) > limits.MAX_MAIL_PARTS:
            raise too_many_parts(source)
        return mapi.to_mail(_properties(file, (), _TOP_HEADER))
    except UnusableFile:
        raise
    except Exception:  # The library fails in many ways on a damaged file.
        raise source.unusable(
            "the message is damaged or was cut short. Save it from Outlook again."
        ) from None


def _properties(file: _Compound, folder: Path, header: int) -> mapi.Properties:
    found = mapi.Properties()
    table = file.read(folder, _NUMBERS)[header:]
    for kind, id, value in struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16]):
        found.numbers[id] = value & 0xFFFFFFFF if kind == mapi.INTEGER else value
    for name in file.streams[folder]:
        if named := _VALUE.fullmatch(name):
            found.values[int(named[1], 16), int(named[2], 16)] = file.read(folder, name)
    for name in sorted(file.folders[folder]):
        inner = (*folder, name)
        if name.startswith("__recip_"):
            found.recipients.append(_properties(file, inner, _PART_HEADER))
        elif name.startswith("__attach_"):
            found.attachments.append(_properties(file, inner, _PART_HEADER))
        elif name == _ATTACHED_MESSAGE and _NUMBERS in file.streams[inner]:
            found.message = _properties(file, inner, _INNER_HEADER)
    return found
