"""The punctuation that changes what a value says: between digits, as in `1/2`, and inside an address."""

import re
import unicodedata

Marks = dict[int, str]  # By how many digits, or in an address how many letters and digits, come before each.

_SOFT = " "  # A space or a mark for thousands. It may stand for any mark, or for none.
_ANY = "*"  # A mark that only parts two figures, so that `03/05/2027` is `03-05-2027`.
_LONG_NUMBER = 9  # Digits. A phone, card or tax number is written with its marks or without.
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | {"⁄": "/", "’": "'", "\u00ad": None, "\u200b": None})
_FIGURES = re.compile(r"\d+(?:[\W_]+\d+)*")
_GAP = re.compile(r"([\W_]+)")
_THOUSANDS = re.compile(r"[.,'](?:\d\d,)*\d{3}(?!\d)")
_FRACTION_OR_RANGE = re.compile(r"[1-9]\d{0,2}\s*[-/:]\s*[1-9]\d{0,2}")
_ADDRESS = re.compile(r"\w@\w|://|\bwww\.")
_SIGNS = re.compile(r"^[<>≤≥]=?|(?<=[^\W\d_])[-−+#]+$")


def marks_agree(one: str, other: str) -> bool:
    """For two texts with the same letters and digits. `1/2` is not `12` or `1-2`, nor `a.b@x` `ab@x`."""
    if one == other:
        return True
    one, other = _tidy(one), _tidy(other)
    if _ADDRESS.search(one) and _ADDRESS.search(other):
        return _alike(_in_address(one), _in_address(other))
    ours, theirs = _between_digits(one), _between_digits(other)
    return _alike(ours, theirs) or _is_a_long_bare_number(one, ours) or _is_a_long_bare_number(other, theirs)


def marks_of(text: str) -> list[tuple[int, str]]:
    """Those that count, for a key. Texts with the same letters, digits and such marks agree."""
    text = _tidy(text)
    marks = _in_address(text) if _ADDRESS.search(text) else _between_digits(text)
    return [(place, mark) for place, mark in marks.items() if mark != _SOFT]


def signs_agree(one: str, other: str) -> bool:
    """As in `<5`, `AA-` and `C++`."""
    return _SIGNS.findall(one.strip()) == _SIGNS.findall(other.strip())


def _tidy(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_DASHES)


def _alike(ours: Marks, theirs: Marks) -> bool:
    def fit(one: str, other: str) -> bool:
        return one == other or _SOFT in (one, other) or bool(one and other and _ANY in (one, other))

    return all(fit(ours.get(place, ""), theirs.get(place, "")) for place in ours.keys() | theirs.keys())


def _between_digits(text: str) -> Marks:
    marks, digits = Marks(), 0
    for figures in _FIGURES.finditer(text):
        is_pair, at = _FRACTION_OR_RANGE.fullmatch(figures[0]), figures.start()
        for piece in _GAP.split(figures[0]):
            if piece.isdigit():
                digits += len(piece)
            elif piece.isspace() or _THOUSANDS.match(text, at):
                marks[digits] = _SOFT
            else:
                marks[digits] = piece.strip() if is_pair else _ANY
            at += len(piece)
    return marks


def _in_address(text: str) -> Marks:
    pieces, marks, size = _GAP.split(text), Marks(), 0
    for word, gap, following in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        size += len(word)
        if word and following:
            marks[size] = _SOFT if any(map(str.isspace, gap)) else gap
    return marks


def _is_a_long_bare_number(text: str, marks: Marks) -> bool:
    is_bare = len(_FIGURES.findall(text)) == 1 and set(marks.values()) <= {_SOFT}
    return is_bare and sum(map(str.isdigit, text)) >= _LONG_NUMBER
