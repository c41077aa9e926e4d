"""A project of invoices is told, or notices, which firm receives them."""

import pytest

from reviewapp.projects.templates import from_template
from reviewapp.review.models import NoticedFirm
from reviewapp.runs import tasks
from reviewapp.runs.sources import sources_of
from tests.records.leases import approve, decide, document, send, undo
from tests.records.suppliers import NEW, OLD, failed

US = "Example Workshop Ltd"
SETTINGS = "/projects/deals/settings/"


@pytest.fixture
def cast(committing):
    committing.project.slug = "other"
    committing.project.save()
    committing.project = from_template("invoices", user=committing.admin, slug="deals")
    return committing


def invoice(id, top, foot=""):
    amounts = "Net\t100.00 EUR\nVAT\t20.00 EUR\nTotal\t120.00 EUR"
    return {
        "id": id,
        "text": f"{top}\n\nInvoice number: R-{ord(id)}\nInvoice date: 3 May 2027\n\n{amounts}\n{foot}",
    }


def plain(id, seller, foot=""):
    return invoice(id, f"{seller}\n4 Mill Road\n10115 Berlin\n\nBill to:\n{US}\n1 Sample Lane", foot)


def misleading(id, seller):
    """Our address comes first, and nothing says whose it is."""
    return invoice(id, f"{US}\n1 Sample Lane\n20095 Hamburg\n\n\n\n{seller}\n4 Mill Road\n10115 Berlin")


def seller_of(cast, id):
    return document(cast, id)["record"]["seller"]


def noticed(cast):
    tasks.watch()
    cast.work()
    return send(cast, "GET", "/own-firm").json()["noticed"]


def test_telling_it_reads_again_what_waits_and_keeps_what_was_decided(cast):
    cast.upload(misleading("a", "Acme GmbH"), misleading("b", "Bolt plc"))
    approve(cast, id="b")
    assert seller_of(cast, "a") == US
    reply = send(cast, "PUT", "/own-firm", {"names": ["Example  Workshop", "DE136695976"]}).json()
    assert reply == {"names": ["Example Workshop", "DE136695976"], "noticed": [], "documents": 1}
    cast.work()
    assert (seller_of(cast, "a"), seller_of(cast, "b")) == ("Acme GmbH", US)
    assert send(cast, "PUT", "/own-firm", {"names": reply["names"]}).json()["documents"] == 0
    send(cast, "PUT", "/own-firm", {"names": []})
    cast.work()
    assert seller_of(cast, "a") == US
    assert send(cast, "PUT", "/own-firm", {"names": ["x" * 201]}).status_code == 422


def test_it_is_told_under_settings(cast):
    page = cast.browser().post(f"{SETTINGS}own-firm/", {"names": "<b>Us</b>\r\nDE136695976\r\n"}, follow=True)
    assert ">&lt;b&gt;Us&lt;/b&gt;\nDE136695976</textarea>" in page.text
    cast.browser().post(f"{SETTINGS}own-firm/", {"names": ""})
    assert send(cast, "GET", "").json()["engine_options"]["invoices"] == {}
    assert "Your own firm" not in cast.browser().get("/projects/other/settings/").text


def test_it_notices_us_in_the_first_upload_and_stays_the_same_source(cast):
    plain_ones = [plain("b", "Bolt plc"), plain("c", "Cora Inc"), plain("d", "Dune SARL")]
    cast.upload(misleading("a", "Acme GmbH"), *plain_ones)
    assert (seller_of(cast, "a"), noticed(cast)) == ("Acme GmbH", [US])
    assert f"<strong>{US}</strong>" in cast.browser().get(SETTINGS).text
    assert [source.engine for source in sources_of(cast.project).values()].count("invoices") == 1

    send(cast, "DELETE", "/documents/a")
    assert not NoticedFirm.objects.exists()
    assert noticed(cast) == [US]
    send(cast, "DELETE", "/documents/b")
    assert noticed(cast) == []


def test_one_correction_mends_the_invoices_that_wait_until_it_is_undone(cast):
    cast.upload(misleading("a", "Acme GmbH"), misleading("b", "Bolt plc"))
    assert noticed(cast) == []
    made = decide(cast, "seller", "adjust", "a", value="Acme GmbH")
    assert (noticed(cast), seller_of(cast, "b")) == ([US], "Bolt plc")
    undo(cast, made)
    assert (noticed(cast), seller_of(cast, "b")) == ([], US)


def test_approving_it_as_a_seller_puts_a_wrong_guess_right(cast):
    cast.upload(misleading("a", "Acme GmbH"), misleading("b", "Bolt plc"), misleading("c", "Cora Inc"))
    decide(cast, "seller", "adjust", "a", value="Acme GmbH")
    assert noticed(cast) == [US]
    decide(cast, "seller", "adjust", "b", value=US)
    assert (noticed(cast), seller_of(cast, "c")) == ([], US)


def test_the_invoices_that_we_send_keep_us_as_their_seller(cast):
    customers = {"a": "Acme GmbH", "b": "Bolt plc", "c": "Cora Inc", "d": "Dune SARL"}
    cast.upload(*(misleading(id, f"Bill to:\n{name}") for id, name in customers.items()))
    assert (noticed(cast), {seller_of(cast, id) for id in customers}) == ([], {US})


def test_the_template_flags_a_new_iban(cast):
    cast.upload(plain("a", "Acme GmbH", f"IBAN: {OLD}"), plain("b", "Acme GmbH", f"IBAN: {NEW}"))
    assert (failed(cast, "a"), failed(cast, "b")[0][:33]) == ([], "This IBAN is new for this seller.")
