"""The log of requests to a language model, and what a failed request leaves behind."""

import pytest

from reviewapp.runs.batches import start_rerun
from reviewapp.runs.models import Call
from tests.cast import marked
from tests.scripted_llm import KEY, ScriptedLlm, boundaries, completion, failure, span

P = "/api/v1/projects/deals"
FIVE = boundaries(span("$5", 4, "MONEY"))
LONG_ID = "contracts/2027/northern-region/lease-0042"


@pytest.fixture
def model(cast, monkeypatch):
    with ScriptedLlm(FIVE) as server:
        server.configure(monkeypatch)
        cast.configure(engines=["llm"])
        yield server


def page_of(cast, call):
    return cast.browser().get(f"/projects/deals/quality/calls/{call.id}/").content.decode()


def test_a_calls_page_shows_what_was_sent_what_came_back_and_the_cost(cast, model):
    model.steps = [completion(FIVE, cost=0.00125)]
    cast.upload({"text": "Pay $5 to <b>us</b>."})
    page = page_of(cast, Call.objects.get())
    assert all(words in page for words in ("Pay $5 to &lt;b&gt;us", "span_text", "0.001250"))
    assert KEY not in page


def test_configured_prices_give_the_cost_where_the_server_does_not(cast, model, settings):
    settings.LLM_PRICES = (2.0, 10.0)
    cast.upload({"text": "Pay $5."})
    assert Call.objects.get().cost == pytest.approx((120 * 2 + 30 * 10) / 1e6)


def test_a_request_that_failed_the_run_is_logged_and_a_rerun_takes_its_document_up(cast, model):
    model.steps = [failure(500, headers={"Retry-After": "0"})]
    cast.upload({"text": "Pay $5."})
    assert list(Call.objects.values_list("status", flat=True)) == [500] * len(model.requests) != []
    model.steps = [FIVE]
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()
    assert (cast.spans(), cast.counts()["failed"]) == ([("$5", "auto_accepted")], 0)


def test_trouble_is_shown_beside_done_and_goes_after_a_good_rerun(cast, model):
    model.steps = [completion("", "content_filter")]
    upload = cast.upload({"text": "Pay $5.", "id": "a"})

    def trouble():
        said = "must be read by a person" in cast.browser().get("/projects/deals/imports/").content.decode()
        escalated = cast.api().get(f"/api/v1/imports/{upload.id}").json()["escalated"]
        return said, escalated, len(cast.api().get(f"{P}/documents/a").json()["issues"])

    assert trouble() == (True, 1, 1)
    for step, expected in ((model.steps[0], (True, 1, 1)), (FIVE, (False, 0, 0))):
        model.steps = [step]
        start_rerun(project=cast.project, user=cast.admin)
        cast.work()
        assert trouble() == expected


def test_the_log_is_searched_by_a_documents_whole_id(cast, model):
    cast.upload({"text": "Pay $5.", "id": LONG_ID}, {"text": "Pay $5 more.", "id": "other"})
    found = cast.api().get(f"{P}/calls", {"document_id": LONG_ID}).json()
    assert [call["document_name"] for call in found] == [LONG_ID]
    page = cast.browser().get("/projects/deals/quality/calls/", {"document": f"{LONG_ID} "}).content.decode()
    assert (f"<td>{LONG_ID}</td>" in page, "<td>other</td>" in page) == (True, False)


def test_a_request_keeps_no_other_documents_words_and_loses_its_own_on_erasure(cast, model):
    cast.upload(*(marked(f"Lot {n} costs $9.", "$9") for n in range(5)), truth=True, complete=True)
    cast.upload({"text": "Pay $5.", "id": "a"})
    call = Call.objects.get()
    assert ("costs $9" in str(model.requests), "costs $9" in call.request) == (True, False)
    assert cast.api().delete(f"{P}/documents/a").status_code in (200, 204)
    erased = cast.api().get(f"{P}/calls/{call.id}").json()
    assert [erased[name] for name in ("request", "response", "output", "document_number")] == [
        "",
        "",
        "",
        None,
    ]
    assert "Open the document" not in page_of(cast, call)


def test_a_calls_document_is_called_removed_until_it_is_erased(cast, model):
    cast.upload({"text": "Pay $5.", "id": "lease-7"})
    call = Call.objects.get()
    asked = cast.api().post(f"{P}/removals", {"documents": ["lease-7"]}, "application/json")
    removal = cast.outcome(asked)["result"]["removal"]
    page, listed = page_of(cast, call), cast.browser().get("/projects/deals/quality/calls/").text
    assert "Its document is removed" in page
    assert "Pay $5." in page
    assert "<td>lease-7</td>" in listed
    assert "erased" not in (page + listed).lower()
    assert cast.api().get(f"{P}/calls/{call.id}").json()["document_number"] == call.document_id

    cast.outcome(cast.api().post(f"{P}/removals/{removal}/erase"))
    page, listed = page_of(cast, call), cast.browser().get("/projects/deals/quality/calls/").text
    assert "The document was erased" in page
    assert "Pay $5." not in page
    assert "<td>Erased</td>" in listed
