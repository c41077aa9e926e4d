"""An equation on one line, from Word's notation or from MathML. Its parts never run together."""

from typing import Any

from extraction.formats.documents.officexml import name_of, setting

_BETWEEN = {"f": "/", "mfrac": "/", "sSup": "^", "msup": "^", "sSub": "_", "msub": "_"}
_SIDE_BY_SIDE = frozenset(
    ("oMath", "math", "mrow", "semantics", "mstyle", "r", "e", "num", "den", "sup", "sub")
)
_UNSEEN = frozenset(("del", "annotation", "annotation-xml", "mphantom"))
_DEEPEST = 50


def written_out(element: Any, depth: int = 0) -> str:
    name = name_of(element).rpartition(":")[2]
    if name in _UNSEEN or name.endswith("Pr") or depth > _DEEPEST:
        return ""
    if not len(element):
        return element.text or ""
    parts = [part for part in (written_out(inner, depth + 1) for inner in element) if part.strip()]
    if name in _BETWEEN:
        return _BETWEEN[name].join(part if part.isalnum() else f"({part})" for part in parts)
    if name in ("rad", "msqrt", "mroot"):
        return f"√({', '.join(parts)})"
    if name == "d" and hasattr(element, "iterchildren"):
        opening, closing = (setting(element, "dPr", side) for side in ("begChr", "endChr"))
        return ("(" if opening is None else opening) + "|".join(parts) + (")" if closing is None else closing)
    if name not in _SIDE_BY_SIDE:
        return " ".join(parts)
    line = ""
    for part in parts:  # A whole number before a fraction.
        line += " " * (line[-1:].isdigit() and part[0].isdigit() and "/" in part) + part
    return line
