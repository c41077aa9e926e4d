"""Documents with word boxes, drawn from a few lines of text, for the tests of whatever reads a layout."""

import re

from extraction.layout import PageLayout, WordBox
from extraction.spans import Document

LETTER, STEP, HEIGHT = 0.0075, 0.018, 0.011


def drawn(*pages, tilt=0.0, by_columns=False):
    """Each page is text whose spaces place its words. `by_columns` gives the text in another order than the
    eye's, as some programs draw it: all that begins at one place across the page, and then the next."""
    text, starts, layout = "", [], []
    for page in pages:
        starts.append(len(text))
        phrases = [
            (number, found.start(), found[0])
            for number, line in enumerate(page.split("\n"))
            for found in re.finditer(r"\S+(?: \S+)*", line)
        ]
        if by_columns:
            phrases.sort(key=lambda phrase: (phrase[1], phrase[0]))
        words, last = [], None
        for number, column, phrase in phrases:
            is_same_line = last == number and not by_columns
            text += "" if last is None else "\t" if is_same_line else "\n"
            line = words[-1].line + (not is_same_line) if words else 0
            for word in re.finditer(r"\S+", phrase):
                left, right = (0.03 + (column + at) * LETTER for at in word.span())
                top = 0.05 + number * STEP + tilt * left
                place = len(text) + word.start(), len(text) + word.end()
                words.append(WordBox(*place, line, left, top, right, top + HEIGHT))
            text, last = text + phrase, number
        text += "\n\n"
        layout.append(PageLayout(595, 842, tuple(words)))
    return Document(text, pages=tuple(starts), layout=tuple(layout))
