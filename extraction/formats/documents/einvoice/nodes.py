"""Typed values from the elements of an e-invoice."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from extraction.formats.source import Source

_DECIMAL = re.compile(r"[-+]?(?:[0-9]{1,18}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})")
# As CII writes a day and as UBL does, perhaps with a time or a zone.
_DAY = re.compile(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})(?:[0-9]{4,6}|[-+TZ][-+0-9:.Z]*)?")
_MONTH_OR_WEEK = ("610", "616")  # The codes of those formats of a date.


@dataclass(frozen=True, slots=True)
class Node:
    """An element, or the lack of one. The prefixes in a path are those of `namespaces`, not the file's."""

    element: Any
    namespaces: Mapping[str, str]
    source: Source

    def __bool__(self) -> bool:
        return self.element is not None

    def all(self, path: str) -> list["Node"]:
        found = self.element.iterfind(path, self.namespaces) if self else ()
        return [Node(element, self.namespaces, self.source) for element in found]

    def at(self, *paths: str) -> "Node":
        """The first at any of these paths."""
        found = (node for path in paths for node in self.all(path))
        return next(found, Node(None, self.namespaces, self.source))

    def attribute(self, name: str) -> str:
        return str(self.element.get(name, "")).strip() if self else ""

    @property
    def text(self) -> str:
        """On one line."""
        return " ".join((self.element.text or "").split()) if self else ""

    @property
    def lines(self) -> list[str]:
        lines = (self.element.text or "").splitlines() if self else ()
        return [" ".join(line.split()) for line in lines if line.strip()]

    def texts(self, *paths: str) -> list[str]:
        return [node.text for path in paths for node in self.all(path) if node.text]

    @property
    def number(self) -> Decimal | None:
        if self.text and not _DECIMAL.fullmatch(self.text):
            raise self._malformed("a number such as 1234.50")
        return Decimal(self.text) if self.text else None

    @property
    def day(self) -> str:
        """In ISO form. Empty if there is none, or only a month or a week."""
        if not self.text or self.attribute("format") in _MONTH_OR_WEEK:
            return ""
        parts = _DAY.fullmatch(self.text)
        try:
            return date.fromisoformat("".join(parts.groups()) if parts else "").isoformat()
        except ValueError:
            raise self._malformed("a day in the calendar") from None

    def _malformed(self, wanted: str) -> Exception:
        name = self.element.tag.rpartition("}")[2]
        message = f"the e-invoice's {name} is not {wanted}. Ask its sender for a corrected one."
        return self.source.unusable(message, self.element.sourceline)
