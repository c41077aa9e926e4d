"""A form's boxes answer the fields that their captions name, and whatever is not plain waits for a person."""

import pytest

from extraction.languages import vocabulary
from extraction.page.grid import Grid
from extraction.page.ticks import ticked
from extraction.pipeline import Pipeline
from extraction.records.schema import Schema
from extraction.spans import Document, Doubt, Status

YES_OR_NO = {"type": "boolean"}
PAYMENT = {"enum": ["card", "cash", "bank_transfer"]}


def schema_of(fields):
    return Schema.from_json({"type": "object", "properties": fields})


def answers(document, **fields):
    """Each field's values, with a question mark after any that is flagged."""
    document = Document(document) if isinstance(document, str) else document
    return {
        name: " ".join(f"{one.value or '-'}{'?' * bool(one.flags)}" for one in stated)
        for name, stated in ticked(schema_of(fields), Grid(document)).items()
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("☒ Smoker", "true"),
        ("☐ I smoke", "false"),
        ("- [x] Smoker\n- [ ] Driver", "true"),
        ("[  ] Smoker   [X] Driver", "false"),
        ("Driver ☐ Smoker ☑", "true"),
        ("Driver:\t☒\nSmoker:\t☐", "false"),
        ("☐Driver ☒Smoker", "true"),
        ("Smoker? ☐ Yes ☒ No", "false"),
        ("Smoker? ( ) Yes (x) No", "false"),
        ("12. Do you smoke? ...... Yes ☒ No ☐", "true"),
        ("Smoker  Yes ☐  No ☒  If yes, how many", "false"),
        ("Smoker\t☐\tYes\t☒\tNo", "false"),
        ("Driver? ☒ Yes ☐ No Smoker? ☐ Yes ☒ No", "false"),
        ("Driver? Y ☐ N ☒ Smoker? Y ☒ N ☐", "true"),
        ("Do you drive?\n☒ Yes\n☐ No\nDo you smoke?\n\n☐ Yes\n☒ No", "false"),
        ("Do you smoke?   ☒ Yes, daily\n                ☐ No", "true"),
        ("Driver?      Smoker?\n☒ Yes        ☐ Yes\n☐ No         ☒ No", "false"),
        ("☒ Yes ☐ No   Do you smoke?", "true"),
        ("Question\tYes\tNo\nDo you drive?\t☒\t☐\nHealth\nDo you smoke?\t☐\t☒", "false"),
        ("No\tYes\n☐\t☒\tDo you smoke?", "true"),
        ("| | Yes | No | N/A |\n|---|---|---|---|\n| Smoker | [x] | [ ] | [ ] |", "true"),
        ("☐ Smoker ☒ Non-smoker", "false"),
        ("Does your partner smoke? ☒ Yes ☐ No\nDo you smoke? ☐ Yes ☒ No", "false"),
        ("Smoker? ☒ Yes ☒ No", "true?"),
        ("Smoker? ☐ Yes ☐ No", "-?"),
        ("Smoker? ☐ Yes ☐ No ☒ Unknown", "-?"),
        ("Smoker? ☒ Yes ☐ No ☒ Unknown", "true?"),
        ("Smoker? ✓ Yes ☐ No", "true?"),
        ("Smoker? ☐ ☒", None),
        ("☐ Smoker ☐ Non-smoker", "false?"),
        ("☒ I do not smoke", "false?"),
        ("☒ I don’t smoke", "false?"),
        ("☒ I smoke\n  Not any more", "false?"),
        ("I am not a:\n☒ Smoker\n☐ Driver", "false?"),
        ("Does your partner smoke? ☒ Yes ☐ No", "true?"),
        ("Your partner:\n☒ Smoker\n☐ Driver", "true?"),
        ("Habits:\n☒ Smoker\n☐ Driver", "true"),
        ("Do you smoke?\n☒ Yes ☐ No   If yes, how many?", "true"),
        ("☐ Yes ☒ No   Driver\n☒ Yes ☐ No   Smoker", "true"),
        ("Smoker? ☐ Yes ☒ No\n☒ I agree", "false"),
        ("You\nSmoker? ☒ Yes ☐ No\nPartner\nSmoker? ☐ Yes ☒ No", "true?"),
        ("\tYou\tPartner\nSmoker\t☐\t☒", None),
        ("Driver ☒ Smoker ☐ Cyclist", "true?"),
        ("❑ Smoker\n❑ Driver\n❑ Cyclist", "false?"),
        ("☒ Driver", None),
        ("(ix) drivers; (x) smokers", None),
    ],
)
def test_a_yes_or_no_is_read_from_its_boxes(text, expected):
    assert answers(text, smoker=YES_OR_NO).get("smoker") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("raucher", "Rauchen Sie? ☐ Ja ☒ Nein"),
        ("fumeur", "Êtes-vous fumeur ? Oui ☐ Non ☒"),
        ("roker", "Bent u roker? ☐ ja ☒ nee"),
        ("fumador", "¿Es usted fumador? ☐ Sí ☒ No"),
        ("fumatore", "Fumatore: SI ☐ NO ☒"),
        ("raucher", "☐ Raucher ☒ Nichtraucher"),
    ],
)
def test_each_language_has_its_yes_and_no(name, text):
    assert answers(text, **{name: YES_OR_NO}) == {name: "false"}


def test_every_language_has_every_list():
    assert {frozenset(lists) for lists in vocabulary("forms").values()} == {
        frozenset(vocabulary("forms")["en"])
    }


def test_fields_are_matched_by_their_names_and_descriptions():
    text = (
        "☒ I agree to the terms and\n  conditions\n☐ Yes, send me the newsletter ☒ No, thanks\n"
        "☒ I do not want any calls\nHave you been in hospital in the\nlast five years?\t☐ Yes ☒ No"
    )
    assert answers(
        text,
        acceptsTermsAndConditions=YES_OR_NO,
        wants_newsletter=YES_OR_NO,
        no_calls=YES_OR_NO,
        q4=YES_OR_NO | {"description": "Whether the applicant was in hospital in the last five years."},
        married=YES_OR_NO,
    ) == {"acceptsTermsAndConditions": "true", "wants_newsletter": "false", "no_calls": "true", "q4": "false"}
    assert answers(text, agrees_to_terms=YES_OR_NO) == {"agrees_to_terms": "true"}
    assert answers("☒ I agree", agreed=YES_OR_NO) == {"agreed": "true"}


def test_a_box_answers_only_the_field_that_it_fits_best():
    fields = {"smoker": YES_OR_NO, "partner_smokes": YES_OR_NO}
    assert answers("Smoker? ☒ Yes ☐ No", **fields) == {"smoker": "true"}
    person = {"type": "object", "properties": {"smoker": YES_OR_NO}}
    assert answers("☒ Smoker", buyer=person, seller=person) == {
        "buyer.smoker": "true?",
        "seller.smoker": "true?",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Payment: ☐ Card ☒ Bank transfer ☐ Cash", "bank_transfer"),
        ("Order form\n☐ Card   ☒ Cash (on delivery)\n☐ Bank transfer", "cash"),
        ("Payment method: Card ☒ Cash ☐", "card"),
        ("\tCard\tCash\nDeposit\t☒\t☐\nPayment method\t☐\t☒", "cash"),
        ("Smoker:\t☒ Yes\t☐ No\nPayment:\t☐ Card\t☒ Cash\n☒ I agree", "cash"),
        ("Size:\n☐ Small print    ☒ Large\nPayment:\n☐ Card           ☒ Cash", "cash"),
        (
            "Size:\n                 ☒ Large\nPayment:\n                 ☐ Card\n                 ☒ Cash",
            "cash",
        ),
        ("Payment:\n☒ Card\n☐ Cash\n☒ Other: a voucher from last year", "card?"),
        ("Payment: ☒ Card - 2% fee ☐ Cash", "card"),
        ("Refund by: ☒ Card ☐ Cash", "card?"),
        ("Payment: ☒ Credit card ☐ Cash", "card?"),
        ("Payment: ☒ Card ☒ Cash", "card? cash?"),
        ("Payment: ☐ Card ☐ Cash ☒ Cheque", "-?"),
        ("Payment: ☐ Card ☐ Cash", "-?"),
        ("☒ Send me a card", None),
    ],
)
def test_a_choice_is_the_entry_whose_box_is_ticked(text, expected):
    assert answers(text, payment_method=PAYMENT).get("payment_method") == expected


def test_a_choice_of_many_has_each_ticked_entry_and_no_others():
    contact = {"type": "array", "items": {"enum": ["Email", "Phone", "Post"]}}
    assert answers("Contact:\n☒ E-mail\n☐ Phone\n☒ Post", contact=contact) == {"contact": "Email Post -"}
    assert answers("Contact: ☒ Email ☐ Phone ☒ Fax", contact=contact) == {"contact": "Email? -?"}


def test_a_doubt_on_either_box_of_a_pair_flags_the_answer():
    document = Document("Smoker? ☐ Yes ☒ No", doubts=(Doubt(8, 9, "It is smudged."),))
    [stated] = ticked(schema_of({"smoker": YES_OR_NO}), Grid(document))["smoker"]
    assert (stated.value, stated.flags, stated.notes) == ("false", ("DOUBTFUL_TEXT",), "It is smudged.")


def test_a_text_with_no_boxes_is_not_laid_out():
    grid = Grid(Document("Smoker: yes [1]"))
    assert (ticked(schema_of({"smoker": YES_OR_NO}), grid), "rows" in vars(grid)) == ({}, False)


def test_the_rules_accept_a_plain_answer_with_its_box_as_evidence_and_leave_the_rest_to_a_person():
    schema = schema_of(dict.fromkeys(("smoker", "driver", "agree", "married"), YES_OR_NO))
    text = "Smoker? ☐ Yes ☒ No\nDriver? ☒ Yes ☒ No\nMarried? ☐ Yes ☐ No\n\n☒ I agree"
    result = Pipeline.of(["rules"], schema=schema).run(Document(text))
    assert [(span.label, span.value, span.text, span.status) for span in result.spans] == [
        ("smoker", "false", "Smoker? ☐ Yes ☒ No", Status.AUTO_ACCEPTED),
        ("driver", "true", "Driver? ☒ Yes", Status.NEEDS_REVIEW),
        ("agree", "true", "☒ I agree", Status.AUTO_ACCEPTED),
    ]
    assert result.unsure == {"married"}
