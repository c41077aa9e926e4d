"""The server's side of the record screen: what it shows to whom, and what an approval does."""

import csv

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Answer, Decision, Item
from tests.cast import marked
from tests.records.leases import (
    CORA,
    RECORD,
    TEXT,
    P,
    approve,
    cell,
    changed,
    decide,
    declare,
    document,
    exported,
    finished,
    line,
    send,
    waiting,
)
from tests.records.screen import Screen
from tests.workbench.test_workbench import call

WRONG = changed(rent={"net": 100.1, "tax": 20.2, "total": 130.3})


@pytest.fixture
def cast(committing):
    declare(committing, "rent.net + rent.tax == rent.total")
    return committing


def doubted(*pointers, **said):
    return {pointer: {"confidence": 0.5, **said} for pointer in pointers}


def place(words):
    return [[TEXT.index(words), TEXT.index(words) + len(words)]]


def statuses(cast, *pointers):
    return [document(cast)["evidence"][pointer]["status"] for pointer in pointers]


def ok(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_an_approval_verifies_what_waited_or_was_visited_and_one_undo_takes_it_back(cast):
    cast.upload(line(evidence=doubted("/law", "/parties/1/role")))
    screen = Screen(cast).visit("signed")
    ok(screen.approve())
    assert statuses(cast, "/law", "/parties/1/role", "/signed") == ["verified"] * 3
    assert (statuses(cast, "/capped"), document(cast)["complete"]) == (["auto_accepted"], False)
    assert finished(cast) == {"a": RECORD}
    assert len(ok(screen.undo())["cards"]) == 1
    assert (waiting(cast), statuses(cast, "/signed")) == ({"/law", "/parties/1/role"}, ["auto_accepted"])
    ok(screen.approve())
    assert replay(cast.project).matches


def test_a_record_is_dealt_whole_to_one_person(cast):
    cast.upload(*(line(id=id, confidence=0.5) for id in "ab"))
    first, second, third = (Screen(cast, user) for user in (cast.reviewer, cast.second, cast.third))
    assert ([card["quote"] for card in (*first.cards, *second.cards)], third.cards) == (["a", "b"], [])
    assert call(first.client, "more", held=[first.card["id"]]).json()["lost"] == {}
    ok(call(first.client, "release", held=[first.card["id"]], until="2999-01-01T00:00:00Z"))
    assert Screen(cast, cast.third).card["quote"] == "a"
    assert list(call(first.client, "more", held=[first.card["id"]]).json()["lost"]) == [str(first.card["id"])]


def test_a_check_counts_only_if_its_cell_was_visited(cast):
    cast.upload(line(evidence=doubted("/law")))
    screen = Screen(cast)
    Item.objects.update(sampled=True)  # It is drawn while the page holds the record.
    ok(screen.approve())
    assert waiting(cast) == {"/law"}
    again = Screen(cast)
    assert again.slot("law")["needsVisit"]
    ok(again.visit("law").approve())
    assert waiting(cast) == set()


def test_where_scores_are_hidden_nothing_tells_a_random_check_from_a_doubt(cast):
    cast.configure(hide_scores=True)
    cast.upload(line(evidence=doubted("/law")))
    signed = Answer.objects.get(label="signed")
    Item.objects.create(
        project=cast.project,
        document=signed.document,
        answer=signed,
        reason="spot_check",
        sampled=True,
        position=0,
    )
    screen, keys = Screen(cast), ("status", "isAsked", "needsVisit", "notes")
    assert [screen.slot("signed")[key] for key in keys] == [screen.slot("law")[key] for key in keys]
    assert "confidence" not in str(screen.card)


@pytest.mark.parametrize("hide_scores", [False, True])
def test_a_value_with_an_objection_has_a_warning_and_is_verified_only_by_a_visit(cast, hide_scores):
    cast.configure(hide_scores=hide_scores)
    evidence = doubted("/law", flags=["ENGINES_DISAGREE"]) | doubted("/signed", flags=["GUESSED"])
    cast.upload(line(evidence=evidence))
    screen = Screen(cast)
    law, signed = screen.slot("law"), screen.slot("signed")
    assert (law["warning"], law["needsVisit"], law["notes"]) == ("Two ways of finding it disagree.", True, [])
    assert (signed["warning"], signed["needsVisit"]) == ("", hide_scores)
    ok(screen.visit("signed").approve())
    assert waiting(cast) == {"/law"}
    ok(Screen(cast).visit("law").approve())
    assert waiting(cast) == set()


def test_the_beginning_of_a_code_or_a_word_takes_the_whole_of_it(committing):
    types = {"Number": "reference", "Account": "iban", "VAT": "tax_id", "Name": "", "Due": "date"}
    for name, value_type in types.items():
        committing.project.labels.create(name=name, value_type=value_type, field="one")
    text = (
        "Zeichen BB/26/41\nKaya-Brandt\nIBAN DE48 4005 0150 0000 9988 77\nTVA FR40303265045\nBis 05.11.2026"
    )
    committing.upload({"text": text})
    screen = Screen(committing)

    def taken(name, typed):
        reply = ok(screen.find(name, typed))
        matches = reply["exact"] or ([] if reply["isValue"] else reply["others"])
        return text[slice(*matches[0]["parts"][0])] if matches else typed

    for name in ("Number", "Name"):
        assert {taken(name, typed) for typed in ("BB", "BB/", "bb/2", "BB/26")} == {"BB/26/41"}
    assert {taken("Account", typed) for typed in ("DE", "DE48 40", "DE484005")} == {text[34:61]}
    assert (taken("VAT", "FR403"), taken("Name", "Kay")) == ("FR40303265045", "Kaya-Brandt")
    assert [taken("Number", typed) for typed in ("26/41", "BB/26/42")] == ["26/41", "BB/26/42"]
    assert [taken("Due", typed) for typed in ("05.11", "03/04/2027")] == ["05.11.2026", "03/04/2027"]


def test_amounts_lead_among_the_candidates_for_a_number(committing):
    declare(committing, schema={"properties": {"tax": {"type": ["number", "null"]}}})
    text = "4 rue des Lilas, 59000 Lille\n1 kg\nTVA 5,5 %\t9,90\nTotal\t1 689,90 €\nFrais\t40 €"
    committing.upload({"text": text})
    screen = Screen(committing)
    assert set(screen.options("tax")[:3]) == {"9.90", "1,689.90", "40"}


def test_each_way_to_mend_a_value(cast):
    cast.upload(line(confidence=0.5))
    screen = Screen(cast).visit("law", parts=place("Texas")).pick("capped", "yes")
    screen.visit("signed", value="4 May 2027").visit("uses", none=True).add("uses", value="shed")
    assert screen.options("capped") == ["yes", "no"]
    assert "4 May 2027" in [reading["words"] for reading in screen.check()["readings"]]
    ok(screen.visit("rent.tax", none=True).approve())
    rent = RECORD["rent"] | {"tax": None}
    record = changed(law="Texas", capped=True, signed="2027-05-04", uses=["office", "shed"], rent=rent)
    assert finished(cast) == {"a": record}
    assert [document(cast)["evidence"][at].get("quote") for at in ("/law", "/signed")] == ["Texas", None]


def test_a_value_that_cannot_be_read_is_named_and_nothing_is_saved(cast):
    cast.upload(line(confidence=0.5))
    screen = Screen(cast).visit("signed", value="31 February 2027")
    assert any("February" in reading["question"] for reading in screen.check()["readings"])
    reply = screen.approve()
    assert (reply.status_code, reply.json()["detail"][:7]) == (422, "signed:")
    assert not Decision.objects.exists()


def test_typing_finds_a_value_by_its_beginning_or_in_another_spelling(cast):
    cast.upload(line(confidence=0.5))
    screen = Screen(cast)

    def found(name, typed):
        reply = ok(screen.find(name, typed))
        return [option["words"] for option in (*reply["exact"], *reply["others"])]

    assert found("law", "tex")[0] == "Texas"
    assert found("rent.total", "13") == ["130.30"]
    assert found("signed", "2027-05-03") == ["3 May 2027"]
    assert found("parties[0].role", "lord") == ["landlord"]
    assert found("law", "(*") == []
    assert [screen.find(*bad).status_code for bad in (("law", " "), ("nothing", "a"))] == [422, 422]


def test_a_whole_figure_is_not_taken_for_the_beginning_of_another(committing):
    committing.project.labels.create(name="Total", value_type="money", field="one")
    committing.project.labels.create(name="Day", value_type="date", field="one")
    committing.upload({"text": "Price € 717,97, total € 717,97 and tax € 4,11 today."})
    screen = Screen(committing)
    begun = ok(screen.find("Total", "4"))
    assert (begun["exact"], begun["others"][0]["words"], begun["isValue"]) == ([], "4.11 EUR", True)
    [exact] = ok(screen.find("Total", "717.97", near=0, taken=[6, 8]))["exact"]
    assert (exact["words"], exact["parts"][0][0] > 20) == ("717.97 EUR", True)
    days = [option["words"] for option in ok(screen.find("Day", "03/04/2027"))["others"]]
    assert sorted(days) == ["3 April 2027", "4 March 2027"]
    total, day = screen.visit("Total", parts=[[46, 51]]).visit("Day", value="03/04/2027").check()["readings"]
    assert (bool(total["question"]), bool(day["question"]), day["words"]) == (True, True, "03/04/2027")


def test_truth_that_comes_or_goes_later_adds_no_row_to_an_approved_table(cast):
    three, one = changed(parties=[*RECORD["parties"], CORA]), changed(parties=RECORD["parties"][:1])
    cast.upload(line(three, confidence=0.5))
    fewer = cast.upload(line(one), truth=True)
    ok(approve(cast))
    cast.outcome(send(cast, "DELETE", f"/api/v1/imports/{fewer.id}"))
    assert document(cast)["record"] == one
    cast.upload(line(three), truth=True)
    assert document(cast)["record"] == one


def test_rows_that_nobody_visited_outlast_a_new_run_once_the_table_is_called_complete(cast):
    cast.upload(line(evidence=doubted("/law")), model="one")
    ok(Screen(cast).visit("parties").approve())
    cast.upload(line(changed(parties=[*RECORD["parties"], CORA])), model="two")
    assert document(cast)["record"] == RECORD


def test_a_record_is_reviewed_while_its_document_is_run_again(cast):
    cast.upload(line(confidence=0.5))
    Document.objects.update(state="pending")
    ok(Screen(cast).approve())
    assert (approve(cast).status_code, cast.counts()["open_items"]) == (409, 0)


def test_an_uploaded_list_offers_its_near_entries(cast):
    declare(cast, schema={"properties": {"firm": {"type": "string", "x-type": "choice"}}})
    firms = "\n".join(["firm", "Acme Ltd.", *(f"Supplier {n}" for n in range(30))])
    cast.api().post(f"{P}/choices/firm", {"file": SimpleUploadedFile("a.csv", firms.encode())})
    cast.work()
    cast.upload(line({"firm": "Akme Ltd"}))
    screen = Screen(cast)
    assert (screen.options("firm"), screen.approve().status_code) == (["Acme Ltd."], 422)
    ok(screen.pick("firm", "Acme Ltd.").approve())
    assert document(cast)["record"] == {"firm": "Acme Ltd."}


def test_a_row_is_put_between_others_and_leaves_them_as_they_were(cast):
    cast.upload(line(evidence=doubted("/law")))
    screen = Screen(cast).visit("parties")
    screen.rows.insert(1, "parties[+0]")
    screen.add("parties[+0].name", parts=place("Cora Inc")).add("parties[+0].role", value="Tenant")
    screen.add("parties[+1].name")  # A row that was left empty.
    ok(screen.approve())
    parties = [RECORD["parties"][0], CORA, RECORD["parties"][1]]
    assert finished(cast)["a"]["parties"] == parties
    assert statuses(cast, "/parties/1/name", "/parties/2/name") == ["verified", "auto_accepted"]
    assert Screen(cast, query=f"?document={screen.card['document']}").rows[1] == "parties[2]"
    [row] = csv.DictReader(cast.api().get(f"{P}/exports/sheet?format=csv").getvalue().decode().splitlines())
    assert [row[f"parties[{place}].name"] for place in range(3)] == [party["name"] for party in parties]
    ok(screen.undo())
    assert document(cast)["record"] == RECORD
    ok(approve(cast, changed(parties=parties[::-1])))
    send(cast, "POST", "/datasets", {"name": "gold"})
    for path in ("/exports/records", "/exports/eval", "/datasets/gold/1/export"):
        assert exported(cast, path)[0]["record"]["parties"] == parties[::-1]


def test_rows_are_joined_by_taking_over_a_value(cast):
    cast.upload(line(confidence=0.5))
    screen = Screen(cast).visit("parties[1].name", none=True).visit("parties[1].role", none=True)
    ok(screen.visit("parties[0].role", copies=screen.slot("parties[1].role")["answer"]).approve())
    assert finished(cast)["a"]["parties"] == [{"name": "Acme Ltd", "role": "landlord"}]


def test_a_failed_check_takes_a_mended_value_or_a_reason_for_that_very_failure(cast):
    cast.upload(line(WRONG), line(WRONG, id="b"))
    screen = Screen(cast)
    [failure] = screen.card["failures"]
    assert failure["cells"] == ["rent.net", "rent.tax", "rent.total"]
    assert screen.approve().status_code == 422
    excuse = {"comment": "A fee is added.", "excuses": [failure["key"]]}
    assert screen.visit("rent.total", value="140").approve(**excuse).status_code == 422
    assert screen.visit("rent.total", parts=place("120.30")).check()["failures"] == []
    ok(screen.approve())
    other = Screen(cast)
    ok(other.approve(**excuse | {"excuses": [other.card["failures"][0]["key"]]}))
    assert finished(cast) == {"a": RECORD, "b": WRONG}
    assert (
        "“A fee is added.”"
        in other.client.get(f"/projects/deals/review/?document={other.card['document']}").text
    )


def test_a_change_by_someone_else_refuses_the_approval_and_a_new_route_does_not(cast):
    cast.upload(line(evidence=doubted("/law", "/signed")))
    screen = Screen(cast)
    decide(cast, "law", "adjust", value="Texas")
    reply = screen.approve()
    assert (reply.status_code, "law has changed since you saw it. admin" in reply.text) == (409, True)
    screen = Screen(cast)
    cast.configure(threshold=0.4)
    cast.outcome(send(cast, "POST", "/reroute"))
    ok(screen.approve())
    assert statuses(cast, "/signed") == ["verified"]


def test_a_second_review_is_blind_and_a_dispute_shows_both_values(cast):
    cast.configure(double_review_rate=1)
    cast.upload(line(evidence=doubted("/law", "/capped")))
    ok(Screen(cast).visit("law", value="Texas").approve())
    assert Screen(cast).cards == []
    assert (
        "already answered"
        in Screen(cast, query=f"?document={document(cast)['number']}").slot("law")["withheld"]
    )
    second = Screen(cast, cast.second)
    assert (second.slot("law")["words"], "reviewer-a" in str(second.card)) == ("Ohio", False)
    ok(second.approve())
    third = Screen(cast, cast.third)
    assert [(option["words"], option["reason"]) for option in third.slot("law")["options"]] == [
        ("Texas", "reviewer-a said so."),
        ("Ohio", "reviewer-b said so."),
    ]
    ok(third.pick("law", "Texas").approve())
    assert finished(cast)["a"]["law"] == "Texas"


def test_a_record_is_skipped_or_referred_whole(cast):
    cast.upload(line(confidence=0.5))
    screen = Screen(cast)
    ok(screen.send("skip"))
    assert Screen(cast).cards == []
    ok(screen.undo())
    ok(screen.send("refer", comment="Which law?", answer=cell(cast, "law")["id"]))
    assert Screen(cast, cast.second).cards == []
    assert "reviewer-a: “Which law?”" in Screen(cast, cast.admin).slot("law")["notes"]


def test_a_currency_is_asked_for_once(committing):
    for name in ("Net", "Total"):
        committing.project.labels.create(name=name, value_type="money", field="one")
    sent = marked("Net 10.00, total 12.00", "10.00", "12.00", id="a")
    sent["spans"] = [
        span | {"label": name} for span, name in zip(sent["spans"], ("Net", "Total"), strict=True)
    ]
    committing.upload(sent)
    screen = Screen(committing)
    assert "Which currency" in screen.slot("Total")["question"]
    assert screen.approve().status_code == 422
    ok(screen.visit("Net", value="chf").approve())
    assert document(committing)["record"] == {"Net": "10 CHF", "Total": "12 CHF"}


def test_a_document_that_must_be_read_asks_about_every_cell(cast):
    cast.upload(line())
    stored = Answer.objects.first().document
    Item.objects.create(project=cast.project, document=stored, reason="escalated", position=0)
    screen = Screen(cast)
    assert all(slot["isAsked"] for slot in screen.card["slots"])
    ok(screen.approve())
    assert (document(cast)["complete"], cast.counts()["open_items"]) == (True, 0)


@pytest.mark.parametrize(
    "entry",
    [
        {"name": "nothing"},
        {"name": "parties[].name", "value": "x"},
        {"name": "parties[7].name", "value": "x"},
        {"name": "law", "value": "x"},
        {"name": "uses", "parts": [[5, 9999]]},
        {"name": "uses", "option": "other"},
        {"name": "uses", "copies": 999999},
        {"name": "parties", "value": "x"},
    ],
)
def test_an_entry_that_makes_no_sense_is_refused(cast, entry):
    cast.upload(line(evidence=doubted("/signed")))
    assert Screen(cast).add(**entry).approve().status_code in (409, 422)
    assert not Decision.objects.exists()
