"""How a run of a Word file looks, from its own properties and the styles that it inherits."""

import re
from typing import Any

from extraction.formats.documents.officexml import attribute, child, is_on, name_of, setting
from extraction.formats.documents.transcript import FAINT, Look

Properties = dict[str, Any]  # The element that sets each, by its name.

_SWITCHES = ("vanish", "strike")  # A paragraph's style and a run's style that both set one cancel out.
_WANTED = frozenset((*_SWITCHES, "dstrike", "vertAlign", "position", "sz", "color", "shd", "highlight"))
_MEASURE = re.compile(r"(-?\d{1,6}(?:\.\d+)?)(pt)?")
_NAMED_COLOURS = {"black": "000000", "white": "FFFFFF", "none": None, "auto": None}
_SHIFTS = {"superscript": 1, "subscript": -1}


def _own(properties: Any) -> Properties:
    found: Properties = {}
    for element in () if properties is None else properties:
        name = name_of(element)
        if name in _WANTED or (name == "rFonts" and _font(element) is not None):
            found[name] = element
    return found


def _font(fonts: Any) -> str | None:
    return "" if attribute(fonts, "asciiTheme") else attribute(fonts, "ascii") or attribute(fonts, "hAnsi")


def _half_points(element: Any) -> float:
    measure = _MEASURE.fullmatch(attribute(element) or "")
    return float(measure[1]) * (2 if measure[2] else 1) if measure else 0


def _colour(value: str | None) -> str | None:
    return _NAMED_COLOURS.get(value, value.upper()) if value else None


class RunStyles:
    def __init__(self, styles: Any) -> None:
        listed = [] if styles is None else list(styles.iterchildren("{*}style"))
        self._styles = {attribute(style, "styleId"): style for style in listed}
        usual = (
            s
            for s in listed
            if attribute(s, "default") in ("1", "true") and attribute(s, "type") == "paragraph"
        )
        self._usual = attribute(next(usual, None), "styleId")
        self._defaults = _own(child(styles, "docDefaults", "rPrDefault", "rPr"))
        self._inherited: dict[tuple[str | None, str | None], tuple[Properties, Look]] = {}

    def look(self, properties: Any, paragraph_style: str | None) -> Look:
        key = paragraph_style or self._usual, setting(properties, "rStyle")
        if key not in self._inherited:
            outer, inner = map(self._of_style, key)
            merged = self._defaults | outer | inner
            for name in _SWITCHES:
                if is_on(outer.get(name)) and is_on(inner.get(name)):
                    del merged[name]
            self._inherited[key] = merged, _look(merged, None)
        inherited, look = self._inherited[key]
        own = _own(properties)
        return _look(inherited | own, properties) if own else look

    def _of_style(self, name: str | None) -> Properties:
        found: Properties = {}
        for _ in range(20):
            if name is None or name not in self._styles:
                break
            found = _own(child(self._styles[name], "rPr")) | found
            name = setting(self._styles[name], "basedOn")
        return found


def _look(properties: Properties, place: Any) -> Look:
    get = properties.get
    size, position = _half_points(get("sz")), _half_points(get("position"))
    return Look(
        hidden=is_on(get("vanish")),
        struck=is_on(get("strike")) or is_on(get("dstrike")),
        shift=_SHIFTS.get(attribute(get("vertAlign")) or "", (position >= 3) - (position <= -3)),
        font=_font(get("rFonts")) or "",
        size=size or 20,
        doubt=FAINT if 0 < size <= 4 or _is_camouflaged(properties, place) else "",
    )


def _is_camouflaged(properties: Properties, place: Any) -> bool:
    """Whether the text has the colour of what is behind it, as far as that is plain to tell."""
    ink = _colour(attribute(properties.get("color")))
    marker = _colour(attribute(properties.get("highlight")))
    if behind := marker or _colour(attribute(properties.get("shd"), "fill")):
        return behind == (ink or (marker and "000000"))
    if ink != "FFFFFF" or place is None:
        return False
    for holder in place.iterancestors("{*}p", "{*}tc", "{*}txbxContent"):
        shading = child(holder, name_of(holder) + "Pr", "shd")
        if behind := _colour(attribute(shading, "fill")):
            return behind == ink
    return True
