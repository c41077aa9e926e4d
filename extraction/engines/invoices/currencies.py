"""The currency of an invoice's total, and the place that shows it."""

from dataclasses import replace
from itertools import chain

from extraction.engines.invoices.labels import GUESS, LIKELY, SURE, none
from extraction.fields.mentions import Mentions
from extraction.languages import vocabulary
from extraction.page.figures import SIGN_ALONE
from extraction.records.cells import Stated
from extraction.spans import GUESSED, Flag

_BESIDE = 5  # Characters.


def currency_of(mentions: Mentions, total: Stated) -> Stated:
    """That of the total, or else the one that the document settles."""
    text, reader = mentions.text, mentions.reader
    codes, signs = list(reader.currency().values), []
    if total.start is not None and total.end is not None:
        amounts = reader.read("amount", total.start, total.end).values
        codes = list(dict.fromkeys(value[-3:] for value in amounts if value[-3:].isalpha())) or codes
        signs = list(SIGN_ALONE.finditer(text, max(total.start - _BESIDE, 0), total.end + _BESIDE))
    if not codes:
        return _usual(reader.settled.language)
    shown = (
        sign
        for sign in chain(signs, SIGN_ALONE.finditer(text))
        if codes[0] in reader.read_words("currency", sign[0]).values
    )
    start, end = next((sign.span() for sign in shown), (None, None))
    stated = Stated(
        codes[0], confidence=SURE if total.value else LIKELY, start=start, end=end, is_placed=True
    )
    if len(codes) == 1:
        return stated
    note = f"The document does not settle its currency: it may be {' or '.join(codes[:4])}."
    return replace(stated, confidence=GUESS, flags=(Flag.AMBIGUOUS_VALUE,), notes=note)


def _usual(language: str) -> Stated:
    if not (code := vocabulary("invoices").get(language, {}).get("currency")):
        return none(is_sure=False)
    note = "No currency is printed. This is the usual one for the document's language."
    return Stated(code, confidence=GUESS, flags=(GUESSED,), notes=note, is_placed=True)
