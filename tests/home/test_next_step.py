"""Home gives each person one next step."""

from django.core.files.uploadedfile import SimpleUploadedFile
from lxml import html

from reviewapp.documents.models import Document
from reviewapp.projects.templates import from_template
from tests.cast import marked


def home(cast, user=None):
    return cast.browser(user).get(f"/projects/{cast.project.slug}/").text


def step(cast, user=None):
    """Its heading, and the one main button if it has any."""
    card = html.fromstring(home(cast, user)).get_element_by_id("next")
    buttons = card.xpath(".//*[contains(@class, 'primary')]/text()")
    return card.xpath("h2/text()")[0], *buttons


def test_an_admin_is_led_from_adding_files_to_the_download(cast):
    assert step(cast) == ("Add your files", "Upload")
    line = b'{"text": "Pay $5.", "spans": [{"start": 4, "end": 6, "label": "MONEY", "confidence": 0.5}]}'
    form = {"files": [SimpleUploadedFile("a.jsonl", line)], "from_home": "1"}
    assert cast.browser().post("/projects/deals/imports/", form).url == "/projects/deals/"
    assert step(cast) == ("Reading the files",)
    cast.work()
    assert step(cast) == ("1 document waits for you", "Start reviewing")
    assert "<b>0</b> of 1 document finished" in home(cast)
    cast.decide()
    assert step(cast) == step(cast, cast.auditor) == ("Your results are ready", "Download for Excel")
    assert "<b>1</b> of 1 document finished" in home(cast)
    link = html.fromstring(home(cast)).get_element_by_id("download").get("href")
    assert cast.browser().get(link).getvalue().startswith(b"PK")


def test_a_reviewer_and_an_auditor_get_only_steps_that_they_can_take(cast):
    assert step(cast, cast.reviewer) == step(cast, cast.auditor) == ("No documents yet",)
    cast.upload(marked("Pay $5.", "$5"))
    assert step(cast, cast.reviewer) == ("1 document waits for you", "Start reviewing")
    assert step(cast, cast.auditor) == ("Review is not finished", "See who has what")
    cast.decide("refer")
    assert step(cast, cast.reviewer) == ("Nothing is left for you",)
    cast.decide(user=cast.admin)
    assert step(cast, cast.reviewer) == ("All is reviewed",)


def test_what_nobody_looked_at_is_checked_before_the_download(cast):
    cast.upload(*(marked(f"Pay ${n}.", f"${n}", confidence=0.99) for n in range(1, 4)))
    assert step(cast) == ("Check what nobody looked at", "Start checking")
    assert "Download what there is so far" in home(cast)
    cast.browser().post("/projects/deals/quality/checks/")
    while cast.next(cast.admin):
        cast.decide(user=cast.admin)
    assert step(cast)[0] == "Your results are ready"


def test_a_file_that_could_not_be_added_is_named(cast):
    cast.upload(data=b"%PDF-1.7 and nothing more", name="torn.pdf")
    assert step(cast)[0] == "Add your files"
    assert "<bdi>torn.pdf</bdi> could not be added" in home(cast)


def test_results_are_not_called_ready_while_a_document_has_failed(cast):
    cast.upload({"text": "Nothing here."})
    Document.objects.update(state=Document.State.FAILED)
    assert step(cast) == ("1 document could not be processed", "See why")


def test_a_project_that_must_learn_asks_for_the_first_marks(cast):
    cast.project = from_template("clinical", user=cast.admin, slug="notes")
    cast.upload({"text": "She takes aspirin."})
    assert step(cast) == ("Show it what to find", "Read and mark")


def test_files_that_are_sent_together_are_not_called_a_zip(cast):
    files = [SimpleUploadedFile(f"{name}.txt", f"Pay {name} $5.".encode()) for name in "ab"]
    files.append(SimpleUploadedFile("b.ann", b"T1\tMONEY 6 8\t$5\n"))
    cast.browser().post("/projects/deals/imports/", {"files": files})
    cast.work()
    upload = cast.project.imports.get()
    assert (upload.name, upload.imported, upload.refused, upload.failure) == ("3 files", 2, 0, "")


def test_home_names_the_fields_and_says_that_more_can_be_added(cast):
    url = cast.browser().post("/new-project/", {"template": "invoices"}).url
    said = html.fromstring(cast.browser().get(url).text).get_element_by_id("sought").text_content()
    assert "seller, number, date" in said
    assert "You can add more fields" in said
