"""The signs and names of currencies, and which currency an amount is in.

An amount takes its currency from its own sign, or else from what its document says, or else from a person's
choice. Where none of them settles it, every currency that it could be in is given, and a person decides.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache

from extraction.labels import Conventions
from extraction.values.languages import ENGLISH

# ISO 4217, with a few that were withdrawn. Left out: codes that are also common words or abbreviations.
CODES = frozenset(
    "AED AFN ARS AUD AZN BDT BGN BHD BRL BTC BWP BYN CAD CHF CLP CNH CNY COP CRC CZK DEM DKK DZD EGP ETB ETH "  # noqa: SIM905
    "EUR FJD FRF GBP GHS GTQ HKD HRK HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KHR KRW KWD KZT LAK LBP LKR "
    "MAD MMK MNT MUR MXN MYR NGN NOK NPR NZD OMR PEN PHP PKR PLN PYG QAR RMB RON RSD RUB RWF SAR SEK SGD THB "
    "TND TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND XAF XOF ZAR ZMW".split()
)


def _table(rows: str) -> dict[str, str]:
    return dict(row.strip().rsplit(" ", 1) for row in rows.split(","))


OWN_SIGNS = _table(
    "€ EUR,£ GBP,₹ INR,₩ KRW,₽ RUB,₺ TRY,₪ ILS,₫ VND,₱ PHP,₦ NGN,₴ UAH,฿ THB,₡ CRC,₭ LAK,₮ MNT,₲ PYG,₵ GHS,"
    "₸ KZT,₼ AZN,₾ GEL,₿ BTC,us$ USD,u.s.$ USD,c$ CAD,ca$ CAD,can$ CAD,cdn$ CAD,a$ AUD,au$ AUD,nz$ NZD,"
    "hk$ HKD,s$ SGD,sg$ SGD,nt$ TWD,r$ BRL,mx$ MXN,mex$ MXN,rm MYR,rp IDR,dm DEM,sfr CHF,rmb CNY,"
    "$a AUD,$us USD,$nz NZD,$c CAD,$hk HKD,jp¥ JPY,cn¥ CNY,e£ EGP,j$ JMD,tt$ TTD,ec$ XCD,rd$ DOP,"
    "美元 USD,欧元 EUR,日元 JPY,円 JPY,元 CNY"
)
NAMES = ENGLISH.currency_names
# A name that several currencies share, with the usual one first.
SHARED = {
    name: tuple(codes.split())
    for names, codes in {
        "$ dollar buck": "USD CAD AUD NZD SGD HKD TWD MXN",
        "pound": "GBP EGP",
        "¥": "JPY CNY",
        "franc": "CHF FRF XOF XAF",
        "peso": "MXN ARS CLP COP PHP",
        "rupee rs": "INR PKR LKR NPR",
        "kr krona kronor krone kroner": "SEK NOK DKK ISK",
        "lira": "TRY ITL",
        "dinar": "KWD BHD JOD IQD DZD RSD TND",
        "dirham": "AED MAD",
        "riyal rial": "SAR QAR OMR IRR",
        "shilling": "KES TZS UGX",
    }.items()
    for name in names.split()
}
NATIONS = _table(
    "us USD,u.s. USD,united states USD,american USD,canadian CAD,australian AUD,new zealand NZD,"
    "singapore SGD,hong kong HKD,taiwan TWD,new taiwan TWD,british GBP,egyptian EGP,swiss CHF,french FRF,"
    "belgian BEF,mexican MXN,argentine ARS,chilean CLP,colombian COP,philippine PHP,indian INR,pakistani PKR,"
    "sri lankan LKR,swedish SEK,norwegian NOK,danish DKK,icelandic ISK,turkish TRY,italian ITL,kuwaiti KWD,"
    "iraqi IQD,jordanian JOD,uae AED,moroccan MAD,saudi SAR,qatari QAR,iranian IRR,kenyan KES,chinese CNY,"
    "japanese JPY,korean KRW,south korean KRW,russian RUB,thai THB,south african ZAR,polish PLN,czech CZK,"
    "brazilian BRL,malaysian MYR,indonesian IDR,nigerian NGN,israeli ILS,spanish ESP,dutch NLG,"
    "finnish FIM,jamaican JMD,namibian NAD,barbadian BBD,barbados BBD,bahamian BSD,fijian FJD,fiji FJD,"
    "guyanese GYD,guyana GYD,brunei BND,bermudian BMD,belize BZD,tobago TTD,east caribbean XCD,liberian LRD,"
    "surinamese SRD,cayman islands KYD,uruguayan UYU,dominican DOP,cuban CUP,lebanese LBP,nepalese NPR"
)
RARE_CODES = frozenset(
    "ALL AMD AOA AWG BAM BBD BIF BMD BND BOB BSD BTN BZD CDF CUP CVE DJF DOP ERN FKP GEL GIP GMD GNF GYD HNL "  # noqa: SIM905
    "HTG KGS KMF KPW KYD LRD LSL LYD MDL MGA MKD MOP MRU MVR MWK MZN NAD NIO PAB PGK SBD SCR SDG SHP SLE SOS "
    "SRD SSP STN SYP SZL TJS TMT TOP VUV WST XCD XCG XPF YER ZWG".split()
).union(NAMES.values(), NATIONS.values())
# These are words or letters in other places, so only an amount that is asked for as one is read with them.
LOCAL_SIGNS = _table("R ZAR,Fr. CHF,Fr CHF,Ft HUF,TL TRY,lei RON,Kč CZK,zł PLN,N$ NAD")
# Most other codes are also abbreviations, such as CAD, CHF and BHD.
PLAIN_CODES = frozenset({"USD", "EUR", "GBP", "JPY", "CNY", "NZD", "SGD", "HKD", "MYR", "MXN"})
# Those of countries that write a comma before the cents.
DECIMAL_COMMA = frozenset(
    "EUR BRL DKK NOK SEK TRY IDR VND ARS CLP COP DEM PLN CZK HUF RON ISK".split()  # noqa: SIM905
)
# All that are written with `$`.
DOLLARS = (
    *SHARED["$"],
    *"ARS BRL CLP COP UYU DOP CUP FJD JMD TTD BBD BSD NAD XCD GYD BND BMD BZD LRD SRD KYD".split(),  # noqa: SIM905
)
# A sign that means the first of its currencies unless something points to another.
_MOSTLY = {
    **dict.fromkeys(("$", "dollar", "buck"), DOLLARS),
    **dict.fromkeys(("£", "pound"), ("GBP", "EGP", "LBP")),
    "¢": (*DOLLARS, "EUR"),
    "c$": ("CAD", "NIO"),
    "元": ("CNY", "TWD", "HKD", "MOP"),
}

_SHARED_SIGN = "Several currencies share this sign or name."
UNSETTLED = "The figure has no currency beside it, and the document does not settle one."

# The codes that it can be in, the likeliest first, with the question or a note on how one was chosen.
Currencies = tuple[tuple[str, ...], str]


@lru_cache(maxsize=256)
def currencies_of(unit: str, conventions: Conventions) -> Currencies:
    """What a sign, a code or a name stands for. `unit` is in lower case."""
    unit = unit.replace(" $", "$").replace("u.s$", "us$").rstrip(".")
    for name in (unit, unit.removesuffix("s")):
        if name in _MOSTLY:
            return _of_usual_sign(unit, _MOSTLY[name], conventions)
        if code := OWN_SIGNS.get(name) or NAMES.get(name):
            return (code,), ""
        if (code := name.removesuffix("$").upper()) in CODES:
            return (code,), ""
        if name in SHARED:
            return _of_shared_sign(unit, SHARED[name], conventions)
    return tuple(code for nation, code in NATIONS.items() if unit.startswith(nation + " ")), ""


def currencies_of_figure(conventions: Conventions) -> Currencies:
    """What a figure with no sign of its own is in."""
    stated, chosen = conventions.settled.currencies, conventions.currency
    by_sign = (currencies_of(sign, conventions)[0] for sign in sorted(stated.shared_signs))
    used = _each_once(sorted(stated.declared), sorted(stated.used), *by_sign)
    if len(stated.declared) == 1 or len(used) == 1:
        return used[:1], f"The document's amounts are in {used[0]}."
    mentioned = sorted((stated.mentioned & PLAIN_CODES) - {chosen})
    if used or mentioned:
        codes = used or _each_once([chosen] if chosen else [], mentioned)
        return codes, UNSETTLED
    if chosen:
        return (chosen,), f"The figure is read as {chosen}, as was chosen."
    return (), "The figure has no currency beside it, and the document names none."


def _of_usual_sign(unit: str, possible: tuple[str, ...], conventions: Conventions) -> Currencies:
    """One "C$5" settles nothing: it may be written so because every bare `$` is another dollar."""
    stated, chosen = conventions.settled.currencies, conventions.currency
    if len(declared := _among(possible, stated.declared)) == 1:
        return declared, f"“{unit}” is read as {declared[0]}, which the document names."
    named = _among(possible, stated.declared | stated.used | stated.mentioned)
    hints = {code: words for code, words in sorted(stated.hinted) if code in possible}
    is_dollar = possible[0] == "USD"
    if chosen in possible:
        default, hints = chosen, {}  # A person's choice outweighs the name of a place.
    elif is_dollar and chosen is not None:
        return _each_once(named, hints, SHARED["$"]), _SHARED_SIGN
    else:
        default = possible[0]
    if others := [code for code in named if code != default]:
        return (*others, default), f"The document names {' and '.join(others)}, so “{unit}” may mean that."
    if others := [code for code in hints if code != default]:
        return (default, *others), f"The document has “{hints[others[0]]}”, so “{unit}” may be {others[0]}."
    return (default,), f"“{unit}” is read as {default}." if is_dollar or default == chosen else ""


def _of_shared_sign(unit: str, possible: tuple[str, ...], conventions: Conventions) -> Currencies:
    stated = conventions.settled.currencies
    named = _among(possible, stated.declared) or _among(possible, stated.used)
    if len(named) == 1:
        return named, f"“{unit}” is read as {named[0]}, which the document names."
    if conventions.currency in possible and not named:
        return (conventions.currency,), f"“{unit}” is read as {conventions.currency}."
    return _each_once(named, possible), _SHARED_SIGN


def _among(codes: Iterable[str], wanted: Collection[str]) -> tuple[str, ...]:
    return tuple(code for code in codes if code in wanted)


def _each_once(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(code for group in groups for code in group))
