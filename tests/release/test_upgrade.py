"""A data folder and a backup that a release made open whole, and work goes on in them."""

import json
import re
import tarfile

import httpx
import pytest

from extraction import extract
from tests.release.kept import RELEASES, load, losses
from tests.release.recording import DEALS, NOTES, PASSWORD, SHEET, decide_next, operate, predicted, read, send
from tests.release.recording_faults import TARGET as DAMAGED
from tests.servers import Stack, wait_for

pytestmark = pytest.mark.slow
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
# What an upgrade changes on purpose.
INTENDED = {
    # It tests an old certificate again, and records it as a new version.
    "0.1.0": [
        "/projects/certified/policy.version was 2, and is 3",
        "/projects/certified/policy.certificate.release was None, and is 0.8",
    ],
    "0.2.0": [
        # Nothing was found for a required field. That waits for a person, and no longer reads as "none".
        "/projects/sheet/exports/records[24].fields.start is gone",
        # A removed label is now out of sight in a removed document too.
        "/projects/notes/removals.results[1].documents was 5, and is 6",
        # The open inspection goes on with its checks, under a test that holds for every statement at once.
        "/projects/notes/inspections[0].checks_left was 9, and is 13",
    ],
}
LINK_RENUMBERED = re.compile(r".*\.relations\[\d+\]\.id was \d+, and is \d+")
CURRENCY_UNCHOSEN = re.compile(
    r"/projects/\w+\.currency was 'USD', and is None|.*\.settings\.the currency was .*"
)
PAGES = "/ review/ queue/ queue/team/ documents/ imports/ quality/ quality/policy/ exports/ audit/ settings/"


def items_as_they_were(old, new):
    """Cells and links that wait have items of their own now, and a field's item is of the kind `cell`."""
    ids = {item["id"] for item in old["results"]}
    assert {item["kind"] for item in new["results"] if item["id"] not in ids} <= {"cell", "link"}
    kept = [item for item in new["results"] if item["id"] in ids]
    return new | {"results": [item | {"kind": item["kind"].replace("cell", "span")} for item in kept]}


def check_that_nothing_changed(api, site, release):
    changes = []
    for path, old in site["replies"].items():
        new = read(api, path)
        changes += losses(old, items_as_they_were(old, new) if path.endswith("/items") else new, path)
    changes = [x for x in changes if not CURRENCY_UNCHOSEN.fullmatch(x) and not LINK_RENUMBERED.fullmatch(x)]
    assert changes == INTENDED[release.name]
    assert api.get(f"{DEALS}/datasets/gold/1/export").status_code == 409  # An erasure withdrew it.
    assert api.delete(f"{DEALS}/documents/lease").status_code == 409  # It is under a legal hold.


def check_that_imported_truth_outlasts_an_undo(api):
    """An undo works a document's truth out again, from what the release kept of its imports."""
    for project in (DEALS, SHEET, NOTES):
        if not api.get(project).is_success:
            continue
        send(api, "PUT", f"{project}/archive", archived=False)
        before = read(api, f"{project}/exports/eval")
        spans = read(api, f"{project}/spans?status=verified&limit=1000")["results"]
        for span in {x["document_id"]: x for x in spans if x["settled"] == "import"}.values():
            made = send(api, "POST", f"/spans/{span['id']}/decision", action="reject")
            send(api, "POST", f"/decisions/{made['id']}/undo")
        assert list(losses(before, read(api, f"{project}/exports/eval"), project)) == []


def check_that_work_goes_on(stack, api, site):
    wait_for(lambda: read(api, "/projects/waiting")["counts"]["spans"], "the job that was left waiting")
    before = read(api, DEALS)["counts"]["decisions"]
    decide_next(api, "deals", "accept")
    assert read(api, DEALS)["counts"]["decisions"] == before + 1
    assert api.delete(f"{DEALS}/documents/bill").is_success
    checkpoint = stack.home.with_name("checkpoint.json")
    checkpoint.write_text(json.dumps(site["checkpoint"]))
    stack.command(
        "verify-audit", "-", "--checkpoint", checkpoint, input=api.get(f"{DEALS}/exports/audit").text
    )
    stack.command("replay-audit")
    for project in (own for own in (DEALS, SHEET, NOTES) if api.get(own).is_success):
        package = stack.home.with_name("package.zip")
        package.write_bytes(api.get(f"{project}/exports/package").raise_for_status().content)
        stack.command("verify-audit", package)
        told = api.get(f"{project}/exports/audit?format=csv").text
        assert "admin asked for the audit trail as CSV" in told
        assert ": decision " not in told


def check_that_the_new_default_holds(stack, api):
    """Only the projects that never had another threshold than the default take the new one."""
    assert [read(api, path)["set_by_hand"] for path in (DEALS, "/projects/certified")] == [False, False]
    assert read(api, "/projects/certified")["certified"]
    sure = {"id": "sure", **predicted("Pay $77 now.", "$77", confidence=0.99)}
    send(api, "POST", f"{DEALS}/documents", documents=[sure])
    stack.processed("deals")
    [span] = read(api, f"{DEALS}/documents/sure")["spans"]
    assert (span["status"], span["flags"]) == ("needs_review", ["UNPROVEN"])
    send(api, "PATCH", "/projects/certified", name="Still certified")
    assert read(api, "/projects/certified")["certified"]


def check_that_what_was_accepted_unproven_can_go_to_review(api, browser):
    accepted = read(api, NOTES)["counts"]["auto_accepted"]
    [notice] = re.findall(r"<p>(.*) had only a model", browser.get(f"{NOTES}/").text)
    assert notice == f"{accepted} values, and 9 of their links and attributes,"
    operate(api, send(api, "POST", f"{NOTES}/reroute"))
    assert (accepted > 10, read(api, NOTES)["counts"]["auto_accepted"]) == (True, 0)
    assert "had only a model" not in browser.get(f"{NOTES}/").text


def check_that_the_pages_open(stack, api):
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=120) as browser:
        form = {"username": "admin", "password": PASSWORD}
        form["csrfmiddlewaretoken"] = browser.get("/sign-in/").cookies["csrftoken"]
        assert browser.post("/sign-in/", data=form).is_redirect
        for slug in ("deals", "certified"):
            for page in PAGES.split():
                assert browser.get(f"/projects/{slug}/{page.lstrip('/')}").status_code == 200, (slug, page)
        if api.get(NOTES).is_success:
            check_that_what_was_accepted_unproven_can_go_to_review(api, browser)


@each_release
def test_its_data_folder_opens_whole(release, tmp_path):
    site = load(release, "site")
    with tarfile.open(release / "folder.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    with Stack(tmp_path / "data") as stack, stack.client(site["token"]) as api:
        check_that_nothing_changed(api, site, release)
        check_that_the_pages_open(stack, api)
        check_that_the_new_default_holds(stack, api)
        check_that_work_goes_on(stack, api, site)


@each_release
def test_its_backup_opens_whole(release, tmp_path):
    site, stack = load(release, "site"), Stack(tmp_path / "data")
    stack.command("restore", release / "backup.zip")
    with stack, stack.client(site["token"]) as api:
        check_that_nothing_changed(api, site, release)
        check_that_imported_truth_outlasts_an_undo(api)
        check_that_work_goes_on(stack, api, site)


def test_the_upgrade_mends_what_the_faults_of_a_release_had_damaged(tmp_path):
    stack = Stack(tmp_path / "data")
    stack.command("restore", DAMAGED / "damaged.zip")
    with stack, stack.client(load(DAMAGED, "damaged")["token"]) as api:
        for name in "ab":
            spans = read(api, f"/projects/lost/documents/{name}")["spans"]
            assert [(x["text"], x["status"]) for x in spans] == [
                ("aspirin", "verified"),
                ("heparin", "rejected"),
            ]

        item = send(api, "POST", "/projects/two/queue/next")
        assert (item["cell"]["value"], item["options"][0]["value"]) == ("Ohio", "Texas")
        send(api, "POST", f"/items/{item['id']}/decision", action="choose", alternative=0)
        assert [one["value"] for one in read(api, "/projects/two/exports/eval")[0]["fields"]["Law"]] == [
            "Texas"
        ]

        operate(api, api.post("/projects/dollars/currency-mends", json={"currency": "CHF"}).json())
        [total] = read(api, "/projects/dollars/documents/a")["spans"]
        assert (total["value"], total["status"]) == ("104 CHF", "verified")
        stack.command("replay-audit")


@pytest.mark.parametrize("release", [x for x in RELEASES if (x / "model.zip").exists()], ids=lambda x: x.name)
def test_its_model_with_an_encoder_keeps_its_predictions(release):
    then = load(release, "model-output")
    now = extract(then["text"], {"learned": {"model": str(release / "model.zip")}})
    assert [(s.start, s.end, s.label, s.attributes) for s in now.spans] == [
        (s["start"], s["end"], s["label"], s.get("attributes", {})) for s in then["spans"]
    ]
    # Another processor rounds the encoder's products in another way.
    assert [s.confidence for s in now.spans] == pytest.approx(
        [s["confidence"] for s in then["spans"]], abs=0.05
    )
    assert len(now.relations) == len(then["relations"]) > 0
