"""Card numbers, IBANs, IPv4 addresses and emails, with their structural checks."""

import re
from functools import lru_cache

from stdnum import iban, luhn, numdb
from stdnum.iso7064 import mod_97_10

from extraction.labels import Conventions
from extraction.values.meaning import Reading

EMAIL_DOMAIN = r"(?:[^\W_][\w-]{0,62}\.){1,8}(?:xn--[a-z0-9-]{2,59}|[^\W\d_\u2e80-\ud7ff]{2,24})"

_EMAIL = re.compile(r"[\w%+-][\w.%+'-]{0,127}@" + EMAIL_DOMAIN)
_SEPARATORS = re.compile(r"[ .-]")
_MASKED = re.compile(r"[\dXx*•#]*[Xx*•#]{4}[\dXx*•#]*")


def _failed(problem: str) -> Reading:
    return Reading(None, problem=problem)


def read_card(text: str, conventions: Conventions) -> Reading:
    digits = _SEPARATORS.sub("", text)
    if _MASKED.fullmatch(digits):
        return Reading(None, note="The number is masked, so it cannot be checked.")
    if not re.fullmatch("[0-9]{12,19}", digits):
        return _failed("A card number has 12 to 19 digits and nothing else.")
    if not luhn.is_valid(digits):
        return _failed("The card number fails the Luhn check.")
    return Reading(digits)


@lru_cache(maxsize=256)
def iban_length(country: str) -> int | None:
    """From the IBAN registry. None for a country that has no IBANs."""
    structure = numdb.get("iban").info(country.upper())[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", structure))) if structure else None


def read_iban(text: str, conventions: Conventions) -> Reading:
    number = _SEPARATORS.sub("", text).upper().removeprefix("IBAN").removeprefix(":")
    if not re.fullmatch("[A-Z]{2}[0-9]{2}[A-Z0-9]+", number):
        return _failed("An IBAN is a country code, two check digits, then letters and digits.")
    country = number[:2]
    if (length := iban_length(country)) is None:
        return _failed(f"{country} is not a country that has IBANs.")
    if len(number) != length:
        return _failed(f"An IBAN from {country} has {length} characters, and this has {len(number)}.")
    if not mod_97_10.is_valid(number[4:] + number[:4]):
        return _failed("The IBAN fails the mod-97 check.")
    if not iban.is_valid(number, check_country=False):
        return _failed(f"The IBAN does not have its letters and digits where {country} puts them.")
    return Reading(number)


def read_ipv4(text: str, conventions: Conventions) -> Reading:
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+){3})(?:/([0-9]+)|:[0-9]{1,5})?", text.replace("[.]", "."))
    if not match:
        return _failed("An IPv4 address is four numbers with full stops between them.")
    octets = [int(octet) for octet in match[1].split(".")]
    if max(octets) > 255:
        return _failed("Each number of an IPv4 address must be from 0 to 255.")
    if match[2] and int(match[2]) > 32:
        return _failed("The prefix length of an IPv4 network must be from 0 to 32.")
    return Reading(".".join(map(str, octets)) + (f"/{int(match[2])}" if match[2] else ""))


def read_email(text: str, conventions: Conventions) -> Reading:
    address = text.strip("<>").removeprefix("mailto:")
    if not _EMAIL.fullmatch(address):
        return _failed("An email address is a name, an @ and a domain.")
    name, domain = address.split("@")
    if ".." in name or name.endswith(".") or len(name) > 64 or "-." in domain or "_" in domain:
        return _failed("The name or the domain of the email address is not well formed.")
    return Reading(f"{name}@{domain.lower()}")
