"""Signs of where a document is from, where that changes what `$`, `£` or `元` is likely to mean.

A hint only sends an amount to review, so a name that another place shares costs no wrong value.
"""

import re

_PLACES = {
    "AUD": "Australia Australian Aussie Sydney Melbourne Brisbane Perth Adelaide Canberra Hobart Geelong "
    "Wollongong Townsville Cairns Toowoomba Ballarat Bendigo Parramatta Fremantle Queensland Tasmania "
    "NSW QLD ABN ACN Pty BSB",
    "CAD": "Canada Canadian Canadien Toronto Montreal Montréal Vancouver Calgary Ottawa Edmonton Winnipeg "
    "Halifax Mississauga Brampton Markham Gatineau Laval Kitchener Saskatoon Kelowna Burnaby Moncton "
    "Fredericton Ontario Quebec Québec Alberta Manitoba Saskatchewan Scotia Newfoundland Yukon Nunavut "
    "HST QST TVQ",
    "NZD": "Zealand Aotearoa Auckland Wellington Christchurch Dunedin Tauranga Rotorua Queenstown NZ NZBN",
    "SGD": "Singapore Singaporean Pte UEN",
    "HKD": "Kowloon HK",
    "TWD": "Taiwan Taiwanese Taipei Kaohsiung Taichung",
    "MXN": "Mexico México Mexican Mexicano Mexicanos Guadalajara Monterrey Tijuana Cancún CDMX",
    "ARS": "Argentina Argentine CUIT",
    "CLP": "Chile Chilean",
    "COP": "Colombia Colombian Bogotá Medellín",
    "UYU": "Uruguay Montevideo",
    "DOP": "Dominicana",
    "CUP": "Cuba Havana",
    "JMD": "Jamaica Jamaican",
    "FJD": "Fiji Suva",
    "TTD": "Trinidad Tobago",
    "BBD": "Barbados Bridgetown",
    "BSD": "Bahamas",
    "BMD": "Bermuda",
    "BZD": "Belize",
    "KYD": "Cayman",
    "XCD": "Antigua Grenada Dominica Anguilla",
    "GYD": "Guyana",
    "SRD": "Suriname Paramaribo",
    "BND": "Brunei",
    "LRD": "Liberia",
    "NAD": "Namibia Namibian Windhoek",
    "NIO": "Nicaragua Managua",
    "EGP": "Egypt Egyptian Cairo",
    "LBP": "Lebanese Beirut",
    "MOP": "Macau Macao",
    "EUR": "Ireland Dublin Germany Berlin France Paris Italy Spain Netherlands Amsterdam Belgium Austria",
}
_PLACE_OF = {
    spelling: code for code, names in _PLACES.items() for x in names.split() for spelling in (x, x.upper())
}
_PHRASES = {
    "HKD": ("Hong Kong", "HONG KONG", "香港", "港幣", "港元"),
    "TWD": ("台灣", "臺灣", "台北", "臺北", "台幣", "臺幣"),
    "MOP": ("澳門",),
    "CAD": ("British Columbia", "BRITISH COLUMBIA"),
    "ARS": ("Buenos Aires", "BUENOS AIRES"),
    "DOP": ("Dominican Republic",),
    "MXN": ("M.N.",),
    "NAD": ("N$",),
}
# Each opens with a digit or a fixed character, by which `re` leaps through a long text.
_ADDRESSES = (
    ("CAD", re.compile(r"[0-9](?<=\b[A-CEGHJ-NPR-TVXY]\d)[A-Z] \d[A-Z]\d\b")),
    ("CAD", re.compile(r", (?<=[a-z], )(?:ON|QC|BC|AB|MB|SK|NS|NB)\b")),
    ("AUD", re.compile(r"[0-9](?:(?<=(?:VIC|TAS|ACT) \d)|(?<= (?:WA|SA|NT) \d))\d{3}\b(?![-.,]?\d)")),
)
_DOMAINS = {"au": "AUD", "ca": "CAD", "nz": "NZD", "sg": "SGD", "hk": "HKD", "tw": "TWD", "mx": "MXN"}
_DIALLING = {"61": "AUD", "64": "NZD", "65": "SGD", "852": "HKD", "886": "TWD", "52": "MXN"}
_DIALLED = re.compile(rf"\+ ?\(?({'|'.join(_DIALLING)})(?=[ ().-]*\d[\d ().-]{{6}})")
_DOMAIN = re.compile(rf"\.(?<=[a-z\d]{{2}}\.)({'|'.join(_DOMAINS)})\b(?!\.?\w)")
_WITH_GST = ("AUD", "CAD", "NZD", "SGD")


def currency_hints(text: str, words: frozenset[str]) -> dict[str, str]:
    """For each currency to which the text points, some words that do. `words` are all that it has."""
    hints = {_PLACE_OF[x]: x for x in sorted(words & _PLACE_OF.keys()) if not _is_american(x, text)}
    hints |= {code: x for code, phrases in _PHRASES.items() for x in phrases if x in text}
    hints |= {_DOMAINS[ending]: f".{ending}" for ending in _DOMAIN.findall(text)}
    hints |= {_DIALLING[prefix]: f"+{prefix}" for prefix in _DIALLED.findall(text)}
    for code, address in _ADDRESSES:
        if found := address.search(text):
            hints.setdefault(code, found[0].strip(", "))
    if "GST" in words and hints.keys().isdisjoint(_WITH_GST):
        hints |= dict.fromkeys(_WITH_GST, "GST")
    return hints


def _is_american(place: str, text: str) -> bool:
    """Whether it stands only in "New Mexico", or in addresses such as "Vancouver, WA 98660"."""
    american = re.findall(rf"{place}(?:(?<=New {place})|,? [A-Z]{{2}},? \d{{5}}\b)", text)
    return len(american) == text.count(place)
