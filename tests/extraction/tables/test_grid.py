from dataclasses import replace
from decimal import Decimal

import pytest

from extraction.layout import Box
from extraction.page.figures import figures_in
from extraction.page.grid import Grid
from extraction.page.terms import terms_for
from extraction.spans import Document
from tests.extraction.pages import drawn

FORM = """
Invoice number:    RE-14             Customer
Date:              3 May 2027        Pine Court Ltd
Order:             7781              12 Hill Road
Terms:             30 days           Leeds
"""


def turned(document):
    [page] = document.layout
    words = [
        word._replace(**dict(list(Box(0, *word[3:]).turned(1)._asdict().items())[1:])) for word in page.words
    ]
    return replace(document, layout=(replace(page, width=page.height, height=page.width, words=words),))


@pytest.mark.parametrize(
    "document",
    [drawn(FORM), drawn(FORM, by_columns=True), drawn(FORM, tilt=0.03), turned(drawn(FORM)), Document(FORM)],
    ids=["in order", "by columns", "tilted", "on its side", "plain text"],
)
def test_neighbours_are_those_on_the_page(document):
    grid = Grid(document)
    day, name = (grid.phrase_at(document.text.index(words)) for words in ("May", "Pine"))
    assert (grid.left_of(day).text, day.text, grid.right_of(day)) == ("Date:", "3 May 2027", name)
    assert (grid.above(name).text, grid.below(name).text) == ("Customer", "12 Hill Road")
    assert grid.right_of(name) is None


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        ("Total excl. VAT", {"total", "excluding", "tax"}),
        ("USt.-Id.-Nr.", {"taxid"}),
        ("Rechnungsnummer", {"invoice", "number"}),
        ("Rechnungs-Nr.", {"invoice", "number"}),
        ("F A C T U U R", {"invoice"}),
        ("Faelligkeitsdatum", {"due", "date"}),
        ("Wertstellungsdatum", {"unknown", "date"}),
    ],
)
def test_a_label_is_understood_from_its_terms(words, kinds):
    assert terms_for("tables", "invoices").kinds(words) == kinds


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        ("-$75.80", ["-75.8"]),
        ("€ -9,32", ["-9.32"]),
        ("Rabatt ./. 30,00 €", ["-30"]),
        ("168,60-", ["-168.6"]),
        ("($150.00)", ["-150"]),
        ("12.00 CR", ["-12"]),
        ("Widget - 5.00", ["5"]),
        ("Total.......12.00", ["12"]),
        ("Rs.2,12,636.00", ["212636"]),
        ("1 234,50 €", ["1234.5"]),
        ("03.04.2027 10:35 RE-2027/014 A4", []),
    ],
)
def test_figures_keep_their_signs_and_codes_are_none(words, numbers):
    [phrase] = Grid(Document(words)).phrases
    assert [figure.number for figure in figures_in(phrase, "")] == list(map(Decimal, numbers))
