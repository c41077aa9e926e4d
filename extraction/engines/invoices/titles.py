"""What a document calls itself, which may be a credit note, or no invoice at all."""

import re

from extraction.engines.invoices.labels import Caption, terms_of
from extraction.page.grid import Grid, Phrase

CREDIT, NO_INVOICE = "credit", "noinvoice"
_IN_A_CODE = re.compile(r"[-/]?\d")
_OPENING = frozenset(["invoice", "proforma", NO_INVOICE])


def title_of(grid: Grid) -> tuple[str, Phrase] | None:
    """Its kind and its place: of the phrases that open with a document's name, the first of the largest.

    An order or a quotation is named on many an invoice, so such a title must stand out or stand alone.
    """
    opening = [(phrase, own) for phrase in grid.phrases if (own := _as_a_title(phrase))]
    invoices = {phrase for phrase, own in opening if NO_INVOICE not in own.terms[0].kinds}
    least = 1.1 * max([grid.usual_height, *(phrase.height for phrase in invoices)])

    def counts(phrase: Phrase, caption: Caption) -> bool:
        stands_alone = not invoices and len(grid.rows[phrase.row]) == 1
        return phrase in invoices or (len(caption.terms) < 4 and (phrase.height > least or stands_alone))

    titles = [pair for pair in opening if counts(*pair)]
    if not titles:
        return None
    phrase, caption = max(titles, key=lambda pair: (round(pair[0].height, 3), -pair[0].row))
    if NO_INVOICE in caption.terms[0].kinds or caption.has("proforma"):
        return NO_INVOICE, phrase
    return CREDIT if CREDIT in caption.terms[0].kinds else "invoice", phrase


def _as_a_title(phrase: Phrase) -> Caption | None:
    """`INV-14` is a number, and no title."""
    terms = terms_of(phrase.text) if phrase.page == 1 else ()
    if not (terms and terms[0].kinds & _OPENING) or _IN_A_CODE.match(phrase.text, terms[0].end):
        return None
    return Caption(terms)
