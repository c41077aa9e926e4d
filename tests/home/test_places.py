"""The six places, the pages in each, and the words on them."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from lxml import html

from reviewapp.projects.models import Project
from reviewapp.projects.templates import from_template
from reviewapp.projects.templatetags.places import PLACES
from reviewapp.removal.endings import set_archived
from tests.cast import marked

SIX = ["Home", "Review", "Documents", "Quality", "Export", "Settings"]
# What people who do not program did not understand.
PRIVATE = re.compile(
    r"\b(spans?|edges?|parts|annotat\w+|operations?|escalat\w+|ground truth|(un)?certif\w+|recall|precision"
    r"|f1|held.out|eval|frozen|freeze|ner|llm|tagger|checkpoint|slug|engines?|items?|queue|policy)\b",
    re.IGNORECASE,
)
CONSTANT = re.compile(r"\b[A-Z]+_[A-Z_]+\b")
NEWCOMERS = [
    *("/", "/new-project/", "/new-project/?own"),
    *(
        "",
        "review/",
        "queue/",
        "queue/team/",
        "documents/",
        "documents/spans/",
        "documents/assign/?all",
        "imports/",
    ),
    *("documents/remove/?all", "quality/", "quality/evaluation/", "quality/policy/", "quality/policy/apply/"),
    *("models/", "exports/", "exports/datasets/", "operations/", "settings/", "settings/labels/"),
    *("settings/labels/field/", "settings/links/", "settings/engines/", "settings/members/"),
    *("settings/removed/", "settings/archive/", "settings/archive/erase/"),
]


def page(cast, path, user=None):
    path = path if path.startswith("/") else f"/projects/{cast.project.slug}/{path}"
    reply = cast.browser(user).get(path, follow=True)
    assert reply.status_code == 200, path
    return html.fromstring(reply.text)


def places(tree):
    return {link.text: link.get("href") for link in tree.xpath("//nav[@class='places']/a")}


def pages(tree):
    return tree.xpath("//nav[@class='subnav']/a/text()")


def current(tree):
    return tree.xpath("//nav[@class='places' or @class='subnav']//a[@aria-current]/text()")


def in_sight(tree):
    """A closed section shows only its summary."""
    for hidden in tree.xpath("//details[not(@open)]/*[not(self::summary)] | //script | //code"):
        hidden.drop_tree()
    return " ".join([*tree.itertext(), *tree.xpath("//@placeholder | //@aria-label")])


def private_words(cast, paths):
    texts = {path: in_sight(page(cast, path)) for path in paths}
    found = {path: [*PRIVATE.finditer(text), *CONSTANT.finditer(text)] for path, text in texts.items()}
    return {path: sorted({one[0] for one in own}) for path, own in found.items() if own}


@pytest.fixture
def invoices(cast):
    cast.project = from_template("invoices", user=cast.admin, slug="invoices")
    cast.project.memberships.create(user=cast.reviewer, role="reviewer")
    return cast


def test_an_admin_and_an_auditor_have_six_places_and_a_reviewer_three(cast):
    assert list(places(page(cast, ""))) == list(places(page(cast, "", cast.auditor))) == SIX
    assert list(places(page(cast, "", cast.reviewer))) == SIX[:3]


@pytest.mark.parametrize("archived", [False, True])
def test_every_link_of_the_navigation_opens_for_whoever_is_shown_it(cast, archived):
    set_archived(project=cast.project, user=cast.admin, archived=archived)
    for user in (cast.admin, cast.reviewer, cast.auditor):
        for title, path in places(page(cast, "", user)).items():
            for link in page(cast, path, user).xpath("//nav[@class='subnav' or @class='places']/*//a/@href"):
                assert current(page(cast, link, user))[0] == title


def test_every_page_of_the_table_is_found_by_its_address(cast):
    for place, own in PLACES.items():
        for listed in own:
            assert current(page(cast, listed.path))[0] == place


def test_a_project_of_fields_opens_documents_on_its_sheet_and_hides_what_it_does_not_use(invoices):
    assert places(page(invoices, ""))["Documents"] == "/projects/invoices/sheet/"
    assert pages(page(invoices, "sheet/")) == ["Sheet", "List", "Add files"]
    assert pages(page(invoices, "queue/")) == ["To review", "Waiting list", "Team"]
    assert pages(page(invoices, "settings/")) == ["General", "What to find", "How to find it", "Members"]
    assert current(page(invoices, "settings/webhooks/")) == ["Settings", "Webhooks"]


def test_a_project_without_fields_has_no_sheet(cast):
    assert pages(page(cast, "documents/")) == ["List", "Values", "Add files"]
    assert pages(page(cast, "quality/")) == ["Errors", "Evaluation"]


def test_the_screens_of_review_keep_the_second_level_in_a_menu(cast):
    document = cast.upload(marked("Pay $5.", "$5")).documents.get()
    for path in ("review/", "annotate/", f"documents/{document.id}/"):
        tree = page(cast, path)
        assert (pages(tree), current(tree)[0]) == ([], "Review")
        assert "Waiting list" in tree.xpath("//nav[@class='places']/details//a/text()")


def test_the_header_shows_running_work_until_it_ends(cast):
    cast.browser().post("/projects/deals/imports/", {"text": "Pay $5."})
    poll = page(cast, "settings/").get_element_by_id("running").get("data-poll")
    assert cast.browser().get(poll).status_code == 200
    cast.work()
    assert cast.browser().get(poll).status_code == 204
    assert page(cast, "settings/").get_element_by_id("running", None) is None


def test_a_template_needs_no_typing_even_the_second_time(cast):
    made = [cast.browser().post("/new-project/", {"template": "contracts"}).url for _ in range(2)]
    assert made == ["/projects/contracts/", "/projects/contracts-2/"]
    assert Project.objects.get(slug="contracts-2").name == "Contracts 2"
    assert "Give the project a name" in cast.browser().post("/new-project/", {"labels": ["DATE"]}).text


def test_no_page_of_a_newcomer_uses_the_codes_own_words(invoices):
    assert private_words(invoices, ["", "imports/", "quality/", "models/"]) == {}
    bill = SimpleUploadedFile("bill.txt", b"Acme GmbH\nInvoice date: 4 March 2027\nTotal: 104,00 EUR\n")
    invoices.browser().post("/projects/invoices/imports/", {"files": [bill]})
    invoices.work()
    invoices.decide()
    assert private_words(invoices, NEWCOMERS) == {}
    for path in ("", "queue/", "documents/", "documents/spans/", "quality/", "exports/"):
        assert not re.search(r"\blabels?\b", in_sight(page(invoices, path)), re.IGNORECASE), path
