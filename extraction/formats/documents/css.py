"""What a page's own style sheets and `style` attributes say about how its text is shown."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2

Declarations = dict[str, str]

_WANTED = re.compile(
    "display|visibility|opacity|vertical-align|position|top|bottom|left|right|float|transform|clip(-path)?"
    "|text-(decoration(-line)?|indent)|font(-family|-size|-variant-position|-feature-settings)?|white-space"
    "|(max-)?(height|width)|overflow|color|background(-color|-image)?|content|unicode-bidi|direction"
    "|(margin|padding)(-left|-right)?|gap|column-gap|flex-direction|order"
)
_LENGTH = re.compile(r"(-?\d{0,9}\.?\d{1,9})([a-z%]*)")
_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "rem": 16, "": 1}
_SCREEN_WIDTH = 1280
_WIDTH_QUERY = re.compile(r"\((min|max)-width:\s*([^)]*)\)")
_COSTLY = re.compile(r"~(?!=)|:has\(|:nth-(last-)?of-type|\bof\b")  # Each looks at every sibling.
_MOST_RULES = 5_000
_MOST_SHEET_CHARACTERS = 2_000_000


def pixels(value: str | None, font_size: float = 16) -> float | None:
    """None for anything but a plain length."""
    length = _LENGTH.fullmatch(value) if value else None
    scale = length and (_PIXELS | {"em": font_size, "ex": font_size / 2, "%": font_size / 100}).get(length[2])
    return float(length[1]) * scale if length and scale else None


def _declared(content: Any) -> tuple[Declarations, Declarations]:
    """The normal declarations and the important ones."""
    found: tuple[Declarations, Declarations] = ({}, {})
    for item in tinycss2.parse_blocks_contents(content):
        if item.type == "declaration" and _WANTED.fullmatch(item.lower_name):
            tokens = [token for token in item.value if token.type != "comment"]
            value = tinycss2.serialize(tokens).strip()
            name = "text-decoration" if item.lower_name == "text-decoration-line" else item.lower_name
            found[item.important][name] = value if name == "content" else value.lower()
    return found


@lru_cache(maxsize=4096)
def _inline(style: str) -> tuple[Declarations, Declarations]:
    try:
        return _declared(style)
    except RecursionError:
        return {}, {}


def _is_for_a_screen(query: str) -> bool:
    def fits(part: str) -> bool:
        widths = ((bound, pixels(width.strip()) or 0) for bound, width in _WIDTH_QUERY.findall(part))
        rest = set(_WIDTH_QUERY.sub("", part).split()) - {"only", "all", "screen", "and"}
        return rest in (set(), {"not", "print"}) and all(
            (w <= _SCREEN_WIDTH) == (b == "min") for b, w in widths
        )

    return any(map(fits, query.lower().split(",")))


def generated_text(content: str, attributes: dict[str, str]) -> str:
    """What a `content` declaration writes before or after an element."""
    text = ""
    for token in tinycss2.parse_component_value_list(content):
        if token.type == "string":
            text += token.value
        elif token.type == "function" and token.lower_name == "attr":
            text += attributes.get(tinycss2.serialize(token.arguments).strip(), "")
        elif token == "/":  # What follows is for screen readers.
            break
    return text


class StyleSheets:
    def __init__(self, root: Any) -> None:
        self._matcher = cssselect2.Matcher()
        self.rules = 0
        self.is_partial = any("stylesheet" in link.get("rel", "").lower() for link in root.iter("link"))
        room = _MOST_SHEET_CHARACTERS
        for sheet in root.iter("style"):
            room -= len(sheet.text or "")
            if room < 0:
                self.is_partial = True
            elif _is_for_a_screen(sheet.get("media", "")):
                with suppress(RecursionError):
                    self._add(tinycss2.parse_stylesheet(sheet.text or "", True, True))

    def _add(self, rules: Iterable[Any]) -> None:
        for rule in rules:
            if rule.type == "qualified-rule":
                self._add_rule(rule)
            elif rule.type == "at-rule":
                name = rule.lower_at_keyword
                self.is_partial |= name == "import"
                applies = name == "media" and _is_for_a_screen(tinycss2.serialize(rule.prelude))
                if rule.content and (applies or name in ("layer", "supports")):
                    self._add(tinycss2.parse_rule_list(rule.content, True, True))

    def _add_rule(self, rule: Any) -> None:
        declarations = _declared(rule.content)
        if not any(declarations):
            return
        if self.rules > _MOST_RULES or _COSTLY.search(tinycss2.serialize(rule.prelude)):
            self.is_partial = True
            return
        with suppress(cssselect2.SelectorError, NotImplementedError):  # A browser skips those too.
            for selector in cssselect2.compile_selector_list(rule.prelude):
                self._matcher.add_selector(selector, declarations)
                self.rules += 1

    def cascade(self, node: cssselect2.ElementWrapper | None, inline: str) -> dict[str | None, Declarations]:
        """The declarations that win, for the element itself (None) and for "before" and "after" it."""
        matched = [match[2:] for match in self._matcher.match(node)] if node is not None else []
        if inline:
            matched.append((None, _inline(inline)))
        won: dict[str | None, Declarations] = {}
        for importance in (0, 1):
            for place, declarations in matched:
                won.setdefault(place, {}).update(declarations[importance])
        return won
