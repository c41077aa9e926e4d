"""Cards, IBANs, IPv4 addresses and emails. One that fails its check is kept if it was plainly meant."""

import re

from extraction.engines.rules.proposal import Proposal, before, inside_code
from extraction.values import read_value
from extraction.values.identifiers import EMAIL_DOMAIN, iban_length

_CARD = re.compile(
    r"\d{13,19}(?!\d)|\d{4}(?P<gap> - |  |[ \u00a0\u2009\u202f.–-]|\r?\n)"
    r"(?:\d{6}(?P=gap)\d{4,5}|\d{4}(?:(?:(?P=gap)|\r?\n)\d{4}){1,2}(?P<tail>(?P=gap)\d{1,3})?)(?!\d)"
)
_CARD_WORD = re.compile(r"\b(?:card|visa|mastercard|amex|american express|discover|pan|cc)\b", re.IGNORECASE)
_OTHER_NUMBER = re.compile(
    r"\b(?:imei|tracking|serial|order|invoice|ref|reference|policy|id)\b\W{0,3}(?:(?:no|number)\W{1,3})?\Z",
    re.I,
)
_ISSUER = re.compile(r"4|5[0-8]|2[2-7]|3[04-8]|6")
_DIGITS_BEFORE = re.compile(r"(?:(?<!\d)\d{4} |[+#])\Z")
_DIGITS_AFTER = re.compile(r" \d{4}(?![\d/])")
_GROUPED_CARD = rf"((?={_ISSUER.pattern})\d{{4}}(?:(?:[ -]\d{{4}}){{3}}|[ -]\d{{6}}[ -]\d{{4,5}}))"
_CARD_BEFORE = re.compile(rf"(?<!\d){_GROUPED_CARD} \Z")
_CARD_AFTER = re.compile(rf" {_GROUPED_CARD}(?!\d)")
_YEARS = re.compile(r"(?:(?:19|20)\d\d\D?)+")

_IBAN = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=IBAN))[A-Za-z]{2} ?[0-9]{2}"
    r"(?:(?:[ \u00a0\u2009\u202f-]|  | ?\r?\n)?[A-Za-z0-9]){8,34}"
)
_IBAN_GROUP = re.compile(r"[A-Za-z0-9]+")
_IBAN_WORD = re.compile(r"\bIBAN\b", re.IGNORECASE)

_IPV4 = re.compile(r"[0-9]{1,3}(?:(?:\.|\[\.\])[0-9]{1,4}){3}(?![0-9]|\.[0-9]|[A-Za-z_])")
_PREFIX_LENGTH = re.compile(r"/\d\d?(?!\.?\d)")
_NUMBERING = re.compile(
    r"(?:\b(?:v|ver|version|release|build|firmware|section|clause|paragraph|article|ec|table|figure|item)s?\b\.?:?|§)\s*\Z",
    re.I,
)
_NUMBERED_HEADING = re.compile(r"(?<![^\n])[\d.]+\s+[A-Z][a-z]")
_SOFTWARE = re.compile(r"\b(?:windows|chrome|firefox|edge|java|python|oracle|driver|sdk|update) \Z", re.I)
_ADDRESS_RUNS_ON = re.compile(r"-\d{1,3}(?!\.?\d)|(?:\.[a-z][a-z-]{1,30}){2,5}")
_PRODUCT = re.compile(r"(?:\b[A-Z][A-Za-z]+/|[a-z](?:-|@|==|_))\Z")
_NETWORK_WORD = re.compile(
    r"\b(?:ip|ipv4|address|host|server|dns|gateway|ping|resolver|from)|//", re.IGNORECASE
)

_MAILBOX = re.compile(r"[\w%+][\w.%+'’-]{0,79}\Z")
_UNSPACED = re.compile(r".*[\u2e80-\ud7ff](?=[A-Za-z0-9])")
_DOMAIN = re.compile(EMAIL_DOMAIN)
_RUNS_ON = re.compile(r"\.(?:com|org|net|edu|gov|[a-z]{2}(?=\.?[A-Z][a-z]{3}))(\.?[A-Z][a-z]+)\Z")
_MAILBOX_HEAD = re.compile(r"(?<![\w.?&=/])[\w.]{1,40}(?:[&*#]{1,12}|(?<=[a-z])[_-]\r?\n)\Z")
_GLUED = re.compile(r"(?:e-?mail-|.*--|\d{3}-\d{4}(?=[a-z])|_)(?=\w)", re.IGNORECASE)
_WRAPPED_DOMAIN = re.compile(
    r"\.?\s{1,2}\.?(?<=\.)[a-z]{2,3}\b|\.\s{1,2}[a-z]{2,3}\b(?! [a-z])|(?<=\.[a-z]{2})\s{1,2}[gmtuv]\b"
)
_REST_OF_DOMAIN = re.compile(
    r"(?<!\.(?:com|org|net|edu|gov))\s{1,2}[a-z]{1,30}(?:\.[a-z]{2,10}){1,3}(?![\w.]*@)"
)
_SIGN_IN = re.compile(r"(?:://(?:[^\s/@]*:)?|\b(?:ssh|scp|sftp) |@)\Z")
_REMOTE_PATH = re.compile(r":[\w.~-]*/")
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")


def find_card(text: str, at: int) -> Proposal | None:
    match = _CARD.match(text, at)
    if not match:
        return None
    end = match.end()
    if match["tail"] and (
        (len(match[0]) > 19 and not read_value("card", match[0]).value) or text[end : end + 1] == "/"
    ):
        end = match.start("tail")  # An expiry date or a security code follows.
    number = text[at:end]
    size = sum(map(str.isdigit, number))
    if size < 13 or inside_code(text, at, end) or _YEARS.fullmatch(number) or number.startswith("0000"):
        return None
    named = before(_CARD_WORD, text, at, 40)
    beside = [] if named else _cards_beside(text, at, end)
    if beside is None or not (named or _ISSUER.match(number)):
        return None
    if beside and not any(read_value("card", one).value for one in (number, *beside)):
        return None
    if read_value("card", number).value:
        fits = size == 16 or (size == 15 and number.startswith(("34", "37"))) or match["gap"]
        stands_apart = all(read_value("card", one).value for one in beside)
        if named or (fits and stands_apart and not before(_OTHER_NUMBER, text, at, 30)):
            return Proposal(at, end)
        return Proposal(at, end, 0.6, "One long number in ten passes the Luhn check by chance.")
    return Proposal(at, end, 0.8 if named else 0.6) if named or size == 16 or match["gap"] else None


def _cards_beside(text: str, start: int, end: int) -> list[str] | None:
    """The digits on either side, where they are shaped like cards. None if they make this a longer number."""
    sides = []
    if before(_DIGITS_BEFORE, text, start, 5):
        sides.append(before(_CARD_BEFORE, text, start))
    if _DIGITS_AFTER.match(text, end):
        sides.append(_CARD_AFTER.match(text, end))
    cards = [side[1] for side in sides if side]
    return cards if len(cards) == len(sides) else None


def find_iban(text: str, at: int) -> Proposal | None:
    """Called at the check digits."""
    spaced = text[at - 1 : at] == " " and text[at - 3 : at - 1].isupper()  # As in "DE 89 3704".
    match = _IBAN.match(text, at - 2 - spaced) if at >= 2 + spaced else None
    if not match:
        return None
    start, length = match.start(), iban_length(match[0][:2].upper())
    named = before(_IBAN_WORD, text, start, 30)
    if not length and not named:
        return None
    size, end = 0, start
    for group in _IBAN_GROUP.finditer(text, start, match.end()):
        is_word = group[0].isalpha() and (size > 8 or not group[0].isupper())
        fits = length and size + len(group[0]) <= length and (group[0].isupper() or match[0][0].islower())
        if size and (size >= (length or 34) or (is_word and not fits)):
            break
        size, end = size + len(group[0]), group.end()
    if not read_value("iban", text[start:end]).problem:
        return Proposal(start, end)
    as_tax_id = read_value("tax_id", text[start:end].split()[0])
    if (spaced and not named) or (as_tax_id.value and not (as_tax_id.problem or as_tax_id.note)):
        return None
    near = length and abs(size - length) <= 2 and match[0][:2].isupper()
    return Proposal(start, end, 0.8 if named else 0.6) if near or (named and size >= 12) else None


def find_ipv4(text: str, at: int) -> Proposal | None:
    match = _IPV4.match(text, at)
    if (
        not match
        or (text[at - 1 : at].isascii() and text[at - 1 : at].isalpha())
        or before(_NUMBERING, text, at)
    ):
        return None
    if at > 1 and text[at - 1] == "." and text[at - 2].isalnum():
        return None
    octets = re.findall("[0-9]+", match[0])
    named = before(_NETWORK_WORD, text, at, 40)
    found = Proposal(*match.span())
    wrong = sum(int(octet) > 255 for octet in octets)
    if not named and (wrong > 1 or (wrong and len(octets[0]) < 3 and all(len(o) == 3 for o in octets[1:]))):
        return None  # A large number, with full stops between its thousands.
    if not named and all(int(octet) < 20 for octet in octets) and octets[0] != "10" and len(set(octets)) > 1:
        found.sure, found.note = 0.5, "It may be a version or a section number."
    elif before(_PRODUCT, text, at) and (not named or text[at - 1] == "/"):
        found.sure, found.note = 0.5, "It may be the version of the product named before it."
    elif not named and (
        octets[2:] == ["0", "0"]
        or (max(map(int, octets)) < 30 and "0" not in octets and _NUMBERED_HEADING.match(text, at))
        or before(_SOFTWARE, text, at)
    ):
        found.sure, found.note = 0.7, "It may be a version or a section number."
    if suffix := _PREFIX_LENGTH.match(text, found.end):
        found.offer(0.4, "Includes the network's prefix length.", end=suffix.end())
    elif rest := _ADDRESS_RUNS_ON.match(text, found.end):
        found.offer(0.3, "Includes the rest of the range or the name.", end=rest.end())
    return found


def find_email(text: str, at: int) -> Proposal | None:
    """Called at the @."""
    domain = _DOMAIN.match(text, at + 1)
    mailbox = domain and before(_MAILBOX, text, at, 80)
    if not domain or not mailbox or domain[0].lower().endswith(_FILE_ENDINGS):
        return None
    found = Proposal(mailbox.start(), domain.end())
    if before(_SIGN_IN, text, found.start, 80) or _REMOTE_PATH.match(text, found.end):
        found.sure, found.note = 0.4, "It may be a user at a server, not a mailbox."
    if words := _UNSPACED.match(text, found.start, at):
        found.start = words.end()
    if (ellipsis := text.rfind("...", found.start, at - 1)) >= 0:
        found.start = ellipsis + 3
    if next_sentence := _RUNS_ON.search(text, at, found.end):
        found.end = next_sentence.start(1)
        found.offer(0.15, "The last word may be part of the domain.", end=next_sentence.end())
    elif rest := _WRAPPED_DOMAIN.match(text, found.end) or _REST_OF_DOMAIN.match(text, found.end):
        found.offer(0.3, "The domain may go on after the break.", end=rest.end())
    if head := before(_MAILBOX_HEAD, text, found.start, 54):
        found.offer(0.3, "The name may start earlier.", start=head.start())
    elif glued := _GLUED.match(text, found.start, at):
        found.offer(0.4, "Without what may be joined to the name.", start=glued.end())
    return found
