"""Which firm receives some invoices."""

import pytest

from extraction.engines.invoices.noticing import Seen, own_firm, parties_in
from extraction.labels import Conventions
from extraction.page.grid import Grid
from extraction.spans import Document
from extraction.values.reader import ValueReader

US, OUR_NUMBER = "Example Workshop Ltd", "DE136695976"
OTHERS = ["Acme GmbH", "Bolt plc", "Cora Inc", "Dune SARL"]


def received(seller, *more):
    return Seen([seller, US, OUR_NUMBER, *more], seller)


def sent(customer, seller=US):
    return Seen([US, OUR_NUMBER, customer], seller)


def test_the_firms_and_tax_numbers_on_a_page_but_not_its_bank():
    text = (
        "Acme GmbH\n4 Mill Road\n\nBill to:\nCorner Bakery\n1 Sample Lane\nVAT number: DE 136 695 976\n\n"
        "Thank you for your order\nBank: Sample Bank AG"
    )
    found = parties_in(Grid(Document(text)), ValueReader(text, Conventions()))
    assert found == ["Acme GmbH", "Corner Bakery", OUR_NUMBER]


@pytest.mark.parametrize(
    "invoices",
    [
        [received(seller) for seller in OTHERS[:3]],
        [received(seller) for seller in [*OTHERS[:3], *[OTHERS[0]] * 20]],
        [*(received(seller) for seller in OTHERS), *(sent(other) for other in OTHERS[:2])],
    ],
    ids=["three sellers", "one main supplier", "taken for the seller twice"],
)
def test_what_stands_on_the_invoices_of_several_sellers_is_us(invoices):
    assert own_firm(invoices) == [OUR_NUMBER, US]


@pytest.mark.parametrize(
    "invoices",
    [
        [received(seller) for seller in OTHERS[:2] * 5],
        [received(seller) for seller in ("Acme GmbH", "Acme Trading", "ACME Tradinq Ltd", "Acme")],
        [sent(other) for other in OTHERS * 3],
        [*(sent(other) for other in OTHERS * 2), *(sent(other, seller=other) for other in OTHERS)],
    ],
    ids=["two sellers", "one seller's spellings", "our own", "our own, some misread"],
)
def test_nothing_is_noticed_without_several_sellers(invoices):
    assert own_firm(invoices) == []


def test_a_carrier_on_a_few_invoices_is_not_us():
    invoices = [received(seller, "Swift Parcels Ltd") for seller in OTHERS[:3]]
    assert own_firm([*invoices, *map(received, OTHERS * 3)]) == [OUR_NUMBER, US]


def test_what_a_person_verified_as_a_seller_is_not_us():
    verified = sent("Acme GmbH")._replace(verified=["EXAMPLE WORKSHOP", "136695976"])
    assert own_firm([*map(received, OTHERS), verified]) == []


@pytest.mark.parametrize(
    ("proposed", "verified", "noticed"),
    [
        ([US, OUR_NUMBER], ["Acme GmbH"], [OUR_NUMBER, US]),
        (["Acrne Trading GmbH"], ["Acme Trading GmbH"], []),
        (["Thank you"], ["Acme GmbH"], []),
    ],
)
def test_one_correction_is_enough_unless_it_mends_a_spelling(proposed, verified, noticed):
    assert (
        own_firm([Seen([US, OUR_NUMBER, "Acrne Trading GmbH"], verified[0], verified, proposed)]) == noticed
    )
