"""A data folder and a backup that a release made open whole, and work goes on in them."""

import json
import tarfile

import httpx
import pytest

from tests.release.kept import RELEASES, load, losses
from tests.release.recording import DEALS, PASSWORD, decide_next, read
from tests.servers import Stack, wait_for

pytestmark = pytest.mark.slow
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
# The upgrade tests a certificate again, and records the one that holds as a new version.
RE_EXAMINED = [
    "/projects/certified/policy.version was 2, and is 3",
    "/projects/certified/policy.certificate.release was None, and is 0.8",
]
PAGES = "/ review/ queue/ queue/team/ documents/ imports/ quality/ quality/policy/ exports/ audit/ settings/"


def check_that_nothing_changed(api, site):
    replies = site["replies"].items()
    changes = [loss for path, old in replies for loss in losses(old, read(api, path), path)]
    assert changes == RE_EXAMINED
    assert api.get(f"{DEALS}/datasets/gold/1/export").status_code == 409  # An erasure withdrew it.
    assert api.delete(f"{DEALS}/documents/lease").status_code == 409  # It is under a legal hold.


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


def check_that_the_pages_open(stack):
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=120) as browser:
        form = {"username": "admin", "password": PASSWORD}
        form["csrfmiddlewaretoken"] = browser.get("/sign-in/").cookies["csrftoken"]
        assert browser.post("/sign-in/", data=form).is_redirect
        for slug in ("deals", "certified"):
            for page in PAGES.split():
                assert browser.get(f"/projects/{slug}/{page.lstrip('/')}").status_code == 200, (slug, page)


@each_release
def test_its_data_folder_opens_whole(release, tmp_path):
    site = load(release, "site")
    with tarfile.open(release / "folder.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    with Stack(tmp_path / "data") as stack, stack.client(site["token"]) as api:
        check_that_nothing_changed(api, site)
        check_that_the_pages_open(stack)
        check_that_work_goes_on(stack, api, site)


@each_release
def test_its_backup_opens_whole(release, tmp_path):
    site, stack = load(release, "site"), Stack(tmp_path / "data")
    stack.command("restore", release / "backup.zip")
    with stack, stack.client(site["token"]) as api:
        check_that_nothing_changed(api, site)
        check_that_work_goes_on(stack, api, site)
