"""An auditor opens a package's report without the site, and has the site check the package."""

import zipfile

from playwright.sync_api import expect

from tests.browser.test_trust import decide, look, make_project
from tests.cast import marked


def test_the_report_opens_by_itself_and_the_site_checks_its_package(stack, signed_in, browser, tmp_path):
    make_project(stack, "handed-over", marked("Take 5 mg daily.", "5 mg", label="DOSAGE", id="note-1"))
    decide(stack, "handed-over", action="adjust", start=5, end=15)
    (package := tmp_path / "package.zip").write_bytes(
        stack.api.get("/projects/handed-over/exports/package").raise_for_status().content
    )
    with zipfile.ZipFile(package) as archive:
        archive.extractall(tmp_path)
    with browser.new_context() as context:
        report, requests = context.new_page(), []
        report.on("request", lambda sent: requests.append(sent.url))
        report.goto(address := (tmp_path / "report.html").as_uri())
        expect(report.get_by_role("row").filter(has_text="Changed by admin")).to_contain_text("5 mg daily")
        look(report, "report")
        assert requests == [address]

    page = signed_in()
    page.goto("/projects/handed-over/audit/proof/")
    for said in ("This is genuine", "notes.txt was added"):
        page.get_by_label("The package (a zip)").set_input_files(package)
        page.get_by_role("button", name="Check it").click()
        expect(page.get_by_role("status")).to_contain_text(said)
        look(page, "checked")
        with zipfile.ZipFile(package, "a") as archive:
            archive.writestr(f"{len(said)}/notes.txt", "All is well.")
