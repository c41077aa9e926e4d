"""The XML parts inside a Word file or a workbook. Names are local, as strict files use other namespaces."""

import math
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from extraction.formats import limits
from extraction.formats.problems import UnusableFile
from extraction.formats.source import Source

_BLOCK = 1 << 15
_SAFELY = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str = "val") -> str | None:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), None)


def child(element: Any, *path: str) -> Any:
    for name in path:
        element = None if element is None else next(element.iterchildren("{*}" + name), None)
    return element


def setting(element: Any, *path: str) -> str | None:
    return attribute(child(element, *path))


def is_on(element: Any) -> bool:
    """For a switch such as `<strike/>`, which may also say that it is off."""
    return element is not None and attribute(element) not in ("0", "false", "off")


class Relation(NamedTuple):
    kind: str  # Such as "styles" or "worksheet".
    part: str


class Package:
    """`damaged` is what to say if it cannot be read. A preview has an `allowance` of bytes to unpack."""

    def __init__(self, source: Source, damaged: str, allowance: float = math.inf) -> None:
        self.source, self._damaged, self._allowance = source, damaged, allowance
        self.parts = {entry.filename.replace("\\", "/").lower(): entry for entry in source.archive.infolist()}
        self._size = self._markup = 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except UnusableFile:
            raise
        except Exception:  # Each kind of compression has errors of its own, and so has each malformed value.
            raise self.source.unusable(self._damaged) from None

    def content(self, part: str) -> bytes:
        """A whole part. All that are read whole count towards the limits of one document."""
        self._spend(self.parts[part].file_size)
        self._size += self.parts[part].file_size
        if self._size > limits.MAX_RECORD_CHARACTERS:
            limit = f"{limits.MAX_RECORD_CHARACTERS:,}"
            raise self.source.unusable(f"its XML is past the limit of {limit} bytes. Split it.")
        with self.source.archive.open(self.parts[part]) as file:
            return file.read(self.parts[part].file_size)

    def tree(self, part: str | None) -> Any:
        """None if there is no such part."""
        if part is None or part not in self.parts:
            return None
        xml = self.content(part)
        self._markup += _markup_in(xml)
        self._check_markup(self._markup)
        return _without_entities(etree.fromstring(xml, etree.XMLParser(**_SAFELY)))

    def elements(self, part: str, *names: str) -> Iterator[Any]:
        """Each such element of a part that may be too large to hold. Each is gone when the next comes."""
        parser = etree.XMLPullParser(tag=["{*}" + name for name in names], **_SAFELY)
        held = 0
        with self.source.archive.open(self.parts[part]) as xml:
            while block := xml.read(_BLOCK):
                self._spend(len(block))
                self._check_markup(held := held + _markup_in(block))
                parser.feed(block)
                for _, element in parser.read_events():
                    yield _without_entities(element) if held else element
                    held = 0
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        parser.close()

    def _check_markup(self, count: int) -> None:
        if count > limits.MAX_MARKUP:
            limit = f"{limits.MAX_MARKUP:,}"
            raise self.source.unusable(
                f"its XML has more than the limit of {limit} tags and attributes. Split it."
            )

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise self.source.unusable("it is too large to preview. Type the name of its text column.")

    def relations(self, part: str) -> dict[str | None, Relation]:
        """The parts that this one points to, by their ids."""
        folder, name = posixpath.split(part)
        listed = self.tree(f"{folder}/_rels/{name}.rels")
        return {
            link.get("Id"): Relation(
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", ""))))
                .lstrip("/")
                .lower(),
            )
            for link in (() if listed is None else listed)
        }


def _markup_in(xml: bytes) -> int:
    return xml.count(b"<") - xml.count(b"</") + xml.count(b"=")


def _without_entities(element: Any) -> Any:
    if element.getroottree().docinfo.doctype:
        raise ValueError("An office file declares no entities.")
    return element
