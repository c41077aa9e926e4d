"""Card numbers, IBANs, tax numbers, references, IPv4 addresses and emails, with their structural checks.

An IBAN or a tax number that fails its check keeps its value, since the document itself may be wrong.
"""

import re
from functools import lru_cache
from typing import Any

from stdnum import iban, luhn, numdb
from stdnum.eu import oss
from stdnum.exceptions import InvalidChecksum, ValidationError
from stdnum.iso7064 import mod_97_10
from stdnum.util import get_cc_module

from extraction.labels import Conventions
from extraction.values.languages import LANGUAGES
from extraction.values.meaning import UNREAD, Reading

EMAIL_DOMAIN = r"(?:[^\W_][\w-]{0,62}\.){1,8}(?:xn--[a-z0-9-]{2,59}|[^\W\d_\u2e80-\ud7ff]{2,24})"

_EMAIL = re.compile(r"[\w%+-][\w.%+'-]{0,127}@" + EMAIL_DOMAIN)
_SEPARATORS = re.compile(r"[ .-]")
_MASKED = re.compile(r"[\dXx*•#]*[Xx*•#]{4}[\dXx*•#]*")
_REFERENCE = re.compile(r"(?:# ?)?(?P<printed>.*[^\W_].*)")
_LONGEST_REFERENCE = 80
_TAX_ID = re.compile(r"(?=(?:\D*\d){5})[A-Z0-9Ñ&+*/]{7,20}")
_WITH_COUNTRY = re.compile(r"(?:ATU|CHE|ES[A-Z]|FR[A-Z]{1,2}|[A-Z]{2})\d")
_VAT_COUNTRIES = {"EL": "gr", "XI": "gb"}  # Where the prefix is not the country's code.
# Swiss and Norwegian numbers are printed with the name of the tax or without it.
_TAX_NAME = re.compile(r"(?<=\d)(?:MWST|TVA|IVA|MVA)(?:/(?:MWST|TVA|IVA))*\Z")
_TAX_NAME_OF = {"CH": "MWST", "NO": "MVA"}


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
    return Reading(number, problem=_fault_of_iban(number))


def _fault_of_iban(number: str) -> str | None:
    country = number[:2]
    if (length := iban_length(country)) is None:
        return f"{country} is not a country that has IBANs."
    if len(number) != length:
        return f"An IBAN from {country} has {length} characters, and this has {len(number)}."
    if not mod_97_10.is_valid(number[4:] + number[:4]):
        return "The IBAN fails the mod-97 check."
    if not iban.is_valid(number, check_country=False):
        return f"The IBAN does not have its letters and digits where {country} puts them."
    return None


def read_tax_id(text: str, conventions: Conventions) -> Reading:
    """It has a note if there was no check digit to go by."""
    number = _TAX_NAME.sub("", _SEPARATORS.sub("", text).upper())
    if not _TAX_ID.fullmatch(number):
        return _failed("A tax number has 7 to 20 letters and digits, of which at least five are digits.")
    country = number[:2] if _WITH_COUNTRY.match(number) else ""
    scheme = _vat_scheme(country) if country else _local_scheme(number, conventions.settled.language)
    if not scheme:
        return Reading(number, note="Its country is not known, so its check digit was not tested.")
    national = number if country in ("EU", "CH") else number.removeprefix(country)
    try:
        scheme.validate(national + _TAX_NAME_OF.get(country, ""))
    except InvalidChecksum:
        return Reading(number, problem="The tax number has a wrong check digit.")
    except ValidationError:
        return Reading(number, problem="The tax number does not have the form that its country gives one.")
    return Reading(number)


def _vat_scheme(country: str) -> Any:
    """The module of python-stdnum that checks it, if there is one."""
    return oss if country == "EU" else get_cc_module(_VAT_COUNTRIES.get(country, country), "vat")


def _local_scheme(number: str, language: str) -> Any:
    """The same for a number with no prefix, by its form and its document's language."""
    checks = LANGUAGES[language].tax_checks if language else {}
    return next(
        (get_cc_module(*name.split(".")) for name, form in checks.items() if form.fullmatch(number)), None
    )


def read_reference(text: str, conventions: Conventions) -> Reading:
    found = _REFERENCE.fullmatch(text) if len(text) <= _LONGEST_REFERENCE else None
    return Reading(found["printed"]) if found else UNREAD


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
