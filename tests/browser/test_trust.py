"""An invitation, an audit and an erasure, against a real `up`."""

import json
import os
import secrets
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reviewapp.runtime import environment
from tests.cast import marked

PASSWORD = "plum harbour lantern"


def make_project(stack, slug, *lines):
    stack.api.post("/projects", json={"slug": slug, "labels": ["DOSAGE", "ORG"]}).raise_for_status()
    file = ("notes.jsonl", "\n".join(map(json.dumps, lines)))
    stack.api.post(f"/projects/{slug}/imports", files={"file": file}).raise_for_status()
    stack.processed(slug)


def decide(stack, slug, **verdict):
    item = stack.api.post(f"/projects/{slug}/queue/next").raise_for_status().json()
    stack.api.post(f"/items/{item['id']}/decision", json=verdict).raise_for_status()


def watched(page):
    """Gives a list that collects breaches of the content security policy, and requests to other hosts."""
    faults = []
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on(
        "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent.url)
    )
    return faults


def look(page, name):
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()
    if folder := os.environ.get("SPANREVIEW_TEST_SCREENSHOTS"):
        for width in (820, 1366):
            page.set_viewport_size({"width": width, "height": 768})
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


def test_an_invited_auditor_finds_out_why_and_verifies_the_trail(stack, signed_in, browser, tmp_path):
    line = marked(
        "Take 5 mg twice daily with food.", "5 mg", label="DOSAGE", id="note-1", flags=["FUZZY_END"]
    )
    line["spans"][0]["alternatives"] = [
        {"start": 5, "end": 21, "confidence": 0.3, "rationale": "With how often."}
    ]
    make_project(stack, "trust", line)
    decide(stack, "trust", action="choose", alternative=0, comment="The frequency belongs to it.")
    admin = signed_in()
    faults = watched(admin)
    admin.goto("/projects/trust/settings/members/")
    admin.get_by_label("Invite as").select_option("auditor")
    admin.get_by_role("button", name="Make a link").click()
    link = admin.get_by_label("Send this link").input_value()
    look(admin, "members")

    with browser.new_context(base_url=stack.url) as context:
        page = context.new_page()
        own_faults = watched(page)
        page.goto(link)
        look(page, "join")
        page.get_by_label("User name").fill("auditor-z")
        page.get_by_label("New password", exact=True).fill(PASSWORD)
        page.get_by_label("New password again").fill(PASSWORD)
        page.get_by_role("button", name="Make the account and join").click()
        page.locator("#account-menu summary").click()
        page.get_by_role("button", name="Sign out").click()
        page.goto("/projects/trust/audit/")
        look(page, "sign-in")
        page.get_by_label("Username").fill("auditor-z")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Audit trail")).to_be_visible()
        look(page, "trail")
        page.get_by_label("Action").select_option("decision")
        page.get_by_role("button", name="Filter").click()
        page.get_by_role("link", name="DOSAGE").click()
        expect(page.locator("mark")).to_have_text("5 mg twice daily")
        expect(page.get_by_text("admin chose an alternative in the queue, on")).to_be_visible()
        look(page, "span")
        page.get_by_role("link", name="who opened it").click()
        expect(page.get_by_role("row").filter(has_text="auditor-z").first).to_contain_text("note-1")
        page.goto("/projects/trust/audit/proof/")
        page.get_by_role("button", name="Replay").click()
        expect(page.get_by_text("The trail yields the current records.")).to_be_visible()
        look(page, "proof")
        for name in ("checkpoint", "trail"):
            with page.expect_download() as download:
                page.get_by_role("link", name=f"Download the {name}").click()
            download.value.save_as(tmp_path / name)
        page.goto("/account/")
        page.get_by_role("button", name="Make a token").click()
        token = page.get_by_label("Your new API token").input_value()
        look(page, "account")

    verified = stack.command("verify-audit", tmp_path / "trail", "--checkpoint", tmp_path / "checkpoint")
    assert verified.stdout.startswith("Whole")
    assert "yield its 1 records" in stack.command("replay-audit", "trust").stdout
    with stack.client(token) as api:
        assert api.get("/projects/trust/checkpoint").status_code == 200
        admin.goto("/users/")
        admin.get_by_role("button", name="Deactivate auditor-z").click()
        expect(admin.get_by_role("button", name="Activate auditor-z", exact=True)).to_be_visible()
        assert api.get("/projects/trust/checkpoint").status_code == 401
    look(admin, "users")
    assert admin.goto(link).status == 404
    assert faults + own_faults == []
    assert not any(secret in stack.log for secret in (link.split("/")[-2], token, PASSWORD))


def test_the_api_docs_work_under_the_policy_with_no_other_host(signed_in):
    page = signed_in()
    faults = watched(page)
    page.goto("/api/v1/docs")
    page.locator("summary", has_text="/items/{item_id}/decision").click()
    expect(page.locator("details[open]")).to_contain_text("Idempotency-Key")
    assert faults == []


def dump(stack):
    with psycopg.connect(url := environment.embedded_database_url(stack.home)) as database:
        server = database.execute("SELECT setting FROM pg_config WHERE name = 'BINDIR'").fetchone()[0]
    program = shutil.which("pg_dump", path=server) or shutil.which("pg_dump")
    if not program:
        pytest.skip("This Postgres has no pg_dump.")
    return subprocess.run([program, url], capture_output=True, check=True).stdout


def files_holding(marker, folder, skipping=""):
    found = []
    for path in Path(folder).rglob("*"):
        if not (skipping and path.is_relative_to(skipping)) and path.is_file():
            with suppress(FileNotFoundError):
                found += [path.name] if marker.encode() in path.read_bytes() else []
    return found


def test_an_erased_document_is_in_no_dump_log_or_file(stack, signed_in, tmp_path):
    marker = "Zqx" + secrets.token_hex(6)
    name, text = f"ward/{marker}", f"The patient of {marker} Clinic takes 5 mg daily."
    brought = marked(text, f"{marker} Clinic", label="ORG", id=name, notes=marker) | {"meta": {"who": marker}}
    replied = {"id": name, "text": text, "output": f"`the son of {marker} is away` is a ORG"}
    make_project(stack, "erased", brought, replied, {"id": "kept", "text": "Take 10 mg."})
    decide(stack, "erased", action="accept", comment=f"It is {marker}.")
    stack.api.post("/projects/erased/datasets", json={"name": "gold"}).raise_for_status()
    stack.api.put(f"/projects/erased/holds/{name}", json={"held": True}).raise_for_status()
    assert stack.api.delete(f"/projects/erased/documents/{name}").status_code == 409
    assert marker.encode() in dump(stack)

    page = signed_in()
    page.goto("/projects/erased/audit/holds/")
    look(page, "holds")
    page.get_by_role("link", name="Release…").click()
    page.get_by_role("button", name="Release the hold").click()
    expect(page.get_by_text("legal hold is released")).to_be_visible()
    page.goto(page.url + "erase/")
    look(page, "erase")
    page.get_by_label("cannot be undone").check()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("The document is erased.")).to_be_visible()

    assert stack.api.delete(f"/projects/erased/documents/{name}").status_code == 404
    dumped = dump(stack)
    assert b"Take 10 mg." in dumped
    assert marker.encode() not in dumped
    assert marker.encode().hex().encode() not in dumped
    assert marker not in stack.log + json.dumps(page.context.storage_state())
    data = next(stack.home.rglob("pg_wal")).parent
    assert files_holding(marker, stack.home, skipping=data) == []
    with psycopg.connect(environment.embedded_database_url(stack.home), autocommit=True) as database:
        database.execute("CHECKPOINT")
        assert files_holding(marker, data / "base")  # Dead rows.
        for statement in ("ANALYZE", "VACUUM FULL", "CHECKPOINT"):  # As docs/guides/erasing.md advises.
            database.execute(statement)
    assert files_holding(marker, data, skipping=data / "pg_wal") == []
    (trail := tmp_path / "trail").write_bytes(stack.api.get("/projects/erased/exports/audit").content)
    assert stack.command("verify-audit", trail).stdout.startswith("Whole")
    assert b'"action":"document.erased"' in trail.read_bytes()
    assert stack.api.get("/projects/erased/replay").json()["matches"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("token", "nobody"), "no user named 'nobody'"),
        (("user", "add", "Admin"), "already a user named admin"),
        (("replay-audit", "none"), "no project none"),
    ],
)
def test_a_command_refuses_bad_input_in_one_line(stack, arguments, words):
    result = stack.command(*arguments, check=False)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert words in result.stderr
