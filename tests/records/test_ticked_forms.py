"""A project fills its yes-or-no fields and choices from the boxes of the forms that it is given."""

from tests.extraction.formats.test_check_boxes import FRAMES, QUESTION, TICK
from tests.extraction.formats.test_table_cells import workbook
from tests.extraction.formats.test_text_layer import pdf
from tests.records.leases import P, approve, declare, document, waiting

FIELDS = {"smoker": {"type": "boolean"}, "payment": {"enum": ["card", "cash", None]}}
SCHEMA = {"type": "object", "properties": FIELDS}


def test_a_pdfs_box_is_accepted_with_its_place_on_the_page(committing):
    declare(committing, schema=SCHEMA)
    committing.upload(name="a.pdf", data=pdf(f"{FRAMES}{TICK} {QUESTION}"))
    found = document(committing, "a.pdf")
    evidence = found["evidence"]["/smoker"]
    assert (found["record"]["smoker"], evidence["status"]) == (False, "auto_accepted")
    assert (evidence["quote"].split(), len(evidence["boxes"])) == (["Smoker?", "☐", "Yes", "☒", "No"], 1)


def test_a_form_made_in_excel_is_one_document_whose_unclear_answer_waits(committing):
    declare(committing, schema=SCHEMA)
    data = workbook(["Smoker:", "☒ Yes", "☒ No"], ["Payment:", "☐ Card", "☒ Cash"]).getvalue()
    committing.upload(name="a.xlsx", data=data)
    assert waiting(committing, "a.xlsx") == {"/smoker"}
    assert document(committing, "a.xlsx")["record"]["payment"] == "cash"
    assert committing.api().get(f"{P}/originals/a.xlsx").getvalue() == data
    assert approve(committing, {"smoker": False, "payment": "cash"}, "a.xlsx").status_code == 200
    assert document(committing, "a.xlsx")["record"] == {"smoker": False, "payment": "cash"}
