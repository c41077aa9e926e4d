"""The signs and names of currencies, and which currency an amount is in.

An amount takes its currency from its own sign, or else from what its document says, or else from a person's
choice. Where none of them settles it, every currency that it could be in is given, and a person decides.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache

from extraction.labels import Conventions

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
NAMES = _table(
    "euro EUR,sterling GBP,pound sterling GBP,pounds sterling GBP,quid GBP,yen JPY,yuan CNY,renminbi CNY,"
    "kuai CNY,won KRW,ruble RUB,rouble RUB,baht THB,rand ZAR,ringgit MYR,rupiah IDR,zloty PLN,zł PLN,"
    "forint HUF,shekel ILS,naira NGN,hryvnia UAH,dong VND,taka BDT,reais BRL,bitcoin BTC,koruna CZK,kč CZK,"
    "deutsche mark DEM,deutschmark DEM,german mark DEM,guilder NLG,peseta ESP,drachma GRD,markka FIM"
)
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
    "finnish FIM"
)
# All that are written with `$`.
DOLLARS = (*SHARED["$"], *"ARS BRL CLP COP FJD JMD TTD UYU BBD BSD NAD XCD".split())  # noqa: SIM905

# The codes that it can be in, the likeliest first. With one, a note on how it was chosen; else the question.
Currencies = tuple[tuple[str, ...], str]


@lru_cache(maxsize=256)
def currencies_of(unit: str, conventions: Conventions) -> Currencies:
    """What a sign, a code or a name stands for. `unit` is in lower case."""
    unit = unit.replace(" $", "$").replace("u.s$", "us$").rstrip(".")
    for name in (unit, unit.removesuffix("s")):
        if code := OWN_SIGNS.get(name) or NAMES.get(name):
            return (code,), ""
        if (code := name.removesuffix("$").upper()) in CODES:
            return (code,), ""
        if name in SHARED:
            return _of_shared_sign(unit, SHARED[name], conventions)
    return tuple(code for nation, code in NATIONS.items() if unit.startswith(nation + " ")), ""


def currencies_of_figure(conventions: Conventions) -> Currencies:
    """What a figure with no sign of its own is in."""
    stated = conventions.stated
    by_sign = (currencies_of(sign, conventions)[0] for sign in sorted(stated.shared_signs))
    codes = _each_once(sorted(stated.declared), sorted(stated.used), *by_sign)
    if len(codes) == 1:
        return codes, f"The document's amounts are in {codes[0]}."
    if codes:
        return codes, "The figure has no currency beside it, and the document does not settle one."
    if conventions.currency:
        return (conventions.currency,), f"The figure is read as {conventions.currency}, as was chosen."
    return (), "The figure has no currency beside it, and the document names none."


def _of_shared_sign(unit: str, usual: tuple[str, ...], conventions: Conventions) -> Currencies:
    stated, chosen = conventions.stated, conventions.currency
    is_dollar = usual == SHARED["$"]
    possible = DOLLARS if is_dollar else usual
    declared, used, hinted = (_among(possible, x) for x in (stated.declared, stated.used, stated.hinted))
    named = _each_once(declared, used)
    # Whoever writes "C$5" once may do so because every bare `$` is another dollar.
    if len(named) == 1 and (declared or not is_dollar):
        return named, f"“{unit}” is read as {named[0]}, which the document names."
    default = None
    if chosen in possible:
        default, hinted = chosen, ()  # A person's choice outweighs the name of a place.
    elif usual[0] == "GBP" or (is_dollar and chosen is None):
        default = usual[0]
    others = [code for code in _each_once(named, hinted) if code != default]
    if default and not others:
        return (default,), f"“{unit}” is read as {default}."
    if default:
        return (*others, default), f"The document points to {' or '.join(others)}, so “{unit}” may mean that."
    return _each_once(others, usual), "Several currencies share this sign or name."


def _among(codes: Iterable[str], wanted: Collection[str]) -> tuple[str, ...]:
    return tuple(code for code in codes if code in wanted)


def _each_once(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(code for group in groups for code in group))
