"""How an element of a web page is shown, from its tag, its attributes and its style."""

import re
from dataclasses import dataclass, replace
from typing import Any

from extraction.formats.documents import symbols
from extraction.formats.documents.css import Declarations, pixels
from extraction.formats.documents.transcript import FAINT, REVERSED, Look

_PARAGRAPHS = re.compile(
    "p|h[1-6r]|[uod]l|menu|dir|table|pre|blockquote|section|article|header|footer|figure"
)
_LINES = re.compile(
    "div|li|tr|dt|dd|caption|figcaption|nav|aside|main|form|address|summary|details|center|fieldset|legend"
    "|dialog|hgroup|search|marquee|listing|xmp|plaintext"
)
_CONTROLS = frozenset(("button", "input", "select", "textarea", "meter", "progress"))
_BODY_TEXT = Look(size=16)
_OFF_SCREEN = -999
_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24, "xx-large": 32}
_BY_TAG: dict[str, Declarations] = {
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
    "small": {"font-size": "smaller"},
    "big": {"font-size": "larger"},
    **{tag: {"text-decoration": "line-through"} for tag in ("del", "s", "strike")},
    **{tag: {"white-space": "pre"} for tag in ("pre", "textarea", "listing", "xmp", "plaintext")},
    **{tag: {"display": "table-cell"} for tag in ("td", "th")},
}
_WHITE = re.compile(r"white|#fff(fff)?|rgb\(\s*255[ ,]+255[ ,]+255\s*\)")
_CLEAR = re.compile(r"transparent|rgba\(.*,\s*0\s*\)")


@dataclass(frozen=True, slots=True)
class Appearance:
    """What an element passes on to its text and its children."""

    look: Look = _BODY_TEXT
    is_gone: bool = False
    is_invisible: bool = False  # Unlike that, a child can undo this, and the element keeps its room.
    white_space: str = "normal"
    has_background: bool = False
    is_row: bool = False  # Its children are boxes side by side.


def declared(element: Any, styled: Declarations) -> Declarations:
    """Its style, over what its tag and its older attributes mean."""
    tag, get = element.tag, element.get
    style = dict(_BY_TAG.get(tag, ()))
    if get("hidden") is not None or (tag == "dialog" and get("open") is None):
        style["display"] = "none"
    if tag == "font":
        style |= {"font-family": get("face", ""), "color": get("color", "").lower()}
        style["font-size"] = dict(zip("123456", list(_SIZES)[1:], strict=True)).get(get("size", ""), "")
    if get("bgcolor") or get("background"):
        style["background"] = (get("bgcolor") or get("background")).lower()
    if tag == "bdo":
        style |= {"unicode-bidi": "bidi-override", "direction": get("dir", "").lower()}
    return style | styled


def appearance_of(tag: str, style: Declarations, outer: Appearance) -> Appearance:
    if not style:
        return replace(outer, is_row=False) if outer.is_row else outer
    get, look = style.get, outer.look
    size = _font_size(style, look.size)
    is_gone = outer.is_gone or _is_gone(style)
    is_invisible = {"hidden": True, "collapse": True, "visible": False}.get(
        get("visibility", ""), outer.is_invisible
    )
    backgrounds = (get(name, "none") for name in ("background", "background-color", "background-image"))
    has_background = outer.has_background or any(b != "none" and not _WHITE.fullmatch(b) for b in backgrounds)
    doubt = look.doubt
    if colour := get("color"):
        is_blank = _CLEAR.fullmatch(colour) or (_WHITE.fullmatch(colour) and not has_background)
        is_faint = is_blank or colour in (get("background"), get("background-color"))
        doubt = FAINT if is_faint else doubt * (doubt != FAINT)
    if "override" in get("unicode-bidi", "") and get("direction") == "rtl":
        doubt = REVERSED
    font = (get("font-family") or look.font).partition(",")[0].strip("'\" ")
    if font != look.font and symbols.signs_of(font) is not None:
        doubt = "This is in a font of signs, which a browser may show as plain letters."
    is_inline = not gap_around(tag, style, outer).strip(" ") and get("display") != "table-cell"
    return Appearance(
        Look(
            hidden=is_gone or is_invisible or size < 2,
            struck=look.struck or "line-through" in get("text-decoration", ""),
            shift=(_shift(style, size, look.size) or look.shift) if is_inline else 0,
            font=font,
            size=size,
            doubt=doubt,
        ),
        is_gone,
        is_invisible,
        get("white-space", outer.white_space),
        has_background,
        get("display", "").endswith(("flex", "grid")),
    )


def _font_size(style: Declarations, inherited: float) -> float:
    shorthand = (word.partition("/")[0] for word in style.get("font", "").split() if not word.isdigit())
    for value in (style.get("font-size"), *shorthand):
        named = {"smaller": inherited / 1.2, "larger": inherited * 1.2, **_SIZES}.get(value or "")
        if (size := named or pixels(value, inherited)) is not None:
            return size
    return inherited


def _is_gone(style: Declarations) -> bool:
    """Also by the usual ways of keeping text for screen readers alone."""
    get = style.get
    if get("display") == "none" or pixels(get("opacity")) == 0:
        return True
    sides = [pixels(get(side)) for side in ("width", "height", "max-width", "max-height")]
    if get("overflow") in ("hidden", "clip") and any(side is not None and side <= 1 for side in sides):
        return True
    offsets = ["text-indent"]
    if get("position") in ("absolute", "fixed"):
        offsets += ["left", "top"]
        if re.fullmatch(r"rect\(([01](px)?[ ,]*){4}\)", get("clip", "")):
            return True
    return get("clip-path") in ("inset(50%)", "inset(100%)") or any(
        (pixels(get(name)) or 0) <= _OFF_SCREEN for name in offsets
    )


def _shift(style: Declarations, size: float, outer_size: float) -> int:
    get = style.get
    align = get("vertical-align") or ""
    named = (align, get("font-variant-position"))
    if "super" in named or "sups" in get("font-feature-settings", ""):
        return 1
    if "sub" in named:
        return -1
    if align in ("top", "text-top") and size < 0.9 * outer_size:
        return 1
    rise = pixels(align, size) or 0
    if get("position") == "relative":
        rise += (pixels(get("bottom"), size) or 0) - (pixels(get("top"), size) or 0)
    if moved := re.search(r"translatey\(([^)]*)\)", get("transform", "")):
        rise -= pixels(moved[1].strip(), size) or 0
    least = outer_size * (0.12 if size < 0.9 * outer_size else 0.25)
    return (rise > least) - (rise < -least)


def gap_around(tag: str, style: Declarations, outer: Appearance) -> str:
    """The least white space between an element and its neighbours. A cell's tab is not counted."""
    display = style.get("display", "")
    by_tag = "\n\n" if _PARAGRAPHS.fullmatch(tag) else "\n" if _LINES.fullmatch(tag) else ""
    if display.startswith(("block", "flex", "grid", "list-item", "table", "flow-root")):
        return by_tag or ("" if display == "table-cell" else "\n")
    if by_tag and not display.startswith(("inline", "contents")):
        return by_tag
    is_lifted = style.get("float") in ("left", "right") or style.get("position") in ("absolute", "fixed")
    return " " * (is_lifted or outer.is_row or tag in _CONTROLS)


def is_padded(style: Declarations, side: str) -> bool:
    """Whether a margin or padding, on the "left" or the "right", is as wide as a space."""
    for kind in ("margin", "padding"):
        values = style.get(kind, "0").split() or ["0"]
        across = values[3] if side == "left" and len(values) > 3 else values[min(1, len(values) - 1)]
        if (pixels(style.get(f"{kind}-{side}", across)) or 0) >= 3:
            return True
    return False
