from django.core.files.uploadedfile import SimpleUploadedFile

from reviewapp.documents.models import Document
from reviewapp.imports.templatetags.advice import in_page_words
from reviewapp.projects.models import Project

IMPORTS = "/projects/deals/imports/"
ENGINES = "/projects/deals/settings/engines/"


def defaults(page):
    """What the engines form would send untouched."""
    fields = (field for form in page.context["forms"] for field in form)
    return {field.html_name: field.value() for field in fields if field.value() is not False}


def test_a_new_project_takes_its_slug_from_its_name(cast):
    form = {"name": "Lease Deals", "engines": ["rules"], "labels": ["DATE"], "more_labels": "RENT, "}
    assert cast.browser().post("/new-project/", form).url == "/projects/lease-deals/"
    assert [label.name for label in Project.objects.get(slug="lease-deals").labels.all()] == ["DATE", "RENT"]


def test_pasted_text_keeps_its_spaces_and_its_markup_stays_text(cast):
    cast.browser().post(IMPORTS, {"text": "\r\n  <b>USD 5</b>", "name": "<i>note</i>"})
    cast.work()
    assert list(Document.objects.values_list("name", "text")) == [("<i>note</i>", "\n  <b>USD 5</b>")]


def test_several_files_are_one_import_so_that_brat_pairs_meet(cast):
    files = [SimpleUploadedFile("a.txt", b"Pay $5."), SimpleUploadedFile("a.ann", b"T1\tMONEY 4 6\t$5\n")]
    cast.browser().post(IMPORTS, {"files": files, "spans": "truth"})
    cast.work()
    assert cast.spans() == [("$5", "verified")]


def test_a_table_is_previewed_and_imported_by_the_chosen_columns(cast):
    def table():
        return SimpleUploadedFile("t.csv", b"ref;body\nr1;Pay USD 5.\n")

    preview = cast.browser().post(IMPORTS + "preview/", {"files": table()}).text
    assert '<option value="body" selected>' in preview
    cast.browser().post(IMPORTS, {"files": table(), "text_column": "body", "id_column": "ref"})
    cast.work()
    assert list(Document.objects.values_list("name", "text")) == [("r1", "Pay USD 5.")]


def test_a_column_named_text_is_preferred_to_a_longer_one(cast):
    table = SimpleUploadedFile("t.csv", b"note,Text\nA much longer remark,Pay $5.\n")
    assert (
        '<option value="Text" selected>' in cast.browser().post(IMPORTS + "preview/", {"files": table}).text
    )


def test_json_with_other_keys_is_refused_in_the_forms_words_and_then_imported(cast):
    def lines():
        return SimpleUploadedFile("t.jsonl", b'{"ref": "r1", "body": "Pay USD 5."}\n')

    cast.browser().post(IMPORTS, {"files": lines()})
    cast.work()
    page = cast.browser().get(IMPORTS).text
    assert ("the option “Text field”" in page, "--text-column" in page) == (True, False)
    cast.browser().post(IMPORTS, {"files": lines(), "text_key": "body", "id_key": "ref"})
    cast.work()
    assert list(Document.objects.values_list("name", "text")) == [("r1", "Pay USD 5.")]


def test_a_flag_with_a_value_becomes_a_field_with_that_value():
    assert in_page_words("Add --offsets utf16.") == "Add the option “Offsets count: utf16”."


def test_an_auditor_is_not_told_that_nothing_needs_review_while_something_does(cast):
    cast.upload({"text": "Pay $5.", "spans": [{"start": 4, "end": 6, "label": "MONEY", "confidence": 0.1}]})
    assert "Nothing needs review" not in cast.browser(cast.auditor).get(IMPORTS).text


def test_a_new_project_says_which_labels_no_engine_looks_for(cast):
    form = {"name": "Leases", "engines": ["rules"], "labels": ["DATE"], "more_labels": "TENANT"}
    assert "will learn TENANT from you" in cast.browser().post("/new-project/", form, follow=True).text
    assert "Nothing looks for ORG." in cast.browser().get("/projects/deals/imports/").text


def test_turning_on_a_language_model_with_no_server_gives_a_warning(cast, monkeypatch):
    monkeypatch.delenv("SPANREVIEW_LLM_URL", raising=False)
    admin = cast.browser()
    untouched = admin.get(ENGINES)
    assert "has no server" not in untouched.text
    assert "has no server" in admin.post(ENGINES, defaults(untouched) | {"llm-on": "on"}, follow=True).text


def test_a_bad_filter_is_refused_with_a_way_back(cast):
    page = cast.browser().get("/projects/deals/queue/?max=7")
    assert page.status_code == 422
    assert '<a href="/projects/deals/queue/">Try it without the filter</a>' in page.text


def test_the_imports_page_shows_a_refused_line_with_its_cause(cast):
    cast.upload({"text": "Short", "spans": [{"start": 2, "end": 40, "label": "MONEY"}]})
    page = cast.browser().get(IMPORTS).text
    assert "notes.jsonl, line 1:" in page
    assert "past the text" in page


def test_engines_are_tried_without_storing_and_then_saved(cast):
    admin = cast.browser()
    form = defaults(admin.get(ENGINES)) | {"rules-on": "on", "text": "Revenue was $1.2 million."}
    assert "1200000 USD" in admin.post(ENGINES + "trial/", form).text
    assert not Document.objects.exists()
    admin.post(ENGINES, form | {"ner-on": "on"})
    assert cast.seen_by(cast.admin).engines == {"rules": {}, "ner": {}}


def test_a_project_may_have_no_engine(cast):
    assert cast.browser().post(ENGINES).status_code == 302
    assert cast.seen_by(cast.admin).engines == {}


def test_a_nul_in_a_search_is_refused_or_finds_nothing(cast):
    for path in ("documents/?q=%00", "queue/?label=%00", "audit/?document=%00"):
        assert cast.browser().get(f"/projects/deals/{path}").status_code < 500


def test_a_bad_pattern_comes_back_with_its_cause_and_what_was_typed(cast):
    page = cast.browser().post("/projects/deals/settings/labels/", {"name": "LOT", "patterns": "lot (\\d+"})
    assert (bool(page.context["form"].errors), "lot (\\d+" in page.text) == (True, True)
    assert not cast.project.labels.filter(name="LOT").exists()


def test_a_threshold_set_by_hand_is_a_new_version_of_the_policy(cast):
    rates = {"threshold": 0.8, "spot_check_rate": 0, "document_check_rate": 0, "double_review_rate": 0}
    cast.browser().post("/projects/deals/settings/", {"name": "Deals", "currency": "cad"} | rates)
    project = cast.seen_by(cast.admin)
    assert (project.currency, project.policy.version, project.policy.threshold) == ("CAD", 2, 0.8)
