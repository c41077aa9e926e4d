"""Checks between fields: what they let pass, what they say, and which rules are refused."""

import pytest

from extraction.errors import InputError
from extraction.records.cells import cells_of
from extraction.records.checking import failures
from extraction.records.schema import Schema
from extraction.records.wording import rule_in_words

LINES = [{"quantity": 3, "price": 0.33, "amount": 1.0}, {"quantity": 2, "price": 0.1, "amount": 0.2}]
RECORD = {"net": 1.2, "tax": 0.1, "total": 1.3, "date": "2027-05-03", "due": "2027-06-02", "lines": LINES}
RECORD |= {"paid": True, "paid on": "2027-05-04", "currency": "EUR", "tags": ["a"], "größe": 2}
SHAPE = Schema.from_example(RECORD).as_json()
SHAPE["properties"] |= {name: {"type": ["string", "null"], "x-type": "money"} for name in ("fee", "cap")}


def failed(rule, **values):
    schema = Schema.from_json(SHAPE | {"x-checks": [rule]})
    return failures(schema, cells_of(schema, RECORD | values))


@pytest.mark.parametrize(
    ("rule", "passing", "failing"),
    [
        ("net + tax == total", {"net": 0.1, "tax": 0.2, "total": 0.3}, {"total": 1.32}),
        ("net + tax == total", {"total": 1.31}, {"net": 10**15, "tax": 1, "total": 10**15}),
        ("net + tax == total", {"tax": None, "total": 9}, {"tax": 0}),
        ("net == total", {"total": 1.2}, {"total": 1.21}),
        ("sum(lines.amount) == net", {"lines": []}, {"net": 1.3}),
        ("sum(lines.quantity * lines.price) == net", {}, {"net": 2}),
        ("abs(net - total) <= 0.1", {}, {"total": 1.31}),
        ("round(net / tax, 0) == 12", {"tax": 0}, {"tax": 0.2}),
        ("date <= due <= date + 30", {}, {"due": "2027-06-03"}),
        ("due - date == 30 and date > '2027-01-01'", {}, {"due": "2027-05-03"}),
        ("implies(paid, present(`paid on`))", {"paid": False, "paid on": None}, {"paid on": None}),
        (
            "not paid or `paid on` >= date",
            {"paid": False, "paid on": "2020-01-01"},
            {"paid on": "2020-01-01"},
        ),
        ("tax == 0 if currency == 'usd' else tax > 0", {}, {"currency": "USD"}),
        ("currency in ['EUR', 'CHF']", {}, {"currency": "GBP"}),
        ("'a' in tags and count(tags) == 1 and paid == true", {}, {"tags": []}),
        ("max(lines.amount) <= größe - 1", {}, {"größe": 1}),
        ("fee == cap", {"fee": "5 USD", "cap": "5.00 USD"}, {"fee": "5 USD", "cap": "5 EUR"}),
    ],
)
def test_a_rule_passes_and_fails(rule, passing, failing):
    assert (failed(rule, **passing), len(failed(rule, **failing))) == ([], 1)


def test_a_rule_on_columns_fails_for_its_row_alone():
    [failure] = failed(
        "lines.quantity * lines.price == lines.amount", lines=[LINES[0], LINES[1] | {"amount": 2}]
    )
    assert failure.cells == ("lines[1].quantity", "lines[1].price", "lines[1].amount")
    assert failure.message.startswith("In lines, row 2, quantity times price is 0.20, but should be")


@pytest.mark.parametrize(
    ("rule", "cells"),
    [
        ("count(lines.amount) >= 1", ("lines",)),
        ("count(lines) >= 1", ("lines",)),
        ("1 in lines.quantity", ("lines",)),
        ("false and net > 0", ("net",)),
        ("1 > 2 > sum(lines.amount)", ("lines",)),
    ],
)
def test_every_failure_stands_on_a_cell(rule, cells):
    assert [failure.cells for failure in failed(rule, lines=[])] == [cells]


def test_a_failure_is_said_in_plain_words():
    assert [
        failed("due >= date", due="2027-01-01")[0].message,
        failed("implies(paid, net > 5)")[0].message,
    ] == [
        "due is 2027-01-01, but should not be before date, which is 2027-05-03.",
        "net is 1.20, but should be over 5, since paid.",
    ]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("net + tax = total", "To compare, write =="),
        ("net + == total", "at character 7: this cannot be read"),
        ("größe > totl", "at character 9: there is no field totl"),
        ("net + tax", "must be true or false"),
        ("date > net", "at character 8: net is a number, where a date is needed"),
        ("currency < 'x'", "only numbers and dates"),
        ("tags == 'a'", "has several values"),
        ("unique(lines.amount)", "in no table"),
        ("usual(net)", "and then others that say whose it is"),
        ("usual(net, net)", "and then others that say whose it is"),
        ("usual(net, lines.amount)", "in no table"),
        ("unique(net, by=tax)", "takes fields of one value"),
        ("not unique(net)", "unique is not used as a check knows it"),
        ("__import__('os').system('true') == 0", "is not something that a check can say"),
        ("net.__class__ == net", "there is no field net.__class__"),
        ("net ** 99999999 > 0", "only numbers take + - * /"),
        ("[x for x in tags] == tags", "is not something that a check can say"),
        ("1e999 > net", "is not something that a check can say"),
        ("1 == 1", "must name a field"),
        ("(" * 240 + "net" + ")" * 240 + " > 0", "/x-checks/0"),
        ("net > 0 and " * 50 + "paid", "longer than 500"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(rule, cause):
    with pytest.raises(InputError) as refusal:
        failed(rule)
    assert cause in str(refusal.value)


def test_a_choice_of_totals_names_each():
    [failure] = failed("net == tax or net == total", net=1, tax=2, total=3)
    assert failure.message == "net is 1, but should be the same as tax, which is 2, or total, which is 3."


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("net + tax == total", "net plus tax equals total"),
        (
            "(net + tax) * 2 > total - (net - tax)",
            "(net plus tax) times 2 is over total minus (net minus tax)",
        ),
        (
            "sum(lines.amount) == net or sum(lines.amount) == 1",
            "the sum of the lines’ amount equals net or 1",
        ),
        ("due >= date", "due is not before date"),
        ("implies(paid, present(`paid on`))", "if paid, then paid on has a value"),
        ("not (paid and currency in ['EUR', 'CHF'])", "not (paid and currency is among “EUR”, “CHF”)"),
        ("unique(net, date)", "no other document has the same net and date"),
        ("usual(currency, net, tax)", "currency is the usual one for its net or tax"),
    ],
)
def test_a_rule_is_said_in_words(rule, words):
    [check] = Schema.from_json(SHAPE | {"x-checks": [rule]}).checks
    assert rule_in_words(check) == words
