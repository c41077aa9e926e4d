import pytest

from extraction.formats.documents import scans
from tests.extraction.formats.test_shown_pages import cropped, placed
from tests.extraction.formats.test_text_layer import at, pdf

API = "/api/v1/projects/deals"
BILL = pdf(at(20, 200, "The fee is USD 50.") + placed(cropped("Total USD 179.95"), 20, 150, 100))


@pytest.mark.slow
def test_an_import_reads_a_picture_of_text_beside_the_typed_text(cast):
    cast.upload(data=BILL, name="a.pdf")
    document = cast.api().get(f"{API}/documents/a.pdf").json()
    assert (document["text"], document["escalated"]) == ("The fee is USD 50.\n\nTotal USD 179.95", False)
    assert [len(span["boxes"]) for span in document["spans"]] == [1, 1]
    assert cast.api().get(f"{API}/page-images/1/a.pdf").status_code == 200


def test_a_page_keeps_its_typed_text_if_the_job_for_its_picture_keeps_failing(cast, monkeypatch):
    monkeypatch.setattr(scans, "read_scan", lambda *arguments: 1 / 0)
    cast.upload(data=BILL, name="a.pdf")
    document = cast.api().get(f"{API}/documents/a.pdf").json()
    assert (document["text"], document["escalated"]) == ("The fee is USD 50.", True)
