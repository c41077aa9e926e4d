"""Word's automatic list numbers, which are not in the text but are counted from numbering.xml."""

import re
from typing import Any

from extraction.formats.documents.officexml import attribute, setting

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_LEVELS = 9


def _whole(value: str | None, default: int) -> int:
    return int(value) if value and re.fullmatch("[0-9]{1,9}", value) else default


def _by(parent: Any, tag: str, key: str) -> dict[str | None, Any]:
    return {} if parent is None else {attribute(child, key): child for child in parent.iterfind("{*}" + tag)}


def _written(number: int, kind: str) -> str:
    written = f"{number:02}" if kind == "decimalZero" else str(number)
    if kind.endswith("Letter") and 0 < number <= 780:
        written = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)  # After z comes aa, then bb.
    elif kind.endswith("Roman") and 0 < number < 4000:
        written = ""
        for size, sign in _ROMAN:
            times, number = divmod(number, size)
            written += sign * times
    return "" if kind in ("none", "bullet") else written.upper() if kind.startswith("upper") else written


class Numbering:
    """Ask for each paragraph's number in reading order."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        self._lists = _by(numbering, "num", "numId")
        self._definitions = _by(numbering, "abstractNum", "abstractNumId")
        self._styles = _by(styles, "style", "styleId")
        self._counts: dict[str | None, dict[int, int]] = {}  # Lists with one definition count on together.
        self._restarted: set[tuple[str, int]] = set()
        self._known: dict[str, tuple[str | None, list[Any], dict[str | None, Any]]] = {}

    def number(self, paragraph: Any) -> str:
        """As Word shows it, with the gap after it. Empty for a bullet or a plain paragraph."""
        id, depth = self._place(paragraph) if self._lists else (None, 0)
        if id is None or id not in self._lists or depth >= _LEVELS:
            return ""
        definition, levels, overrides = self._list(id)
        starts = [_whole(setting(level, "start"), 0) for level in levels]
        counts = self._counts.setdefault(definition, {})
        for above in range(depth):
            counts.setdefault(above, starts[above])
        counts[depth] = counts.get(depth, starts[depth] - 1) + 1
        if (id, depth) not in self._restarted:
            self._restarted.add((id, depth))
            counts[depth] = _whole(setting(overrides.get(str(depth)), "startOverride"), counts[depth])
        for below in range(depth + 1, _LEVELS):
            if depth < _whole(setting(levels[below], "lvlRestart"), below):
                counts.pop(below, None)
        level = levels[depth]
        if level is None or setting(level, "numFmt") == "bullet":
            return ""

        def figure(match: re.Match[str]) -> str:
            n = int(match[1]) - 1
            kind = "" if level.find("{*}isLgl") is not None else setting(levels[n], "numFmt") or ""
            return _written(counts.get(n, starts[n]), kind)

        shown = re.sub("%([1-9])", figure, (setting(level, "lvlText") or "")[:100])
        return shown and shown + {"space": " ", "nothing": ""}.get(setting(level, "suff") or "", "\t")

    def _place(self, paragraph: Any) -> tuple[str | None, int]:
        """A paragraph names its list and level, or its style does, or a style that this one is based on."""
        id = depth = None
        holder, name = paragraph, setting(paragraph, "pPr", "pStyle")
        names: list[str | None] = []
        while holder is not None and len(names) < 20:
            id = id or setting(holder, "pPr", "numPr", "numId")
            depth = depth or setting(holder, "pPr", "numPr", "ilvl")
            names.append(name)
            holder = self._styles.get(name) if name else None
            name = setting(holder, "basedOn")
        if depth is None and id is not None and id in self._lists:
            styles = [setting(level, "pStyle") for level in self._list(id)[1]]
            return id, next((styles.index(name) for name in names if name and name in styles), 0)
        return id, _whole(depth, 0)

    def _list(self, id: str) -> tuple[str | None, list[Any], dict[str | None, Any]]:
        """Its definition's id, its levels, and its overrides by level."""
        if id not in self._known:
            definition = setting(self._lists[id], "abstractNumId")
            if link := setting(self._definitions.get(definition), "numStyleLink"):
                linked = setting(self._styles.get(link), "pPr", "numPr", "numId")
                definition = setting(self._lists.get(linked), "abstractNumId")
            levels = _by(self._definitions.get(definition), "lvl", "ilvl")
            overrides = _by(self._lists[id], "lvlOverride", "ilvl")
            levels |= {n: own for n, o in overrides.items() if (own := o.find("{*}lvl")) is not None}
            self._known[id] = definition, [levels.get(str(n)) for n in range(_LEVELS)], overrides
        return self._known[id]
