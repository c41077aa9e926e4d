"""Fonts that draw signs in place of letters: in Symbol, the letter m is shown as µ."""

import re
from functools import lru_cache

UNKNOWN = "\ufffd"
UNKNOWN_SIGN = "The file has a sign here that could not be read."

_PRIVATE = 0xF000  # Windows moves these fonts' codes up by this much.
_SYMBOL = dict(
    zip(
        (*range(0x20, 0x7F), *range(0xA0, 0xE1)),
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊",
        strict=True,
    )
)
_WINGDINGS = dict(
    zip(b" lnopqrvx\x9f\xa1\xa4\xa7\xa8\xd8\xe0\xe8\xfb\xfc\xfd\xfe", " ●■☐☐☐☐❖☒•○◉▪☐➢→➔✗✓☒☑", strict=True)
)
_WINGDINGS_2 = dict(zip(b" OPQRST\xa3", " ✗✓☒☑☒☒☐", strict=True))
_WEBDINGS = dict(zip(b" acr", " ✓☐✗", strict=True))
_DINGBATS = dict(zip(b" 345678Hlnopqru", " ✓✔✕✖✗✘★●■☐☐☐☐◆", strict=True))
_FONTS: tuple[tuple[re.Pattern[str], dict[int, str]], ...] = (
    (re.compile(r"(symbol|standardsym(bols)?)(mt|ps|l|std)?([-,].*)?"), _SYMBOL),
    (re.compile(r"wingdings-?2.*"), _WINGDINGS_2),
    (re.compile(r"wingdings-?3.*|mt-?extra|marlett|monotypesorts|wp-?(math|greek|typo|icon).*"), {}),
    (re.compile(r"wingdings([-,].*)?"), _WINGDINGS),
    (re.compile(r"webdings.*"), _WEBDINGS),
    (re.compile(r"(itc)?zapfdingbats.*"), _DINGBATS),
)
_UNREADABLE = re.compile(" ?[\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd-\uffff]+ ?")


@lru_cache(maxsize=256)
def signs_of(font: str) -> dict[int, str] | None:
    """The signs that a font draws, as far as they are known. None for a font of ordinary letters."""
    name = font.rpartition("+")[2].replace(" ", "").lower()  # A PDF writes ABCDEF+ before part of a font.
    return next((signs for pattern, signs in _FONTS if pattern.fullmatch(name)), None)


def drawn(text: str, signs: dict[int, str], letters: bool = True) -> str:
    """The text in such a font. Without `letters`, signs outside ASCII count as translated already."""
    plain = 0x100 if letters else 0x7F
    text = text.replace("\xa0", " ")
    return "".join(
        signs.get(code & 0xFF, UNKNOWN) if 0x20 < code < plain or code & ~0xFF == _PRIVATE else chr(code)
        for code in map(ord, text)
    )


def unreadable_signs(text: str) -> list[re.Match[str]]:
    """The characters that mean nothing without their font or stand for lost ones, with the spaces around."""
    return list(_UNREADABLE.finditer(text))
