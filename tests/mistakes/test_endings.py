"""Archiving a project, and erasing it."""

from extraction.labels import Label
from reviewapp.audit.verifier import verify
from reviewapp.exports.datasets.versions import freeze
from reviewapp.projects.setup import create_project, save_label
from reviewapp.removal.holds import set_hold
from tests.cast import marked
from tests.erasure.test_erasing import MARKER, leave_unread, tables_holding

API = "/api/v1/projects/deals"


def test_an_archived_project_is_read_and_not_changed_until_it_is_unarchived(cast, admin):
    cast.upload(marked("Pay $5.", "$5"))
    item, before = cast.next().item, admin.sees()
    assert admin.ask("PUT", "/archive", {"archived": True}).status_code == 200
    assert admin.sees() == before
    refusals = [
        admin.ask("POST", f"/api/v1/items/{item.id}/decision", {"action": "accept"}),
        admin.ask("POST", "/documents", {"documents": [{"text": "More."}]}),
        admin.ask("PATCH", "", {"threshold": 0.1}),
    ]
    assert {(reply.status_code, "is archived" in reply.text) for reply in refusals} == {(409, True)}
    assert "<h2>Archived</h2>" in cast.browser(cast.reviewer).get("/").text
    assert cast.browser(cast.reviewer).get("/projects/deals/review/").status_code == 200
    cast.browser().post("/projects/deals/settings/archive/", {"unarchive": ""})
    assert cast.decide(item=item)


def test_erasing_a_project_leaves_a_trail_and_not_a_word(cast, admin):
    owner = cast.member("owner", "admin")
    save_label(project=cast.project, user=owner, label=Label("PARTY", terms=(MARKER,)))
    lines = [marked(f"{MARKER} {n} owes $5.", "$5", id=f"{MARKER} {n}") for n in range(3)]
    cast.upload(*lines, {"id": MARKER}, name=f"{MARKER}.jsonl")
    cast.decide(comment=MARKER)
    freeze(project=cast.project, user=owner, name="gold")
    cast.project.endpoints.create(url=f"https://receiver.invalid/{MARKER}", types=["ping"], sequence=0)
    admin.do("POST", "/removals", {"documents": [f"{MARKER} 1"]})
    admin.do("DELETE", "/labels/PARTY")
    api = cast.api(owner)
    address = api.delete(API)["Location"]
    leave_unread(cast, {"text": MARKER})
    cast.work()

    done = api.get(address).json()
    assert (done["state"], done["result"]["documents"], tables_holding(MARKER)) == ("done", 3, set())
    assert "The project is erased" in cast.browser(owner).get(f"{address.removeprefix('/api/v1')}/").text
    assert (admin.ask("GET", "").status_code, admin.api.get("/api/v1/projects").json()) == (404, [])
    left = f"/api/v1/projects/{done['result']['slug']}"
    assert verify(admin.api.get(f"{left}/exports/audit").getvalue().splitlines())
    assert admin.api.get(f"{left}/replay").json()["matches"]
    assert (api.get(left).status_code, admin.api.delete(left).status_code) == (404, 404)
    assert create_project(user=cast.admin, slug="deals", labels=[Label.named("DATE")])


def test_a_hold_stops_it_even_after_it_was_asked_for(cast, admin):
    cast.upload(marked("Pay $5.", "$5"))
    asked = admin.ask("DELETE", "")
    set_hold(project=cast.project, user=cast.admin, held=True)
    assert "legal hold" in cast.outcome(asked)["error"]
    assert admin.ask("DELETE", "").status_code == 409
    assert (admin.ask("GET", "").json()["archived_at"], cast.counts()["documents"]) == (None, 1)


def test_the_page_wants_the_short_name(cast):
    page = "/projects/deals/settings/archive/erase/"
    assert "not the project" in cast.finish(page, {"slug": "deal"}).text
    assert "The project is erased" in cast.finish(page, {"slug": "deals"}).text
