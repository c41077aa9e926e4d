"""Outlook's RTF bodies as HTML, so that what is hidden, struck out or raised is read as it is shown.

Most hold the sender's HTML, wrapped as [MS-OXRTFEX] describes. Any other is translated run by run.
"""

import html
import re
from dataclasses import dataclass, replace
from typing import Any

import compressed_rtf

from extraction.formats import limits
from extraction.formats.documents.mail import charsets

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|[\r\n\0]+|(?P<text>[^\\{}\r\n\0]+)",
    re.DOTALL,
)
_SIGNS = {
    **dict.fromkeys(("par", "line", "row", "sect", "page", "\n", "\r"), "\n"),
    **dict.fromkeys(("tab", "cell", "nestcell"), "\t"),
    **dict.fromkeys(("emspace", "enspace", "qmspace"), " "),
    **{"emdash": "—", "endash": "–", "bullet": "•", "~": "\xa0", "_": "\u2011"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”"},
}
_UNSHOWN = frozenset(("colortbl", "stylesheet", "info", "fldinst", "nonshppict", "pict", "object"))
_PICTURES = ("pict", "object", "shppict", "shp")
# What each word switches on. With a 0 after it, it switches that off.
_SWITCHES = {
    "v": "hidden",
    "deleted": "hidden",
    "strike": "struck",
    "striked": "struck",
    "htmlrtf": "is_for_rtf",
}
_SHIFTS = {"super": "super", "up": "super", "sub": "sub", "dn": "sub", "nosupersub": ""}
# The code page of each of a font's character sets.
_FONT_CODE_PAGES = {
    **{128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258},
    **{77: 10000, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250},
}
_SYMBOLS = 2  # The character set of a font of signs.


@dataclass(frozen=True, slots=True)
class _Group:
    """What holds inside a pair of braces."""

    destination: str = "body"  # Or "fonttbl", "htmltag" or "unshown".
    font: int = -1
    size: int = 24  # In half points.
    hidden: bool = False
    struck: bool = False
    shift: str = ""
    is_for_rtf: bool = False  # It stands in for some of the wrapped HTML.
    stand_ins: int = 1  # How many characters follow a Unicode one, for programs that know none.


@dataclass(slots=True)
class _Font:
    name: str = ""
    charset: int = 0


def decompress(data: bytes) -> bytes:
    """Raises ValueError if it is damaged or too large."""
    if len(data) > limits.MAX_RTF_BYTES:
        raise ValueError("The RTF is too large.")
    try:
        return bytes(compressed_rtf.decompress(data))
    except Exception as error:  # The library raises nothing narrower.
        raise ValueError("The RTF is damaged.") from error


def to_html(data: bytes) -> str:
    """Raises ValueError if it is not RTF."""
    if not data.lstrip().startswith(b"{\\rtf"):
        raise ValueError("This is not RTF.")
    return _Translation(wraps_html=b"\\fromhtml" in data[:200]).of(data)


class _Translation:
    def __init__(self, wraps_html: bool) -> None:
        self.wraps_html = wraps_html
        self.group = _Group()
        self.outer: list[_Group] = []
        self.fonts: dict[int, _Font] = {}
        self.code_page, self.default_font = 1252, 0
        self.pending = bytearray()  # A character may take several escapes.
        self.to_skip = 0
        self.is_optional = False  # The group began with \*, so it is passed over unless it is known.
        self.style = ""  # Of the run that is open.
        self.pieces: list[str] = []

    def of(self, data: bytes) -> str:
        at = 0
        while token := _TOKEN.search(data, at):
            at = token.end()
            if token["hex"]:
                self._bytes(bytes([int(token["hex"], 16)]))
            elif token["text"] or token["sign"] in (b"\\", b"{", b"}"):
                self._bytes(token["text"] or token["sign"])
            elif token["word"] == b"bin":
                at += max(0, int(token["number"] or 0))
            elif token.lastgroup:
                self._flush()
                self._control(token)
        self._flush()
        # A character past U+FFFF is written as two halves.
        text = "".join(self.pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text if self.wraps_html else f'<div style="white-space:pre-wrap"><span>{text}</span></div>'

    def _control(self, token: re.Match[bytes]) -> None:
        self.to_skip = 0
        if token["brace"] == b"{":
            if len(self.outer) > limits.MAX_MAIL_PARTS:
                raise ValueError("The RTF is nested too deep.")
            self.outer.append(self.group)
        elif token["brace"]:
            self.group = self.outer.pop() if self.outer else self.group
        elif self.group.destination != "unshown":
            word = (token["word"] or token["sign"]).decode("latin-1")
            self._word(word, int(token["number"]) if token["number"] else None)

    def _word(self, word: str, number: int | None) -> None:
        was_optional, self.is_optional = self.is_optional, word == "*"
        if word in ("fonttbl", "htmltag"):
            self._set(destination=word)
        elif was_optional or word in _UNSHOWN:
            if word in _PICTURES and not self.wraps_html:
                self.pieces.append("<img>")
            self._set(destination="unshown")
        elif word in _SIGNS:
            self._write(_SIGNS[word])
        elif word in _SWITCHES:
            self._set(**{_SWITCHES[word]: number != 0})
        elif word in _SHIFTS:
            self._set(shift=_SHIFTS[word] if number != 0 else "")
        elif word == "plain":
            self._set(font=-1, size=_Group().size, hidden=False, struck=False, shift="")
        elif number is not None:
            self._setting(word, number)

    def _setting(self, word: str, number: int) -> None:
        if word == "u":
            self._write(chr(number % 0x10000))
            self.to_skip = self.group.stand_ins
        elif word == "uc":
            self._set(stand_ins=max(0, number))
        elif word == "f":
            self._set(font=number)
        elif word == "fs":
            self._set(size=number)
        elif word == "fcharset":
            self._font().charset = number
        elif word == "ansicpg":
            self.code_page = number
        elif word == "deff":
            self.default_font = number

    def _set(self, **changes: Any) -> None:
        self.group = replace(self.group, **changes)

    def _font(self) -> _Font:
        return self.fonts.setdefault(self.default_font if self.group.font < 0 else self.group.font, _Font())

    def _bytes(self, data: bytes) -> None:
        if self.group.destination != "unshown":
            self.pending += data[self.to_skip :]
        self.to_skip = max(0, self.to_skip - len(data))

    def _flush(self) -> None:
        if not self.pending:
            return
        code_page = self.code_page
        if self.group.destination == "body":
            charset = self._font().charset
            code_page = 1252 if charset == _SYMBOLS else _FONT_CODE_PAGES.get(charset, code_page)
        self._write(self.pending.decode(charsets.codec(charsets.code_page(code_page)), "replace"))
        self.pending.clear()

    def _write(self, text: str) -> None:
        group = self.group
        if group.destination == "fonttbl":
            self._font().name = re.sub(r"[^\w ]", "", self._font().name + text)[:100]
        elif self.wraps_html:
            if group.destination == "htmltag" or not group.is_for_rtf:
                self.pieces.append(text)
        else:
            if (style := self._style()) != self.style:
                self.pieces.append(f'</span><span style="{style}">')
                self.style = style
            self.pieces.append(html.escape(text))

    def _style(self) -> str:
        group, font = self.group, self._font()
        declarations = [f"font-size:{group.size / 2}pt"]
        if group.hidden:
            declarations.append("display:none")
        if group.struck:
            declarations.append("text-decoration:line-through")
        if group.shift:
            declarations.append(f"vertical-align:{group.shift}")
        if font.charset == _SYMBOLS:
            declarations.append(f"font-family:{font.name}")
        return ";".join(declarations)
