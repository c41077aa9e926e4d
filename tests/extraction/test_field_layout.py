"""Fields are found by what stands left of them and above them, whatever order the text came in."""

import random
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest

from extraction.engines.base import Setup
from extraction.engines.learned import LearnedEngine, LearnedModel, is_version_of, train, version_of
from extraction.engines.learned.spellings import known_spelling, names_among
from extraction.fields.mentions import Mentions
from extraction.labels import Conventions, Label
from extraction.layout import PageLayout
from extraction.pipeline import Pipeline
from extraction.spans import Document, Doubt, FieldValue, Status
from tests.contracts import FIRMS, agreement
from tests.extraction.pages import drawn

# No name is printed on the forms, so only training can tell where these are.
FIELDS = [Label("code", field="one"), Label("client", field="one"), Label("sent", "", "date", field="one")]
DATE = Label("Date", "", "date", field="one")


def form(number, *, by_columns=True):
    """Its rows come in any order. Drawn by columns, no value follows its caption in the text."""
    draw = random.Random(number)
    days = [str(date(2027, 1, 1) + timedelta(day)) for day in draw.sample(range(300), 2)]
    codes = [f"AB-{draw.randrange(1000, 9999)}/{draw.randrange(10, 99)}" for _ in range(2)]
    firms = draw.sample(FIRMS, 2)
    captions = ["Dispatched", "Received", "Order", "Quote", "Ship to", "Carrier"]
    rows = [f"{caption:<14}{value}" for caption, value in zip(captions, days + codes + firms, strict=True)]
    draw.shuffle(rows)
    known = {"code": codes[0], "client": firms[0], "sent": days[0]}
    return taught(drawn("\n".join(rows), by_columns=by_columns), known), known


def taught(document, known):
    return replace(document, fields={name: (FieldValue(value),) for name, value in known.items()})


def filled(pipeline, document):
    found = pipeline.run(replace(document, fields=None)).fields
    return {name: one.value for name, values in found.items() for one in values}


def using(model):
    return Pipeline((LearnedEngine(Setup(), model),), fields=model.fields)


def guessed(document, *fields):
    return filled(Pipeline.of(["rules"], fields), document)


@pytest.mark.parametrize("by_columns", [False, True])
@pytest.mark.parametrize(
    "page",
    [
        "Due date         2027-06-02\nInvoice date     2027-05-03\n"
        "Customer no.     K-4711\nInvoice no.      INV-AB-2027/014",
        "Due date      Customer no.      Invoice date      Invoice no.\n"
        "2027-06-02    K-4711            2027-05-03        INV-AB-2027/014",
    ],
    ids=["left", "above"],
)
@pytest.mark.parametrize("types", [("", ""), ("date", "reference")], ids=["text", "typed"])
def test_a_guess_follows_the_caption(page, by_columns, types):
    names = "Invoice date", "Invoice number"
    fields = [Label(name, "", kind, field="one") for name, kind in zip(names, types, strict=True)]
    found = guessed(drawn(page, by_columns=by_columns), *fields)
    assert found == {"Invoice date": "2027-05-03", "Invoice number": "INV-AB-2027/014"}


def test_the_cells_of_a_table_without_boxes_are_headed_too():
    table = Document("Net\tTotal\tTax\n100.00 EUR\t119.00 EUR\t19.00 EUR")
    assert guessed(table, Label("Total", "", "money", field="one")) == {"Total": "119 EUR"}


@pytest.mark.parametrize("value_type", ["", "reference"])
@pytest.mark.parametrize("code", ["RE-AB-77/014", "INV-0042-B", "X1_77-A"])
def test_no_candidate_is_a_piece_of_a_reference(code, value_type):
    text = f"our number is {code}, as agreed"
    quotes = {text[start:end] for start, end in Mentions(text, Conventions()).of_type(value_type)}
    assert quotes - {text} == {code}


@pytest.fixture(scope="module")
def model():
    """With an encoder that cannot be loaded, since a form must not ask for it."""
    documents = [form(number)[0] for number in range(10)]
    return LearnedModel.load(train(documents, fields=FIELDS, encoder="/no/such/folder").model.to_bytes())


def test_a_form_is_learned_from_its_layout_with_no_tagger(model):
    assert set(model.parts) == {"fields"}
    for document, known in map(form, range(100, 110)):
        assert filled(using(model), document) == known


def test_what_was_learned_with_boxes_holds_for_text_alone_and_the_other_way_round(model):
    def as_text(number):
        return replace(form(number, by_columns=False)[0], layout=())

    from_text = train(map(as_text, range(10)), fields=FIELDS).model
    for number in range(100, 105):
        document, known = form(number)
        assert filled(using(model), as_text(number)) == filled(using(from_text), document) == known


@pytest.mark.parametrize("text", ["", " \n", "?", "AB-1234/56"])
def test_a_page_without_boxes_or_without_words_is_no_error(model, text):
    document = Document(text, pages=(0,), layout=(PageLayout(595, 842),))
    assert set(filled(using(model), document).values()) <= {text}


def test_a_field_of_text_that_holds_dates_keeps_the_edges_of_its_known_values():
    def receipt(day):
        return taught(Document(f"Date: {day}/03/2027 17:24:07\nCoffee 3.50"), {"day": f"{day}/03/2027"})

    model = train(map(receipt, range(13, 19)), fields=[Label("day", field="one")]).model
    assert filled(using(model), receipt(25)) == {"day": "25/03/2027"}


def test_names_in_sentences_get_a_tagger_and_their_dates_do_not():
    documents = [
        taught(Document(text), {"start": row["start"], "party": row["party"].split(" | ")[0]})
        for text, row in map(agreement, range(6))
    ]
    fields = [Label("start", "", "date", field="one"), Label("party", field="one")]
    parts = train(documents, fields=fields, encoder="none").model.parts
    assert parts["field_tags"].settings["labels"] == ["party"]


@pytest.mark.parametrize(
    ("kind", "caption", "values"),
    [
        ("tax_id", "VAT no.", ["DE136695976", "NL004495445B01"]),
        ("currency", "Currency", ["EUR", "CHF"]),
        ("reference", "no.", ["RE-2027/014", "RE-2027/015"]),
    ],
)
def test_a_field_of_a_tax_number_a_currency_or_a_reference_is_learned(kind, caption, values):
    def letter(ours, yours, *, ours_first):
        rows = [f"Our {caption:<12} {ours}", f"Your {caption:<12}{yours}"]
        return taught(drawn("\n".join(rows if ours_first else rows[::-1])), {"x": ours})

    documents = [
        letter(*pair, ours_first=first) for pair in (values, values[::-1]) for first in (True, False)
    ]
    model = train(documents, fields=[Label("x", "", kind, field="one")]).model
    assert [filled(using(model), own)["x"] for own in documents] == [values[0]] * 2 + [values[1]] * 2


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_model_of_few_documents_keeps_a_right_guess(count):
    """All its documents have their date at the very top, where the new one has a year."""
    days = [f"2027-0{number + 1}-1{number}" for number in range(count)]
    documents = [
        taught(drawn(f"{firm}  {day}\nCoffee        3.50\nReturn by 2028-01-15"), {"Date": day})
        for firm, day in zip(FIRMS, days, strict=False)
    ]
    invoice = drawn("Orme Ltd  since 2010\nInvoice\n\nDate          3 May 2027\nCoffee        3.50")
    model = train(documents, fields=[DATE]).model
    assert filled(using(model), invoice) == guessed(invoice, DATE) == {"Date": "2027-05-03"}


def test_a_doubted_name_gets_its_known_spelling_and_waits_for_a_person():
    def receipt(shop):
        return Document(f"{shop}\n12 Mill Lane\nTotal\t3.50")

    shops = ["Harbour Bakeries Ltd", "Orme Stationery Ltd", "Kestrel Garden Tools Ltd"]
    documents = [replace(taught(receipt(shop), {"company": shop}), id=shop) for shop in shops]
    model = LearnedModel.load(train(documents, fields=[Label("company", field="one")]).model.to_bytes())
    typed = receipt("Harbour Bakerles Ltd")
    assert filled(using(model), typed) == {"company": "Harbour Bakerles Ltd"}
    found = using(model).run(replace(typed, doubts=(Doubt(8, 16, "OCR is unsure."),)))
    [span], [value] = found.spans, found.fields["company"]
    assert (span.text, value.value) == ("Harbour Bakerles Ltd", "Harbour Bakeries Ltd")
    assert span.status is Status.NEEDS_REVIEW
    assert "spelled as in earlier documents" in span.notes


@pytest.mark.parametrize(
    ("quoted", "expected"),
    [
        ("HAR BOUR BAKERLES UK", "Harbour Bakeries UK"),
        ("HARBOUR BAKERIES UK", None),
        ("Harbour Bakeries US", None),
        ("Garden Store 1204", "Gardens Store 1204"),
        ("Gardens Store 1205", None),
        ("Meyer Stationery", None),  # It is as near to one name as to another.
        ("Ann Mayer", None),
        ("INVOLCE-2027-014", None),
    ],
)
def test_only_a_slip_in_one_long_name_is_put_right(quoted, expected):
    known = ["Harbour Bakeries UK", "Gardens Store 1204", "Meier Stationery", "Mayer Stationery", "Ann Meyer"]
    assert known_spelling(quoted, names_among([*known, "INVOICE-2027-014"])) == expected


def test_a_stored_model_of_format_3_keeps_its_answers_and_confidences():
    stored = LearnedModel.load(Path(__file__).parent / "engines/fixtures/model-3.zip")
    document, known = form(500)
    assert filled(using(stored), document) == known
    spans = using(stored).run(replace(document, fields=None)).spans
    pinned = {"code": 0.9794, "sent": 0.9494, "client": 0.9831}
    assert {span.label: span.confidence for span in spans} == pytest.approx(pinned, abs=1e-4)


def test_a_model_is_known_by_the_name_that_an_earlier_release_gave_it():
    digest = "ab" * 32
    names = [version_of(digest), f"1:{digest[:16]}", version_of("cd" * 32), version_of(None)]
    assert [is_version_of(name, digest) for name in names] == [True, True, False, False]
