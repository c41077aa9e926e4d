"""An email's bytes as text. A character set is named by a MIME label, or by a Windows code page."""

import codecs
from functools import lru_cache

import webencodings
from charset_normalizer import from_bytes

# The code pages that Python does not know by their numbers.
_CODE_PAGES = {
    1200: "utf-16-le",
    1201: "utf-16-be",
    10000: "macintosh",
    20127: "us-ascii",
    20866: "koi8-r",
    20932: "euc-jp",
    21866: "koi8-u",
    **{28590 + number: f"iso-8859-{number}" for number in (*range(1, 10), 13, 15)},
    38598: "iso-8859-8",
    **dict.fromkeys((50220, 50221, 50222), "iso-2022-jp"),
    50225: "iso-2022-kr",
    51932: "euc-jp",
    51936: "gbk",
    51949: "euc-kr",
    52936: "hz",
    54936: "gb18030",
    65000: "utf-7",
}
_SEVEN_BIT = ("iso2022_jp", "iso2022_kr", "hz", "utf-7")  # Any text in these is valid UTF-8 as well.


def code_page(number: int) -> str:
    """The label of a Windows code page."""
    return _CODE_PAGES.get(number, f"cp{number}")


@lru_cache(maxsize=64)
def codec(label: str) -> str:
    """What a label means in practice, such as cp1252 for Latin-1. An unknown label means UTF-8."""
    known = webencodings.lookup(label)
    name = known.codec_info.name if known and known.name not in ("replacement", "x-user-defined") else label
    try:
        "a".encode(name).decode(name, "replace")  # Some codecs, such as zlib, are not character sets.
    except (LookupError, ValueError):
        return "utf-8"
    name = codecs.lookup(name).name
    return "gb18030" if name == "gbk" else name


def decode(data: bytes, label: str) -> str:
    """As UTF-8 if the bytes are that, and else as they are labelled. Bytes that are neither become U+FFFD."""
    named = codec(label)
    allowed = [named] if named in _SEVEN_BIT else ["utf_8", "utf_16", named]
    # The library is given no sample to judge by eye: on a short text it prefers "Â£5" to "£5".
    found = from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=allowed, preemptive_behaviour=False
    ).best()
    return data.decode(named, "replace") if found is None else str(found)


def from_wide(data: bytes) -> str:
    """A whole email in UTF-16 or UTF-32, with or without a byte order mark. Empty if it is neither."""
    found = from_bytes(data, cp_isolation=["utf_16", "utf_16_le", "utf_16_be", "utf_32"], threshold=1).best()
    return "" if found is None else str(found)
